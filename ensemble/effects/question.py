"""What is asked, and what the drawn graphs say of it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import InputError, require_known
from ..results.findings import Findings
from ..tables.table import Table
from .adjustment import Plan, plan_adjustment
from .draws import Draw
from .past import with_longer_past
from .timing import timing_of

POPULATIONS = ("all", "treated")
_LIKELY_LAG = 0.1  # where no lag has this probability, the shortest is meant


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

    def __post_init__(self) -> None:
        if self.population not in POPULATIONS:
            raise InputError(f"population must be all or treated; got {self.population!r}")
        if self.instrument is not None and self.population != "all":
            raise InputError("an instrument gives the effect on those whom it moves, so it goes with no population")
        if isinstance(self.adjust, str):
            object.__setattr__(self, "adjust", [self.adjust])
        for option, names in (("by", [self.by]), ("instrument", [self.instrument]), ("adjust", self.adjust or [])):
            if not all(isinstance(name, str | None) for name in names):
                raise InputError(
                    f"{option} takes {'names of columns' if option == 'adjust' else 'the name of a column'}"
                )
            if self.cause in names or self.outcome in names:
                raise InputError(f"{option} cannot name the cause or the outcome")
        if self.instrument is not None and self.instrument in (self.by, *(self.adjust or ())):
            raise InputError(f"the instrument {self.instrument!r} must vary, so it cannot also be held fixed")


def place_of(name: str, table: Table) -> int:
    if name in table.set_aside and name not in table.variables:
        raise InputError(f"column {name!r} was set aside: {table.set_aside[name]}")
    require_known("variable", [name], table.variables)
    return table.variables.index(name)


def place_of_outcome(name: str, table: Table) -> int:
    place = place_of(name, table)
    if table.columns[place].is_given:
        raise InputError(f"nothing in the table can change {name!r}, as it is a context or lies in the past")
    return place


@dataclass(frozen=True, eq=False)
class Graphs:
    """The drawn graphs, each with its plan for one cause and one outcome."""

    table: Table  # it reaches as far into the past as they do
    cause: int
    outcome: int
    draws: list[Draw]
    plans: list[Plan]
    never_held: frozenset[int]

    def share(self, holds: Callable[[Plan], object]) -> float:
        return sum(bool(holds(plan)) for plan in self.plans) / len(self.plans)

    @property
    def p_cause(self) -> float:
        return self.share(lambda plan: plan.on_the_way)

    def usual(self, members_of: Callable[[Plan], frozenset[int]]) -> list[int]:
        """The variables that most plans with the cause first have in such a set."""
        forward = [plan for plan in self.plans if not plan.is_reversed] or self.plans
        counts = Counter(place for plan in forward for place in members_of(plan))
        return sorted(place for place, count in counts.items() if count > len(forward) / 2)


def _ends(found: Findings, table: Table, question: Question) -> tuple[list[int], int]:
    """The places of the cause at each lag that its name can mean, shortest first; and that of the outcome."""
    if aside := [name for name in (question.cause, question.outcome) if name in found.set_aside]:
        raise InputError(f"column {aside[0]!r} was set aside: {found.set_aside[aside[0]]}")
    design = found.run.design
    causes = [place_of(name, table) for name in design.moments(question.cause)]
    outcome = place_of_outcome(design.moments(question.outcome)[0], table)
    if causes == [outcome]:
        raise InputError(f"an effect needs two different variables; got {question.cause!r} twice")
    return sorted(set(causes) - {outcome}, key=lambda place: table.columns[place].lag), outcome


def graphs_for(found: Findings, table: Table, draws: list[Draw], question: Question) -> Graphs:
    """In a series, at the shortest lag at which an effect is probable, or else the likeliest."""
    causes, outcome = _ends(found, table, question)
    tried = []
    for cause in causes:
        lag = table.columns[cause].lag
        longer, drawn = with_longer_past(table, draws, lag) if lag else (table, draws)
        timing = timing_of(found, longer, cause, outcome)
        known = {draw: plan_adjustment(draw, cause, outcome, timing) for draw in set(drawn)}
        tried.append(Graphs(longer, cause, outcome, drawn, [known[draw] for draw in drawn], timing.never))
        if tried[-1].p_cause > 0.5:
            break
    return max(tried, key=lambda graphs: graphs.p_cause * (graphs.p_cause > _LIKELY_LAG))
