"""A total effect. The graphs choose what to hold fixed, and never decide its size (as in Maathuis et al. 2009)."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace

from ..data.series.plan import SeriesPlan
from ..data.tables.table import Source, Table
from ..notices import Topic
from ..runs.results.findings import Findings
from ..runs.results.verdict import UNDECLARED
from ..streams import Stream
from . import cautions
from .adjustment import front_door, plan_adjustment
from .adjustment_groups import AdjustmentGroup, adjustment_groups
from .answer import Alternative, Effect, size_of
from .contrast import Contrast
from .doubts import with_alternatives, with_hidden_cause
from .draws import Draw, asserted_pairs, draw_graphs
from .fitting import Route, affordable, fit_route
from .obstacles import NotEstimable
from .panels import shows_lasting_changes
from .past import is_a_switch
from .question import Graphs, Question, graphs_for, place_of
from .reporting import with_fit
from .sensitivity import Lines
from .timing import is_randomised, is_ruled_out

DRAWS = 400
_NO_ANSWER = (math.nan, math.nan)
_LASTING = "a lasting change, with each unit compared with itself and with the others in the same period"
_BRIEF = "a change that lasts one step, given the past"
_KEPT = "a change that stays, given the past"


def draws_of(found: Findings) -> list[Draw]:
    return draw_graphs(found.decision, found.constraints, DRAWS, Stream.EFFECT.generator(found.options.seed))


def _refused(effect: Effect, why: str) -> Effect:
    sentence = f"{why}."
    rivals = [Alternative(1.0, math.nan, why)]
    return replace(effect, p_unanswerable=1.0, rivals=rivals, warnings=[sentence, *effect.warnings], method="none")


class _Inquiry:
    def __init__(self, found: Findings, graphs: Graphs, question: Question, progress: Callable[[str], None]) -> None:
        self._found = found
        self._graphs = graphs
        self._question = question
        self._progress = progress
        self._cause, self._outcome = self._names([graphs.cause, graphs.outcome])
        self._is_switch = is_a_switch(graphs.table, graphs.cause)
        self._sources = self._choose_sources()

    def _names(self, places: Iterable[int]) -> list[str]:
        return [self._graphs.table.variables[place] for place in places]

    def _choose_sources(self) -> list[Source]:
        """The rows to estimate from. A panel has two kinds, and the one that answers comes first."""
        table = self._graphs.table
        if table.source is None or table.columns[self._graphs.cause].lag:
            return [Source(table)]
        if table.source.periods is None:
            return [table.source]
        is_lasting = shows_lasting_changes(table.source, self._cause, self._outcome)
        return [table.source, Source(table)] if is_lasting else [Source(table), table.source]

    def _contrast(self, table: Table) -> Contrast:
        cause, outcome = (place_of(name, table) for name in (self._cause, self._outcome))
        return Contrast(table, cause, outcome, self._question.between, self._question.level)

    def _without_estimate(self) -> Effect:
        graphs = self._graphs
        contrast = self._contrast(self._sources[0].table)
        after = set(graphs.usual(lambda plan: plan.effects)) - {graphs.outcome}
        return Effect(
            cause=self._cause,
            outcome=self._outcome,
            estimate=math.nan,
            interval=_NO_ANSWER,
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

    def _readings(self) -> list[AdjustmentGroup]:
        graphs = self._graphs
        if len(self._sources) > 1:  # a panel's sets differ mostly in their lags, so only the direction divides them
            lines = Lines(Contrast(graphs.table, graphs.cause, graphs.outcome, None, None), [])
        else:
            contrast = self._contrast(self._sources[0].table)
            candidates = frozenset[int]().union(*{plan.adjustment for plan in graphs.plans})
            lines = Lines(contrast, affordable(contrast.table, candidates, [graphs.cause, graphs.outcome]))
        return adjustment_groups(graphs.draws, graphs.plans, lines)

    def _estimated(self, effect: Effect, route: Route, source: Source) -> Effect:
        rng = Stream.EFFECT.generator(self._found.options.seed, 1)
        return with_fit(effect, fit_route(source, self._question, route, rng, self._progress))

    def _front_door(self) -> list[str] | None:
        """None unless a hidden cause that the user asserted leaves a back door open. Then the mediators, if any."""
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

        def change_in(source: Source) -> str:
            if source.periods is not None:
                return _LASTING
            is_differenced = self._found.variables[self._graphs.cause] in plan.detrending.differenced
            return _KEPT if is_differenced or self._is_switch else _BRIEF

        plan = self._found.run.series or SeriesPlan()
        remarks = [f"This is about {change_in(self._sources[0])}."]
        if lag := self._graphs.table.columns[self._graphs.cause].lag:
            remarks[0] += (
                f" {self._outcome} is watched {plan.pace.in_words(lag)} later; --horizon follows it over time."
            )
        if len(self._sources) > 1 and self._question == Question(self._question.cause, self._question.outcome):
            with suppress(NotEstimable):
                other = self._estimated(effect, route, self._sources[1])
                remarks.append(f"For {change_in(self._sources[1])}, it is {size_of(other)}.")
        return replace(effect, remarks=[*effect.remarks, *remarks])

    def _route(self, readings: list[AdjustmentGroup]) -> Route:
        graphs = self._graphs
        held = self._names(readings[0].adjustment or ()) if self._question.adjust is None else self._question.adjust
        if self._is_switch and self._question.adjust is None:
            held = [name for name in held if self._found.run.design.origin(name)[0] != self._cause]
        on_the_way = self._names(graphs.usual(lambda plan: plan.on_the_way))
        return Route(self._cause, self._outcome, held, on_the_way, is_randomised(self._found, graphs.cause))

    def answer(self) -> Effect:
        graphs, question = self._graphs, self._question
        effect = self._without_estimate()
        # To name an instrument is to say that the effect may be there.
        outcome = self._found.variables.index(self._outcome)
        is_later = bool(graphs.table.columns[graphs.cause].lag)
        if is_ruled_out(self._found, graphs.cause, outcome, is_later=is_later) and question.instrument is None:
            method = "your knowledge or the order of time rules that out"
            return replace(effect, estimate=0.0, interval=(0.0, 0.0), p_unanswerable=0.0, method=method)
        readings = self._readings()
        route = self._route(readings)
        mediators = self._front_door() if question.instrument is None and question.adjust is None else None
        try:
            estimated = self._estimated(effect, replace(route, mediators=mediators or ()), self._sources[0])
        except NotEstimable as obstacle:
            return _refused(effect, str(obstacle))
        if mediators == []:
            why = "By your knowledge a hidden cause mimics it, and no adjustment removes that. Name an --instrument"
            remark = f"Without the hidden cause it would be {size_of(estimated)}."
            return _refused(replace(effect, remarks=[remark]), why)
        if mediators or question.instrument is not None:
            estimated = replace(estimated, p_unanswerable=0.0)
        elif question.adjust is None:
            estimated = with_hidden_cause(with_alternatives(estimated, graphs, readings), graphs)
        else:
            estimated = with_hidden_cause(estimated, graphs)
        if route.is_randomised and graphs.never_held and not estimated.adjustment and question.adjust is None:
            hint = "Columns from before the assignment would narrow the interval: put them in an earlier tier."
            estimated = replace(estimated, remarks=[*estimated.remarks, hint])
        return self._with_time(estimated, route)


def total_effect(
    found: Findings, table: Table, draws: list[Draw], question: Question, progress: Callable[[str], None]
) -> Effect:
    return _Inquiry(found, graphs_for(found, table, draws, question), question, progress).answer()


def with_design_warnings(effect: Effect, found: Findings) -> Effect:
    """A design that was not declared makes intervals too narrow."""
    notices = [
        f"{notice}."
        for notice in found.run.notices
        if notice.kind in UNDECLARED and (notice.kind is not Topic.SERIAL_ROWS or effect.outcome in notice.columns)
    ]
    return replace(effect, warnings=[*effect.warnings, *notices])
