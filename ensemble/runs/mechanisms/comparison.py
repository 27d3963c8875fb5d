"""Whether a mechanism still holds in new rows.

A variable that only inherits a change follows from its causes as before (Peters, Bühlmann and Meinshausen 2016). So it
has changed only if no plausible set of causes explains its new rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import scipy

from ...data.tables.options import MIN_ROWS
from ...data.tables.table import CONSTANT, Table
from ...stats.estimates import sandwich
from ...stats.least_squares import least_squares, pseudoinverse
from ...text import number
from .summary import Mechanism, latest_rows
from .terms import Cells, Factor, design_of, is_straight

LEVEL, SLOPE, NOISE = "level", "slope", "noise"
_ALPHA = 0.02  # for all variables together
# With many rows any departure from the model is significant, so a change must also have some size.
_OF_THE_NOISE, _OF_THE_VARIABLE, _OF_THE_SLOPE, _NOISE_RATIO = 0.1, 0.03, 0.15, 1.12
_FOR_A_RIVAL = 0.3  # of those sizes, since a change looks smaller where a true cause is left out


@dataclass(frozen=True)
class Shift:
    variable: str
    changed: bool
    what: str = ""  # level, slope or noise, or several of them
    detail: str = ""


def _variances(influence: np.ndarray, clusters: np.ndarray | None) -> np.ndarray:
    """Of estimates with this influence of each row: the larger of that for rows and that for clusters."""
    return np.maximum(sandwich(influence), sandwich(influence, clusters)).diagonal()


def _about(factor: Factor, cells: Cells) -> str:
    name = factor.variable
    return name if factor.label is None else f"{name} = {cells.label(name, factor.label)}"


class _Comparison:
    """Of one outcome, under one set of causes. `tolerance` scales the least sizes of a change."""

    def __init__(
        self,
        mechanism: Mechanism,
        kept: list[int],
        outcome: int,
        values: np.ndarray,
        clusters: np.ndarray | None,
        tolerance: float,
    ) -> None:
        products = np.array(mechanism.products)
        place = len(mechanism.terms) + outcome
        self._mechanism = mechanism
        self._outcome = mechanism.outcomes[outcome]
        self._clusters = clusters
        self._tolerance = tolerance
        self._inverse = pseudoinverse(products[np.ix_(kept, kept)])
        weights = self._inverse @ products[kept, place]
        unexplained = max(products[place, place] - weights @ products[kept, place], 1e-10)
        self._old_variance = unexplained * mechanism.rows / (mechanism.rows - len(kept))
        self._old_means = (products[0, place], products[place, place] - products[0, place] ** 2 - unexplained)
        self._design = values[kept]
        self._expected = weights @ self._design
        self._gap = values[place] - self._expected
        left = least_squares(self._design.T, self._gap).residuals
        self._noise = left * np.sqrt(len(left) / (len(left) - len(kept)))
        self._straight = [mechanism.terms[term][0] for term in kept if is_straight(mechanism.terms[term])]
        self._lines = self._design[[is_straight(mechanism.terms[term]) for term in kept]]

    def means(self, alpha: float, cells: Cells, *, has_level: bool) -> Iterator[tuple[str, str]]:
        """The gap between the new rows and the old model, regressed on the causes. Both samples add to its variance."""
        lines = np.vstack([np.ones(len(self._gap)), self._lines - self._lines.mean(axis=1, keepdims=True)])
        influence = pseudoinverse(lines @ lines.T) @ lines
        shifts, before = influence @ self._gap, influence @ self._expected
        of_new = _variances(influence * self._noise, self._clusters)
        unevenness = np.maximum(of_new / ((influence**2).sum(axis=1) * self._noise.var() + 1e-300), 1)
        carried = influence @ self._design.T
        of_old = ((carried @ self._inverse) * carried).sum(axis=1) * self._old_variance / self._mechanism.rows
        freedom = len(np.unique(self._clusters)) - 1 if self._clusters is not None else len(self._gap) - len(lines)
        is_clear = np.abs(shifts) > scipy.stats.t.isf(alpha / 2, max(freedom, 1)) * np.sqrt(
            of_new + of_old * unevenness
        )
        sizes = np.abs(shifts) * np.r_[1, self._lines.std(axis=1)]
        is_clear &= sizes > self._tolerance * max(_OF_THE_NOISE * np.sqrt(self._old_variance), _OF_THE_VARIABLE)
        turned = np.flatnonzero(is_clear[1:] & (np.abs(shifts) > self._tolerance * _OF_THE_SLOPE * np.abs(before))[1:])
        for place in turned:
            cause = self._straight[place]
            old, new = np.cumsum([before[place + 1], shifts[place + 1]]) * self._outcome.unit / cause.unit
            slope = f"the slope of {_about(self._outcome, cells)} on {_about(cause, cells)}"
            yield SLOPE, f"{slope} went from {number(old, '+')} to {number(new, '+')}"
        if is_clear[0] and has_level and not len(turned):
            measure = "" if self._outcome.label is None else "the probability of "
            shift = shifts[0] * self._outcome.unit
            yield LEVEL, f"given its causes, {measure}{_about(self._outcome, cells)} moved by {number(shift, '+')}"

    def _may_inherit_its_spread(self) -> bool:
        """Noise that grows with the causes changes when they move."""
        mean, variance = self._old_means
        if variance < 1e-9 or self._expected.var() < 1e-9:
            return False
        scores = (self._expected - mean) / np.sqrt(variance)
        has_moved = abs(scores.mean()) > 0.2 or abs(np.log(scores.std())) > 0.15
        growth = max(abs(np.corrcoef(np.abs(self._noise), size)[0, 1]) for size in (scores, np.abs(scores)))
        return bool(has_moved and growth * np.sqrt(len(scores)) > 3.5)

    def spread(self, alpha: float) -> Iterator[tuple[str, str]]:
        """The logarithm of a sample's variance has the variance (kurtosis - 1) / rows."""
        if self._mechanism.kurtosis is None:
            return
        rows = len(self._noise)
        variance = max(self._noise.var(), 1e-10)
        of_new = _variances((self._noise**2 / variance - 1)[None] / rows, self._clusters)[0]
        excess = max(of_new * rows, self._mechanism.kurtosis - 1)
        log_ratio = np.log(variance / self._old_variance)
        is_clear = abs(log_ratio) > scipy.stats.norm.isf(alpha / 2) * np.sqrt(
            excess / rows + excess / self._mechanism.rows
        )
        if (
            is_clear
            and abs(log_ratio) > 2 * self._tolerance * np.log(_NOISE_RATIO)
            and not self._may_inherit_its_spread()
        ):
            old, new = np.sqrt([self._old_variance, variance]) * self._outcome.unit
            yield NOISE, f"the standard deviation of its noise went from {number(old)} to {number(new)}"


