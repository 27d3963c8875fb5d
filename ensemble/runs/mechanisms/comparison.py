"""Whether a mechanism still holds in new rows.

A variable that only inherits a change keeps its distribution given its causes (Peters, Bühlmann and Meinshausen 2016).
So its mechanism has changed only if no plausible set of causes explains its new rows.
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
from .terms import Cells, Factor, design_of, is_linear

LEVEL, SLOPE, NOISE = "level", "slope", "noise"
_ALPHA = 0.02  # for all variables together
# With many rows any departure from the model is significant, so a change must also have some size.
_OF_THE_NOISE, _OF_THE_VARIABLE, _OF_THE_SLOPE, _NOISE_RATIO = 0.1, 0.03, 0.15, 1.12
_FOR_OTHER_CAUSES = 0.3  # of those sizes, since a change looks smaller where a true cause is left out


@dataclass(frozen=True)
class Shift:
    variable: str
    changed: bool
    what: str = ""  # level, slope or noise, or several of them
    detail: str = ""


def _variances(influence: np.ndarray, clusters: np.ndarray | None) -> np.ndarray:
    """For estimates with these influence values, the larger of the row-wise and the cluster-robust variance."""
    return np.maximum(sandwich(influence), sandwich(influence, clusters)).diagonal()


def _about(factor: Factor, cells: Cells) -> str:
    name = factor.variable
    return name if factor.label is None else f"{name} = {cells.label(name, factor.label)}"


class _Comparison:
    """Old against new rows, for one outcome and one set of causes. `tolerance` scales the minimum size of a change."""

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
        self._old_fitted_moments = (products[0, place], products[place, place] - products[0, place] ** 2 - unexplained)
        self._design = values[kept]
        self._expected = weights @ self._design
        self._errors = values[place] - self._expected
        residuals = least_squares(self._design.T, self._errors).residuals
        self._residuals = residuals * np.sqrt(len(residuals) / (len(residuals) - len(kept)))
        linear = [term for term in kept if is_linear(mechanism.terms[term])]
        self._linear_factors = [mechanism.terms[term][0] for term in linear]
        self._linear_values = values[linear]

    def means(self, alpha: float, cells: Cells, *, has_level: bool) -> Iterator[tuple[str, str]]:
        """Regresses the old model's errors in the new rows on the causes. Both samples add to the variance."""
        centred = self._linear_values - self._linear_values.mean(axis=1, keepdims=True)
        lines = np.vstack([np.ones(len(self._errors)), centred])
        influence = pseudoinverse(lines @ lines.T) @ lines
        shifts, before = influence @ self._errors, influence @ self._expected
        of_new = _variances(influence * self._residuals, self._clusters)
        heteroskedasticity = np.maximum(of_new / ((influence**2).sum(axis=1) * self._residuals.var() + 1e-300), 1)
        carried = influence @ self._design.T
        of_old = ((carried @ self._inverse) * carried).sum(axis=1) * self._old_variance / self._mechanism.rows
        freedom = len(np.unique(self._clusters)) - 1 if self._clusters is not None else len(self._errors) - len(lines)
        critical = scipy.stats.t.isf(alpha / 2, max(freedom, 1))
        is_clear = np.abs(shifts) > critical * np.sqrt(of_new + of_old * heteroskedasticity)
        sizes = np.abs(shifts) * np.r_[1, self._linear_values.std(axis=1)]
        is_clear &= sizes > self._tolerance * max(_OF_THE_NOISE * np.sqrt(self._old_variance), _OF_THE_VARIABLE)
        is_large = np.abs(shifts) > self._tolerance * _OF_THE_SLOPE * np.abs(before)
        changed_slopes = np.flatnonzero((is_clear & is_large)[1:])
        for place in changed_slopes:
            cause = self._linear_factors[place]
            old, new = np.cumsum([before[place + 1], shifts[place + 1]]) * self._outcome.unit / cause.unit
            slope = f"the slope of {_about(self._outcome, cells)} on {_about(cause, cells)}"
            yield SLOPE, f"{slope} went from {number(old, '+')} to {number(new, '+')}"
        if is_clear[0] and has_level and not len(changed_slopes):
            measure = "" if self._outcome.label is None else "the probability of "
            shift = shifts[0] * self._outcome.unit
            yield LEVEL, f"given its causes, {measure}{_about(self._outcome, cells)} moved by {number(shift, '+')}"

    def _may_inherit_its_variance(self) -> bool:
        """Under heteroskedasticity, the residual variance changes whenever the causes' distribution does."""
        mean, variance = self._old_fitted_moments
        if variance < 1e-9 or self._expected.var() < 1e-9:
            return False
        scores = (self._expected - mean) / np.sqrt(variance)
        has_moved = abs(scores.mean()) > 0.2 or abs(np.log(scores.std())) > 0.15
        growth = max(abs(np.corrcoef(np.abs(self._residuals), size)[0, 1]) for size in (scores, np.abs(scores)))
        return bool(has_moved and growth * np.sqrt(len(scores)) > 3.5)

    def spread(self, alpha: float) -> Iterator[tuple[str, str]]:
        """The logarithm of a sample's variance has the variance (kurtosis - 1) / rows."""
        if self._mechanism.kurtosis is None:
            return
        rows = len(self._residuals)
        variance = max(self._residuals.var(), 1e-10)
        of_new = _variances((self._residuals**2 / variance - 1)[None] / rows, self._clusters)[0]
        excess = max(of_new * rows, self._mechanism.kurtosis - 1)
        log_ratio = np.log(variance / self._old_variance)
        error = np.sqrt(excess / rows + excess / self._mechanism.rows)
        is_significant = abs(log_ratio) > scipy.stats.norm.isf(alpha / 2) * error
        is_large = abs(log_ratio) > 2 * self._tolerance * np.log(_NOISE_RATIO)
        if is_significant and is_large and not self._may_inherit_its_variance():
            old, new = np.sqrt([self._old_variance, variance]) * self._outcome.unit
            yield NOISE, f"its residual standard deviation went from {number(old)} to {number(new)}"


