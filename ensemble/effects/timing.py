"""Which variables come before a cause and which after it, by knowledge and the design alone."""

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from ..data.knowledge.rules import matches
from ..data.tables.table import Role, Table
from ..runs.results.findings import Findings
from .adjustment import Timing


def reachable(allowed: np.ndarray, start: int) -> np.ndarray:
    """Marks the variables to which some path of allowed edges leads."""
    is_reached = np.zeros(len(allowed), bool)
    is_reached[breadth_first_order(allowed, start, return_predecessors=False)] = True
    return is_reached


def is_randomised(found: Findings, cause: int) -> bool:
    name = found.run.design.origin(found.variables[cause])[0]
    return any(matches(pattern, [name]) for pattern in found.knowledge.randomised)


def _shares_a_tier(found: Findings, cause: int) -> np.ndarray:
    tiers = found.knowledge.tier_members(found.variables)
    return np.isin(found.variables, next((tier for tier in tiers if found.variables[cause] in tier), []))


def _known_instruments(allowed: np.ndarray, cause: int, outcome: int, among: np.ndarray) -> list[int]:
    """Variables that reach the outcome only through the cause. Adjusting for one adds variance and amplifies bias."""
    without_cause = allowed.copy()
    without_cause[cause] = False
    return np.flatnonzero(among & ~reachable(without_cause.T, outcome)).tolist()


def timing_of(found: Findings, table: Table, cause: int, outcome: int) -> Timing:
    """`table` may reach further into the past than the run."""
    allowed = found.constraints.allowed
    lags = np.array([column.lag for column in table.columns])
    is_context = np.array([column.role is Role.CONTEXT for column in table.columns])
    if lags[cause]:
        is_earlier = is_context | (lags > lags[cause])
        is_later = ~is_context & (lags < lags[cause])
    else:
        may_follow, may_precede = reachable(allowed, cause), reachable(allowed.T, cause)
        is_earlier = ~may_follow & ~reachable(allowed, outcome)
        # Such a column blocks no back-door path, and might be a mediator whose weak edge from the cause was missed.
        is_later = may_follow & ~may_precede & ~_shares_a_tier(found, cause)
        instruments = _known_instruments(allowed, cause, outcome, is_earlier & ~is_context)
        is_earlier[instruments] = False
        # One that shares a hidden cause with the outcome may block a path or open one, so the graph decides.
        hidden = found.constraints.hidden
        is_later[instruments] = True if hidden is None else hidden[outcome, instruments] <= 0
    earlier, never = (frozenset(np.flatnonzero(marks).tolist()) - {cause, outcome} for marks in (is_earlier, is_later))
    return Timing(earlier, never)


def is_ruled_out(found: Findings, cause: int, outcome: int, *, is_later: bool = False) -> bool:
    """Whether knowledge allows no path from the cause to the outcome, within one step or at a later one."""
    constraints = found.constraints
    if not is_later:
        return not reachable(constraints.allowed, cause)[outcome] or reachable(constraints.required, outcome)[cause]
    origins = found.run.design.origin_places(found.variables)
    same = np.equal.outer(origins, origins)  # a path across time may pass through any lag of a variable
    return not reachable(constraints.allowed | same, cause)[outcome]