def _sets_of_causes(mechanism: Mechanism) -> Iterator[set[str]]:
    """The DAG's comes first."""
    for count in range(len(mechanism.doubtful) + 1):
        for toggled in combinations(mechanism.doubtful, count):
            yield set(mechanism.causes).symmetric_difference(toggled)


def _shift(mechanism: Mechanism, table: Table, alpha: float, *, has_level: bool, has_rivals: bool) -> Shift:
    name = mechanism.variable
    if table.set_aside.get(name) == CONSTANT:
        return Shift(name, True, NOISE, "it is constant in the new rows")
    if lost := [lost for lost in (name, *mechanism.causes, *mechanism.doubtful) if lost not in table.variables]:
        return Shift(name, False, detail=f"not compared, as {lost[0]} is no variable in the new rows")
    rows = latest_rows(table)
    cells = Cells(table, rows)
    values = design_of([*mechanism.terms, *((outcome,) for outcome in mechanism.outcomes)], cells)
    is_usable = ~np.isnan(values).any(axis=0)
    for cause, (low, high) in mechanism.ranges.items():
        is_usable &= (cells.numbers(cause) >= low) & (cells.numbers(cause) <= high)
    if is_usable.sum() < MIN_ROWS + len(mechanism.terms):
        return Shift(name, False, detail="not compared, as too few new rows are whole and have causes like the old")
    clusters = None if table.structure.units is None else table.structure.units[rows][is_usable]
    alpha /= len(mechanism.outcomes) * (2 + len(mechanism.causes))
    by_set: list[list[tuple[str, str]]] = []
    for causes in _sets_of_causes(mechanism) if has_rivals else [set(mechanism.causes)]:
        kept = [place for place, term in enumerate(mechanism.terms) if {factor.variable for factor in term} <= causes]
        tolerance = _FOR_A_RIVAL if by_set else 1.0
        findings = []
        for outcome in range(len(mechanism.outcomes)):
            comparison = _Comparison(mechanism, kept, outcome, values[:, is_usable], clusters, tolerance)
            findings += [*comparison.means(alpha, cells, has_level=has_level), *comparison.spread(alpha)]
        if not findings:
            return Shift(name, False)
        by_set.append(findings)
    kinds, details = zip(*min(by_set, key=len))
    return Shift(name, True, ", ".join(dict.fromkeys(kinds)), "; ".join(details))


def shifts_in(table: Table, mechanisms: Sequence[Mechanism], *, has_level: bool = True) -> list[Shift]:
    """Without `has_level`, the table's means are not comparable with the old ones."""
    alpha = _ALPHA / max(len(mechanisms), 1)

    def under(*, has_rivals: bool) -> list[Shift]:
        return [_shift(mechanism, table, alpha, has_level=has_level, has_rivals=has_rivals) for mechanism in mechanisms]

    shifts = under(has_rivals=True)
    # A slope that turns its sign leaves each variable as it was by itself, so that every one has an excuse.
    return shifts if any(shift.changed for shift in shifts) else under(has_rivals=False)
