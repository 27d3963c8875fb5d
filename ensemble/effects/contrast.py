"""A question about two columns, and its answer from one regression."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, require_known
from ..evaluation.regression import robust_fit
from ..samples.features import build_features
from ..samples.sample import CURVES
from ..samples.views import with_quantities
from ..studies.levels import unit_means
from ..tables.options import MIN_ROWS
from ..tables.table import Kind, Table, Variable
from ..tables.wild import beyond_a_gap

_MOST_ROWS = 200_000
_DISTINCT = 3.0  # standard errors
_FAR, _GAP = 3.0, 1.5  # less than for a slip, as one such row in a cause can halve a slope


class Estimate(NamedTuple):
    value: float
    error: float
    freedom: float
    remark: str = ""


def _code(column: Variable, label: Any) -> int:
    spellings = {category: code for code, category in enumerate(column.categories)}
    spellings |= {f"{number:g}": code for code, number in enumerate(column.numbers)}
    written = f"{label:g}" if isinstance(label, float) else str(label)
    require_known(f"value of {column.name!r},", [written], spellings)
    return spellings[written]


def _usual_pair(column: Variable, values: np.ndarray) -> list[str]:
    """Two categories in their order; of more, the commonest and then the next."""
    if len(column.categories) == 2:
        return column.levels_in_order if column.numbers else sorted(column.categories)
    counts = np.bincount(values[~np.isnan(values)].astype(int))
    return [column.categories[code] for code in np.argsort(-counts, kind="stable")[:2]]


def _z_score(column: Variable, values: np.ndarray, given: Any, labelled: Variable) -> float:
    try:
        is_label = given in labelled.categories
        number = labelled.numbers[labelled.categories.index(given)] if is_label else float(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"{column.name!r} is a quantity, so between takes two numbers; got {given!r}") from error
    scale = column.scale
    low, high = (scale.centre + scale.unit * float(edge) for edge in (np.nanmin(values), np.nanmax(values)))
    if not low - 0.01 * scale.unit <= number <= high + 0.01 * scale.unit:
        raise InputError(f"{column.name!r} runs from {low:.4g} to {high:.4g}, so the table says nothing of {given}")
    return (number - scale.centre) / scale.unit


def _lowers_bic(outcome: np.ndarray, columns: Sequence[np.ndarray], extra: np.ndarray) -> bool:
    """Whether n log RSS(columns) - n log RSS(columns, extra) > k log n. Blocks are regressors x n; `extra` has k."""

    def loss(blocks: Sequence[np.ndarray]) -> float:
        design = np.vstack([np.ones(len(outcome)), *blocks])
        coefficients = np.linalg.lstsq(design @ design.T, design @ outcome)[0]
        residuals = outcome - coefficients @ design
        return len(outcome) * math.log(residuals @ residuals + 1e-12)

    if not len(extra):
        return False
    gain = loss(columns) - loss([*columns, extra])
    return gain > len(extra) * math.log(len(outcome))


def _expanded(values: np.ndarray, levels: int) -> tuple[np.ndarray, np.ndarray]:
    """A variable's own regression columns, and its curves."""
    features = build_features(values[None], np.array([levels]), CURVES)
    width = features.own_width[0]
    return features.columns[:width], features.columns[width:]


