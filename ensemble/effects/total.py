"""A total effect. The graphs choose the adjustment set, and the data give the size (as in Maathuis et al. 2009)."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from ..data.series.plan import SeriesPlan
from ..data.tables.table import Source, Table
from ..runs.results.findings import Findings
from ..streams import Stream
from . import cautions
from .adjustment import front_door, plan_adjustment
from .adjustment_groups import AdjustmentGroup, adjustment_groups
from .answer import Alternative, Effect, size_of
from .contrast import Contrast
from .doubts import with_alternatives, with_hidden_cause
from .draws import Draw, asserted_pairs, draw_graphs
from .fitting import Route, fit_route, select_covariates
from .obstacles import NotEstimable
from .past import is_step_change
from .question import Graphs, Question, graphs_for, place_of
from .reporting import with_fit
from .sensitivity import LinearScreen
from .timing import is_randomised, is_ruled_out

DRAWS = 400
_LASTING = "a lasting change, with unit and period fixed effects"
_BRIEF = "a change that lasts one step, adjusting for the past"
_OVER_ALL_PERIODS = "This is an average over all periods, including any before the cause could act, such as a baseline."
_KEPT = "a permanent change, adjusting for the past"


def draws_of(found: Findings) -> list[Draw]:
    return draw_graphs(found.decision, found.constraints, DRAWS, Stream.EFFECT.generator(found.options.seed))


def _refused(effect: Effect, why: str) -> Effect:
    rivals = [Alternative(1.0, math.nan, why)]
    return replace(effect, p_unanswerable=1.0, rivals=rivals, warnings=[f"{why}.", *effect.warnings], method="none")


class _Inquiry:
    def __init__(self, found: Findings, graphs: Graphs, question: Question, progress: Callable[[str], None]) -> None:
        self._found = found
        self._graphs = graphs
        self._question = question
        self._progress = progress
        self._cause, self._outcome = self._names([graphs.cause, graphs.outcome])
        self._is_step_change = is_step_change(graphs.table, graphs.cause)
        self._sources = graphs.table.structure.sources(graphs.table, graphs.cause, graphs.outcome)

    def _names(self, places: Iterable[int]) -> list[str]:
        return [self._graphs.table.variables[place] for place in places]

    def _contrast(self, table: Table) -> Contrast:
        cause, outcome = (place_of(name, table) for name in (self._cause, self._outcome))
        return Contrast(table, cause, outcome, self._question.between, self._question.level)

    def _without_estimate(self) -> Effect:
        graphs = self._graphs
        contrast = self._contrast(self._sources[0].table)
        after = set(graphs.usual(lambda plan: plan.descendants)) - {graphs.outcome}
        return Effect(
            cause=self._cause,
            outcome=self._outcome,
            estimate=math.nan,
            interval=(math.nan, math.nan),
            p_cause=graphs.p_cause,
            adjustment=[],
            do_not_adjust=sorted([*self._names(after), *graphs.in_between]),
            p_unanswerable=graphs.share(lambda plan: plan.is_confounded),
            rivals=[],
            crux=None,
            change=contrast.change,
            measure=contrast.measure,
            remarks=[],
            reference=contrast.reference,
            warnings=cautions.objections(graphs, self._question),
            by=self._question.by,
        )

    def _adjustment_groups(self) -> list[AdjustmentGroup]:
        graphs = self._graphs
        if len(self._sources) > 1 or self._sources[0].table.variables != graphs.table.variables:
            # The sets differ mostly in lags, which the rows as observed lack, so only the direction divides them.
            screen = LinearScreen(Contrast(graphs.table, graphs.cause, graphs.outcome, None, None), [])
        else:
            contrast = self._contrast(self._sources[0].table)
            candidates = frozenset[int]().union(*{plan.adjustment for plan in graphs.plans})
            covariates = select_covariates(contrast.table, candidates, [graphs.cause, graphs.outcome])
            screen = LinearScreen(contrast, covariates)
        return adjustment_groups(graphs.draws, graphs.plans, screen)

    def _estimated(self, effect: Effect, route: Route, source: Source) -> Effect:
        rng = Stream.EFFECT.generator(self._found.options.seed, 1)
        return with_fit(effect, fit_route(source, self._question, route, rng, self._progress))

    def _front_door(self) -> list[str] | None:
        """None unless an asserted hidden cause opens a back-door path. Then the front door's mediators, if any."""
        graphs = self._graphs
        asserted = asserted_pairs(self._found.constraints)
        if not asserted:
            return None
        doors: Counter[frozenset[int] | None] = Counter()
        for draw, count in Counter(draw._replace(confounded=asserted) for draw in graphs.draws).items():
            plan = plan_adjustment(draw, graphs.cause, graphs.outcome)
            doors[front_door(draw, plan, graphs.cause, graphs.outcome) if plan.is_confounded else None] += count
        if doors.pop(None, 0) >= DRAWS / 2:
            return None
        return self._names(sorted(doors.most_common(1)[0][0] or ()))

    def _with_time(self, effect: Effect, route: Route) -> Effect:
        """Say which change is meant and, in a panel, what the other kind gives."""
        if not self._found.run.design.past:
            return effect
        if any(self._graphs.table.columns[place].is_untimed for place in (self._graphs.cause, self._graphs.outcome)):
            return replace(effect, remarks=[*effect.remarks, _OVER_ALL_PERIODS])

        plan = self._found.run.series or SeriesPlan()

        def change_in(source: Source) -> str:
            if source.periods is not None:
                return _LASTING
            is_differenced = self._found.variables[self._graphs.cause] in plan.detrending.differenced
            return _KEPT if is_differenced or self._is_step_change else _BRIEF

        remarks = [f"This is the effect of {change_in(self._sources[0])}."]
        if lag := self._graphs.table.columns[self._graphs.cause].lag:
            delay = plan.pace.in_words(lag)
            remarks[0] += f" {self._outcome} is measured {delay} later; --horizon gives the response over time."
        if len(self._sources) > 1 and self._question == Question(self._question.cause, self._question.outcome):
            with suppress(NotEstimable):
                other = self._estimated(effect, route, self._sources[1])
                remarks.append(f"For {change_in(self._sources[1])}, the estimate is {size_of(other)}.")
        return replace(effect, remarks=[*effect.remarks, *remarks])

    def _route(self, groups: list[AdjustmentGroup]) -> Route:
        graphs = self._graphs
        adjustment = self._names(groups[0].adjustment or ()) if self._question.adjust is None else self._question.adjust
        if self._is_step_change and self._question.adjust is None:
            adjustment = [name for name in adjustment if self._found.run.design.origin(name)[0] != self._cause]
        on_path = self._names(graphs.usual(lambda plan: plan.on_path))
        return Route(self._cause, self._outcome, adjustment, on_path, is_randomised(self._found, graphs.cause))

    def answer(self) -> Effect:
        graphs, question = self._graphs, self._question
        effect = self._without_estimate()
        outcome = self._found.variables.index(self._outcome)
        is_later = bool(graphs.table.columns[graphs.cause].lag)
        # A user who names an instrument thereby allows that there may be an effect.
        if is_ruled_out(self._found, graphs.cause, outcome, is_later=is_later) and question.instrument is None:
            method = "your knowledge, the design or the time order rules out any causal path"
            return replace(effect, estimate=0.0, interval=(0.0, 0.0), p_unanswerable=0.0, method=method)
        groups = self._adjustment_groups()
        route = self._route(groups)
        mediators = self._front_door() if question.instrument is None and question.adjust is None else None
        try:
            estimated = self._estimated(effect, replace(route, mediators=mediators or ()), self._sources[0])
        except NotEstimable as obstacle:
            return _refused(effect, str(obstacle))
        if mediators == []:
            why = "You declared an unmeasured confounder, so adjustment cannot identify this effect. Try --instrument"
            remark = f"Ignoring that confounder, the estimate would be {size_of(estimated)}."
            return _refused(replace(effect, remarks=[remark]), why)
        if mediators or question.instrument is not None:
            estimated = replace(estimated, p_unanswerable=0.0)
        elif question.adjust is None:
            estimated = with_hidden_cause(with_alternatives(estimated, graphs, groups), graphs)
        else:
            estimated = with_hidden_cause(estimated, graphs)
        if route.is_randomised and graphs.never_adjusted and not estimated.adjustment and question.adjust is None:
            hint = "Adjusting for baseline covariates would narrow the interval. Put them in a tier before the cause."
            estimated = replace(estimated, remarks=[*estimated.remarks, hint])
        return self._with_time(estimated, route)


def total_effect(
    found: Findings, table: Table, draws: list[Draw], question: Question, progress: Callable[[str], None]
) -> Effect:
    return _Inquiry(found, graphs_for(found, table, draws, question), question, progress).answer()