def _sets_of_causes(mechanism: Mechanism) -> Iterator[set[str]]:
    """The DAG's comes first."""
    for count in range(len(mechanism.doubtful) + 1):
        for toggled in combinations(mechanism.doubtful, count):
            yield set(mechanism.causes).symmetric_difference(toggled)


def _shift(mechanism: Mechanism, table: Table, alpha: float, *, has_level: bool, dag_only: bool = False) -> Shift:
    name = mechanism.variable
    if table.set_aside.get(name) == CONSTANT:
        return Shift(name, True, NOISE, "it is constant in the new rows")
    if lost := [lost for lost in (name, *mechanism.causes, *mechanism.doubtful) if lost not in table.variables]:
        return Shift(name, False, detail=f"not compared, as {lost[0]} is not a variable in the new rows")
    rows = latest_rows(table)
    cells = Cells(table, rows)
    values = design_of([*mechanism.terms, *((outcome,) for outcome in mechanism.outcomes)], cells)
    is_usable = ~np.isnan(values).any(axis=0)
    for cause, (low, high) in mechanism.ranges.items():
        is_usable &= (cells.numbers(cause) >= low) & (cells.numbers(cause) <= high)
    if is_usable.sum() < MIN_ROWS + len(mechanism.terms):
        return Shift(name, False, detail="not compared, as too few new rows are complete and within the old range")
    clusters = None if table.structure.clusters is None else table.structure.clusters[rows][is_usable]
    alpha /= len(mechanism.outcomes) * (2 + len(mechanism.causes))
    by_set: list[list[tuple[str, str]]] = []
    for causes in [set(mechanism.causes)] if dag_only else _sets_of_causes(mechanism):
        kept = [place for place, term in enumerate(mechanism.terms) if {factor.variable for factor in term} <= causes]
        tolerance = _FOR_OTHER_CAUSES if by_set else 1.0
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
    shifts = [_shift(mechanism, table, alpha, has_level=has_level) for mechanism in mechanisms]
    if any(shift.changed for shift in shifts):
        return shifts
    # A slope that only changes sign leaves every marginal distribution the same, so some set of causes always fits.
    return [_shift(mechanism, table, alpha, has_level=has_level, dag_only=True) for mechanism in mechanisms]