class Contrast:
    """What is changed, and what is watched."""

    def __init__(self, table: Table, cause: int, outcome: int, between: Sequence[Any] | None, level: Any) -> None:
        if between is not None and (isinstance(between, str) or len(between) != 2):
            raise InputError(f"between takes two values of the cause, such as (0, 10); got {between!r}")
        self._table = with_quantities(table, also_codes=False)
        self._cause = cause
        self._known: dict[tuple[frozenset[int], frozenset[int]], Estimate | None] = {}
        column, values = self._table.columns[cause], self._table.values[cause]
        self._may_bend = between is not None and not column.categories
        if column.categories:
            between = between or _usual_pair(column, values)
            self._ends = [float(_code(column, label)) for label in between]
        elif between is None:
            self._ends = [0.0, 1 / column.scale.unit]
        else:
            self._ends = [_z_score(column, values, given, table.columns[cause]) for given in between]
        if self._ends[0] == self._ends[1]:
            raise InputError("between takes two different values")
        name = _on_its_scale(column)
        self.change = f"Raising {name} by 1"
        if between is not None:
            self.change = f"Changing {name} from {between[0]} to {between[1]}"
        self._outcome_place = outcome
        self._outcome, self.measure = self._watched(table, outcome, level)

    def _watched(self, table: Table, place: int, level: Any) -> tuple[np.ndarray, str]:
        column, values = self._table.columns[place], self._table.values[place].astype(float)
        if level is None and not column.categories:
            return values * column.scale.unit, _on_its_scale(column)
        column, values = table.columns[place], table.values[place]
        if not column.categories:
            raise InputError(f"{column.name!r} is a quantity, so it has no level to watch")
        if level is None:
            pair = _usual_pair(column, values)
            level = pair[1] if len(column.categories) == 2 else pair[0]
        is_level = np.where(np.isnan(values), np.nan, values == _code(column, level))
        return is_level, f"the probability that {column.name} is {level}"

    def _outliers(self, place: int) -> np.ndarray:
        column, values = self._table.columns[place], self._table.values[place].astype(float)
        if column.kind is not Kind.CONTINUOUS or column.categories:
            return np.empty(0, int)
        return beyond_a_gap(values + column.scale.centre / column.scale.unit, _FAR, _GAP)

    def _rows(self, adjustment: Collection[int], on_the_way: Collection[int]) -> np.ndarray:
        """Those with every value that is needed, and in which no experiment cut the way."""
        table = self._table
        cut = {self._table.variables[place] for place in on_the_way}
        acting = [k for k, column in enumerate(table.columns) if cut & set(column.targets) and k != self._cause]
        lacks_regressor = np.isnan(table.values[[self._cause, *adjustment]]).any(axis=0)
        is_whole = ~(np.isnan(self._outcome) | lacks_regressor)
        rows = np.flatnonzero(is_whole & ~table.values[acting].any(axis=0))
        return rows[:: 1 + len(rows) // _MOST_ROWS]

    def _cause_columns(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `_expanded`, with two more entries at the end, for the values that are compared."""
        values = self._table.values[self._cause, rows]
        levels = self._table.levels[self._cause]
        if levels or self._may_bend:
            return _expanded(np.r_[values, self._ends], levels)
        _, curves = _expanded(values, 0)
        return np.r_[values, self._ends][None], np.pad(curves, ((0, 0), (0, 2)))

    def _fit(self, adjustment: Collection[int], rows: np.ndarray) -> Estimate | None:
        """effect = b . (f(to) - f(from)), from the regression outcome = b . f(cause) + c . g(adjustment) + constant.

        `cause` and `bends` are regressors x (rows + 2), and end in f(from) and f(to).
        """
        table = self._table
        outcome = self._outcome[rows]
        cause, bends = self._cause_columns(rows)
        blocks = [_expanded(table.values[place, rows], table.levels[place]) for place in sorted(adjustment)]
        held = [plain for plain, _ in blocks]
        for _, curves in blocks:
            if _lowers_bic(outcome, [cause[:, :-2], bends[:, :-2], *held], curves):
                held.append(curves)
        is_curved = _lowers_bic(outcome, [cause[:, :-2], *held], bends[:, :-2])
        remark = ""
        if is_curved and self._may_bend:
            cause = np.vstack([cause, bends])
        elif is_curved:
            remark = "The effect is curved, and this is its average slope. Name two values with --between."
        regressors = np.vstack([cause[:, :-2], *held])
        if len(rows) < len(regressors) + MIN_ROWS / 2:
            return None
        weights = np.r_[cause[:, -1] - cause[:, -2], np.zeros(len(regressors) - len(cause) + 1)]
        units = None
        if table.structure.units is not None:
            units = np.unique(table.structure.units[rows], return_inverse=True)[1]
        found = _tested(outcome, regressors, weights, units)._replace(remark=remark)
        if units is None or table.structure.is_series:
            return found
        return _at_the_right_level(found, np.vstack([outcome, regressors]), weights, units)

    def estimate(self, adjustment: frozenset[int], on_the_way: frozenset[int]) -> Estimate | None:
        """None where too few rows can be used."""
        if (adjustment, on_the_way) not in self._known:
            rows = self._rows(adjustment, on_the_way)
            used = (self._cause, self._outcome_place, *adjustment)
            outliers = np.concatenate([self._outliers(place) for place in used])
            far = np.intersect1d(rows, outliers)
            rows = np.setdiff1d(rows, far)
            seen = set(self._table.values[self._cause, rows].tolist())
            is_varied = seen.issuperset(self._ends) if self._table.levels[self._cause] else len(seen) > 1
            found = self._fit(adjustment, rows) if is_varied else None
            if found and len(far):
                remark = f"{found.remark} Rows with a value far from all others are left out."
                found = found._replace(remark=remark.strip())
            self._known[adjustment, on_the_way] = found
        return self._known[adjustment, on_the_way]


def _on_its_scale(column: Variable) -> str:
    return column.name if column.scale.transform == "none" else f"{column.scale.transform}({column.name})"


def _tested(outcome: np.ndarray, regressors: np.ndarray, weights: np.ndarray, units: np.ndarray | None) -> Estimate:
    test = robust_fit(outcome, regressors.T, units).t_test(weights)
    return Estimate(test.effect.item(), float(np.nan_to_num(test.sd.item())), float(test.df_denom))


def _at_the_right_level(pooled: Estimate, columns: np.ndarray, weights: np.ndarray, units: np.ndarray) -> Estimate:
    """Units may differ in ways that mimic an effect, and comparing each with itself removes those (Mundlak 1978)."""
    # `columns` is (1 + regressors) x rows: the outcome, then the cause, then the rest.
    deviations = columns - unit_means(columns, units)[:, units]
    if deviations[1].var() < 1e-6 * columns[1].var():
        return pooled
    within = _tested(deviations[0], deviations[1:], weights, units)
    if abs(within.value - pooled.value) < math.hypot(within.error, pooled.error):
        return pooled
    if abs(within.value) > _DISTINCT * within.error:
        return within._replace(remark="Each unit is compared with itself, since units differ in other ways too.")
    return pooled._replace(
        remark="The effect shows only between units, so other differences between them may be its cause."
    )
