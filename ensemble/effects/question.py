"""A question about an effect, and the adjustment plan that each sampled graph gives for it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from ..data.knowledge.design import NOW, Design
from ..data.series.table import SeriesTable
from ..data.tables.table import Table
from ..errors import InputError, require_known
from ..runs.results.findings import Findings
from ..streams import Stream
from ..text import split_lag
from .adjustment import Plan, Timing, plan_adjustment
from .draws import Draw
from .missed_edges import with_edges, with_weak_edges
from .mixtures import other_ingredients
from .past import lagged_table, undetrended_values
from .paths import Paths, p_of_a_path
from .timing import timing_of

POPULATIONS = ("all", "treated")


@dataclass(frozen=True)
class Question:
    """The arguments of `Result.effect`."""

    cause: str
    outcome: str
    between: Sequence[Any] | None = None
    level: Any = None
    population: str = "all"
    by: str | None = None
    instrument: str | None = None
    adjust: Sequence[str] | None = None
    horizon: float | None = None
    through: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.population not in POPULATIONS:
            raise InputError(f"population must be all or treated; got {self.population!r}")
        if self.instrument is not None and self.population != "all":
            raise InputError("an instrument estimates the effect on compliers, so population cannot be treated")
        for option in ("adjust", "through"):
            if isinstance(name := getattr(self, option), str):
                object.__setattr__(self, option, [name])
        named = {"by": [self.by], "instrument": [self.instrument], "adjust": self.adjust or [], "through": self.through}
        for option, names in named.items():
            if not all(isinstance(name, str | None) for name in names):
                expected = "names of columns" if option in ("adjust", "through") else "the name of a column"
                raise InputError(f"{option} takes {expected}")
            if self.cause in names or self.outcome in names:
                raise InputError(f"{option} cannot name the cause or the outcome")
        if self.instrument is not None and self.instrument in (self.by, *(self.adjust or ())):
            raise InputError(f"the instrument {self.instrument!r} must vary, so it cannot also be in adjust or by")
        object.__setattr__(self, "through", tuple(dict.fromkeys(self.through)))
        if self.through and self.instrument is not None:
            raise InputError("through splits an effect that is found by adjustment, so it goes with no instrument")
        if set(self.through) & {self.by, *(self.adjust or ())}:
            raise InputError("a column in through must be free to change, so it cannot also be in adjust or by")

    @property
    def covariates(self) -> list[str]:
        return [name for name in (self.by, self.instrument, *(self.adjust or ()), *self.through) if name is not None]

    def about_wholes(self, design: Design) -> "Question":
        """For a series, in which an item or a dummy has no lags of its own."""
        cause, outcome = map(design.whole_of, (self.cause, self.outcome))
        if cause == outcome and self.cause != self.outcome:
            raise InputError(
                f"{self.cause!r} and {self.outcome!r} are one variable, {cause!r}; to part them, run again with "
                f"--without scale={self.cause}, or if they are dummies --categorical {self.cause}"
            )
        return replace(self, cause=cause, outcome=outcome)


def place_of(name: str, table: Table) -> int:
    if name in table.set_aside and name not in table.variables:
        raise InputError(f"column {name!r} was set aside: {table.set_aside[name]}")
    require_known("variable", [name], table.variables)
    return table.variables.index(name)


def place_of_outcome(name: str, table: Table) -> int:
    place = place_of(name, table)
    if table.columns[place].is_given:
        raise InputError(f"{name!r} cannot be an outcome, because it is a context or a lagged variable")
    return place


@dataclass(frozen=True, eq=False)
class Graphs:
    """The sampled graphs, each with its plan for one cause and one outcome."""

    table: Table  # it reaches as far into the past as they do
    cause: int
    outcome: int
    draws: list[Draw]
    plans: list[Plan]
    timing: Timing
    ingredients: Sequence[int]  # the others, if the cause is one of a mixture
    p_cause: float
    in_between: Sequence[str] = ()  # what the cause affects at later steps, which are not in the table
    undetrended: np.ndarray | None = None  # of a numeric cause in a series: its value in each row

    def names(self, places: Iterable[int]) -> list[str]:
        return [self.table.variables[place] for place in places]

    @property
    def mediators(self) -> list[int]:
        return [place for place in self.usual(lambda plan: plan.on_path) if place != self.outcome]

    def share(self, holds: Callable[[Plan], object]) -> float:
        return sum(bool(holds(plan)) for plan in self.plans) / len(self.plans)

    def usual(self, members_of: Callable[[Plan], frozenset[int]], share: float = 0.5) -> list[int]:
        """The variables that are in this set in over this share of the plans whose direction is not reversed."""
        forward = [plan for plan in self.plans if not plan.is_reversed] or self.plans
        counts = Counter(place for plan in forward for place in members_of(plan))
        return sorted(place for place, count in counts.items() if count > share * len(forward))


def _with_plans(
    found: Findings, table: Table, draws: list[Draw], cause: int, outcome: int, through: Sequence[str]
) -> Graphs:
    timing = timing_of(found, table, cause, outcome)
    is_series = bool(found.run.design.past)
    may_be_a_mixture = found.run.structure.is_recognised and not is_series
    ingredients = other_ingredients(table, cause, {outcome, *timing.never}) if may_be_a_mixture else []
    timing = timing._replace(earlier=timing.earlier.union(ingredients))
    plan_of = cache(partial(plan_adjustment, cause=cause, outcome=outcome, timing=timing))
    p_cause = sum(bool(plan_of(draw).on_path) for draw in draws) / len(draws)
    graphs = Graphs(table, cause, outcome, draws, list(map(plan_of, draws)), timing, ingredients, p_cause)

    mediators = [place_of(name, table) for name in through]
    draws = [with_edges(draw, [edge for m in mediators for edge in ((cause, m), (m, outcome))]) for draw in draws]
    if not is_series:
        doubtful = graphs.usual(lambda plan: plan.adjustment - timing.earlier)
        draws = with_weak_edges(found, table, draws, cause, doubtful, graphs.usual(lambda plan: plan.before_cause))
    return replace(graphs, draws=draws, plans=list(map(plan_of, draws)))


def _origin_and_lag(name: str, design: Design) -> tuple[str, int | None]:
    """A bare name has no lag. One with a lag may reach further back than the run looked."""
    if name.endswith(NOW) and name.removesuffix(NOW) in design.lags:
        return name.removesuffix(NOW), 0
    origin, lag = split_lag(name)
    return (origin, lag) if lag and origin in design.lags and name not in design.lags else (name, None)


def _across_time(
    found: Findings, table: SeriesTable, draws: list[Draw], question: Question, outcome: int, is_within_step: bool
) -> Graphs:
    origin, asked_lag = _origin_and_lag(question.cause, found.run.design)
    cause = place_of(origin, table)
    paths = Paths(table, draws)
    first = 0 if is_within_step else paths.first_lag(cause, outcome)
    lag = first if asked_lag is None else asked_lag
    if lag:
        moments = [_origin_and_lag(name, found.run.design) for name in question.covariates]
        longer, rows = lagged_table(table, outcome, lag, first, [(name, steps or 0) for name, steps in moments])
        graphs = _with_plans(found, longer, paths.with_later(outcome, lag), cause, len(table.columns), question.through)
        graphs = replace(graphs, in_between=paths.in_between(cause, lag))
    else:
        graphs, rows = _with_plans(found, table, draws, cause, outcome, question.through), table.history.rows
    graphs = replace(graphs, undetrended=undetrended_values(table, cause, lag, rows))
    if asked_lag is None and cause != outcome:
        rng = Stream.EFFECT.generator(found.options.seed, 2)
        return replace(graphs, p_cause=p_of_a_path(found.link_probabilities, cause, outcome, rng))
    return graphs


def graphs_for(found: Findings, table: Table, draws: list[Draw], question: Question, *, is_within_step: bool) -> Graphs:
    """In a series, a bare name means the shortest lag at which an effect is probable, or else the likeliest."""
    for name in (question.cause, question.outcome):
        if name in found.set_aside and name not in table.variables:
            raise InputError(f"column {name!r} was set aside: {found.set_aside[name]}")
    design = found.run.design
    origin, lag = _origin_and_lag(question.cause, design)
    cause = place_of(origin, table)
    outcome = place_of_outcome(design.moments(question.outcome)[0], table)
    if cause == outcome and (lag == 0 or origin not in design.lags):
        raise InputError(f"an effect needs two different variables; got {question.cause!r} twice")
    if isinstance(table, SeriesTable) and origin in design.lags and not table.columns[outcome].is_untimed:
        return _across_time(found, table, draws, question, outcome, is_within_step)
    return _with_plans(found, table, draws, cause, outcome, question.through)
