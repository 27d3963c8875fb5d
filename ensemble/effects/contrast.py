"""The change in the cause and the measure of the outcome, in the table's own units."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..data.samples.views import with_numeric_columns
from ..data.tables.table import Table, Variable
from ..errors import InputError, require_known

FROM, TO, OTHER = range(3)  # the arms of a categorical cause
_FEWEST_IN_A_LEVEL = 10  # rows; with fewer, a spline through all levels is more precise


def _spellings(column: Variable) -> dict[str, int]:
    labels = {category: code for code, category in enumerate(column.categories)}
    return labels | {f"{number:g}": code for code, number in enumerate(column.numbers)}


def _written(label: Any, column: Variable) -> str:
    if str(label) in column.categories:
        return str(label)
    try:
        return f"{float(label):g}"
    except (TypeError, ValueError):
        return str(label)


def _code(column: Variable, label: Any) -> int:
    spellings = _spellings(column)
    written = _written(label, column)
    require_known(f"value of {column.name!r},", [written], spellings)
    return spellings[written]


def _usual_pair(column: Variable, values: np.ndarray) -> list[str]:
    """A binary variable's categories in their order. With more categories, the two commonest."""
    if len(column.categories) == 2:
        return column.levels_in_order if column.numbers else sorted(column.categories)
    counts = np.bincount(values[~np.isnan(values)].astype(int), minlength=2)
    return [column.categories[code] for code in np.argsort(-counts, kind="stable")[:2]]


def _are_levels(column: Variable, values: np.ndarray, between: Sequence[Any]) -> bool:
    codes = [_spellings(column).get(_written(label, column), -1) for label in between]
    return bool(column.categories) and all(np.sum(values == code) >= _FEWEST_IN_A_LEVEL for code in codes)


def in_units(column: Variable, values: np.ndarray) -> np.ndarray:
    """A numeric variable in the user's units, after any transform. A binary one is coded as 0 and 1."""
    if column.categories:
        second = column.categories.index(_usual_pair(column, values)[1])
        return np.where(np.isnan(values), np.nan, values == second)
    return column.scale.centre + column.scale.unit * values.astype(float)


def _position(column: Variable, values: np.ndarray, given: Any, labelled: Variable) -> float:
    """A value as the user's table has it, on the scale of `in_units`."""
    try:
        is_label = given in labelled.categories
        number = labelled.numbers[labelled.categories.index(given)] if is_label else float(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"{column.name!r} is numeric, so between takes two numbers; got {given!r}") from error
    numbers = in_units(column, values)
    extremes = [np.nanmin(numbers), np.nanmax(numbers)]
    raw, transformed = np.array(column.scale.knots or [(edge, edge) for edge in extremes]).T
    slack = 0.002 * (raw[-1] - raw[0])
    if not raw[0] - slack <= number <= raw[-1] + slack:
        raise InputError(f"{given} is outside the observed range of {column.name!r}, {raw[0]:.4g} to {raw[-1]:.4g}")
    if column.scale.transform == "log" and raw[0] > 0:
        return float(np.log(max(number, raw[0])))
    return float(np.interp(number, raw, transformed))


def _on_its_scale(column: Variable) -> str:
    return column.name if column.scale.transform == "none" else f"{column.scale.transform}({column.name})"


def _with_column_of(table: Table, other: Table, place: int) -> Table:
    table.values[place] = other.values[place]
    return replace(table, columns=(*table.columns[:place], other.columns[place], *table.columns[place + 1 :]))


class Contrast:
    """In `table`, ordinal variables are numeric, except where the question is about their levels."""

    def __init__(self, table: Table, cause: int, outcome: int, between: Sequence[Any] | None, level: Any) -> None:
        if between is not None and (isinstance(between, str) or not hasattr(between, "__len__") or len(between) != 2):
            raise InputError(f"between takes two values of the cause, such as (0, 10); got {between!r}")
        self.cause = cause
        self.outcome = outcome
        self.table = with_numeric_columns(table, also_codes=False)
        if between is not None and _are_levels(table.columns[cause], table.values[cause], between):
            self.table = _with_column_of(self.table, table, cause)
        if level is not None:
            self.table = _with_column_of(self.table, table, outcome)
        self._choose_change(table, between)
        self._choose_measure(level)

    def _choose_change(self, labelled: Table, between: Sequence[Any] | None) -> None:
        column, values = self.table.columns[self.cause], self.table.values[self.cause]
        self.has_arms = bool(column.categories)
        self.ends: list[float] | None = None  # codes or positions; None for one unit more
        self.allows_splines = between is not None
        if self.has_arms:
            between = _usual_pair(column, values) if between is None else between
            self.ends = [_code(column, label) for label in between]
        elif between is not None:
            ranged, ranging = column, values
            if (source := labelled.source) is not None:  # a panel's columns have had their unit means removed
                levels = with_numeric_columns(source.table)
                place = levels.variables.index(column.origin or column.name)
                ranged, ranging = levels.columns[place], levels.values[place]
                self.allows_splines = False
            self.ends = [_position(ranged, ranging, given, labelled.columns[self.cause]) for given in between]
        if self.ends and self.ends[0] == self.ends[1]:
            raise InputError("between takes two different values")
        self.reference = None if between is None else str(between[0])
        self.change = f"Raising {_on_its_scale(column)} by 1"
        if between is not None:
            self.change = f"Changing {column.name} from {between[0]} to {between[1]}"

    def _choose_measure(self, level: Any) -> None:
        column, values = self.table.columns[self.outcome], self.table.values[self.outcome]
        self.level_code = None
        self.measure = _on_its_scale(column)
        if level is not None and not column.categories:
            raise InputError(f"{column.name!r} is numeric, and level applies only to a categorical outcome")
        if column.categories:
            if level is None:
                level = _usual_pair(column, values)[1 if len(column.categories) == 2 else 0]
            self.level_code = _code(column, level)
            self.measure = f"the probability that {column.name} is {level}"

    def cause_values(self, values: np.ndarray) -> np.ndarray:
        """From the cause's values in `table`: each row's arm, or its number in the user's units."""
        if not (self.has_arms and self.ends):
            return in_units(self.table.columns[self.cause], values)
        return np.select([values == end for end in self.ends], [FROM, TO], OTHER)

    def outcome_values(self, values: np.ndarray) -> np.ndarray:
        if self.level_code is None:
            return in_units(self.table.columns[self.outcome], values)
        return np.where(np.isnan(values), np.nan, values == self.level_code)
