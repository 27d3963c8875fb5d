"""The change in the cause, and the measure of the outcome, in the table's own units."""

import copy
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ..data.recognition.names import any_of, has_word
from ..data.samples.views import with_numeric_columns
from ..data.tables.orders import by_words
from ..data.tables.table import Table, Variable
from ..errors import InputError, require_known
from .censoring import PseudoValues
from .follow_up import follow_up_of

FROM, TO = range(2)  # the first two arms of a categorical cause
_FEWEST_IN_A_LEVEL = 10  # rows; with fewer, a spline through all levels is more precise
_MOST_ARMS = 12
_MOST_STEPS = 6  # an ordered cause with so few levels also gets an effect for each
_CODED = any_of(r"group grp arm treat\w* trt rx drug diet cond\w* race ethnic\w* type region method category code")
_CONTROL = re.compile(
    r"(?i)\(?(control|ctrl|ctl|cont|placebo|none|no|not|non|never|untreated|usual|regular|standard|baseline|sham|vehicle|"
    r"obs|observation|reference|waitlist|0)(?![a-z]|\.?\d)"
)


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


def _likeness_to_control(label: str) -> float:
    """The share of the label that a word for a control group takes."""
    word = _CONTROL.match(label)
    return word.end() / len(label) if word else 0.0


def _common_levels(column: Variable, values: np.ndarray) -> list[int]:
    """Their codes, with the reference first: a control group, or else the lowest level or the commonest."""
    if len(column.categories) == 2:
        return [column.categories.index(label) for label in _usual_pair(column, values)]
    counts = np.bincount(values[~np.isnan(values)].astype(int), minlength=2)
    commonest = np.argsort(-counts, kind="stable")[:_MOST_ARMS].tolist()
    codes = commonest[:2] + [code for code in commonest[2:] if counts[code] >= _FEWEST_IN_A_LEVEL]
    if column.is_ordered:
        return sorted(codes, key=column.numbers.__getitem__)
    if steps := by_words(column.categories):
        return sorted(codes, key=steps.__getitem__)
    return sorted(codes, key=lambda code: _likeness_to_control(column.categories[code]), reverse=True)


def _is_worded(column: Variable) -> bool:
    """Where one unit more has no meaning: as in low, medium and high, or in the codes 1, 2 and 3 of a group."""
    are_codes = has_word(column.name, _CODED) and set(np.diff(sorted(column.numbers))) == {1}
    return are_codes or any(f"{number:g}" not in label for label, number in zip(column.categories, column.numbers))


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

    def __init__(
        self,
        table: Table,
        cause: int,
        outcome: int,
        between: Sequence[Any] | None = None,
        level: Any = None,
        horizon: float | None = None,
        undetrended: np.ndarray | None = None,
    ) -> None:
        """`undetrended` are the values of a detrended cause as they were observed, in the user's units."""
        if between is not None and (isinstance(between, str) or not hasattr(between, "__len__") or len(between) != 2):
            raise InputError(f"between takes two values of the cause, such as (0, 10); got {between!r}")
        self.cause = cause
        self.outcome = outcome
        self.undetrended = undetrended
        self.table = with_numeric_columns(table, also_codes=False)
        column, values = table.columns[cause], table.values[cause]
        levels = [column.categories[code] for code in _common_levels(column, values)] if column.categories else []
        has_steps = column.is_ordered and _are_levels(column, values, levels)
        if (has_steps and _is_worded(column)) if between is None else _are_levels(column, values, between):
            self.table = _with_column_of(self.table, table, cause)
        if level is not None:
            self.table = _with_column_of(self.table, table, outcome)
        self._choose_change(table, between)
        # Of a numeric cause with a few values.
        self.lowest_levels = (
            levels[:2] if has_steps and not self.has_arms and table.levels[cause] <= _MOST_STEPS else []
        )
        strata = self.cause_values(values) if self.has_arms and cause != outcome else np.zeros(table.rows)
        self.follow_up = follow_up_of(table, table.variables[outcome], level, horizon, strata)
        self._choose_measure(level)
        self.arms[2:] = filter(self._has_enough_rows, self.arms[2:])

    def _has_enough_rows(self, code: int) -> bool:
        values, clusters = self.table.values, self.table.structure.clusters
        rows = np.flatnonzero((values[self.cause] == code) & ~np.isnan(values[self.outcome]))
        if len(rows) < _FEWEST_IN_A_LEVEL or (clusters is not None and not np.ptp(clusters[rows])):
            return False
        return self.follow_up is None or self.follow_up.reaches_horizon(rows)

    def _choose_change(self, labelled: Table, between: Sequence[Any] | None) -> None:
        column, values = self.table.columns[self.cause], self.table.values[self.cause]
        self.has_arms = bool(column.categories)
        self.arms: list[int] = []  # their codes: the two that are compared, and then the other common ones
        self.ends: list[float] | None = None  # codes or positions; None for one unit more
        # Whether the cause's values are as observed, so that a curve of them has a meaning.
        self.has_curve = self.undetrended is not None or labelled.source is None
        if self.has_arms:
            common = _common_levels(column, values)
            pair = common[:2] if between is None else [_code(column, label) for label in between]
            self.arms = [*pair, *(code for code in common if code not in pair)]
            self.ends = list(map(float, pair))
            between = self.labels if between is None else between
        elif between is not None:
            ranged, ranging = column, values
            if self.undetrended is not None:
                ranged = replace(column, scale=replace(column.scale, centre=0.0, unit=1.0))
                ranging = self.undetrended
            elif (source := labelled.source) is not None:  # a panel's columns have had their unit means removed
                levels = with_numeric_columns(source.table)
                place = levels.variables.index(column.origin or column.name)
                ranged, ranging = levels.columns[place], levels.values[place]
            self.ends = [_position(ranged, ranging, given, labelled.columns[self.cause]) for given in between]
        self.allows_splines = self.has_curve and between is not None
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
        self.is_probability = bool(column.categories)
        if follow_up := self.follow_up:
            self.measure = follow_up.mean_time if follow_up.asks_for_time else follow_up.risk
            self.is_probability = not follow_up.asks_for_time
        elif column.categories:
            if level is None:
                level = _usual_pair(column, values)[1 if len(column.categories) == 2 else 0]
            self.level_code = _code(column, level)
            self.measure = f"the probability that {column.name} is {level}"
        elif level is not None:
            raise InputError(f"{column.name!r} is numeric, and level applies only to a categorical outcome")

    @property
    def labels(self) -> list[str]:
        return [self.table.categories[self.cause][code] for code in self.arms]

    @property
    def step(self) -> float:
        """The size of the change, in the units of `cause_values`."""
        return self.ends[TO] - self.ends[FROM] if self.ends and not self.has_arms else 1.0

    def for_each_arm(self) -> Iterator[Self]:
        """The contrast of the reference with each other arm alone."""
        for code in self.arms[TO:]:
            contrast = copy.copy(self)
            contrast.arms = [self.arms[FROM], code]
            yield contrast

    def cause_values(self, values: np.ndarray) -> np.ndarray:
        """From the cause's values in `table`: each row's arm, or its number in the user's units.

        The rare levels share one arm, after all others.
        """
        if not self.has_arms:
            return in_units(self.table.columns[self.cause], values)
        return np.select([values == code for code in self.arms], list(range(len(self.arms))), len(self.arms))

    def rough_outcome(self, rows: np.ndarray) -> np.ndarray:
        """If it is censored, this takes censoring to depend on the arm alone."""
        if self.follow_up is None:
            return self.outcome_values(self.table.values[self.outcome, rows])
        outcome = np.full(len(rows), np.nan)
        is_known = ~np.isnan(self.follow_up.times[rows])
        rows = rows[is_known]
        strata = self.cause_values(self.table.values[self.cause, rows]) if self.has_arms else 0 * rows
        pseudo_values = PseudoValues(self.follow_up, rows, strata, np.empty((len(rows), 0)), np.ones(len(rows)))
        outcome[is_known] = pseudo_values.outcomes()[0]
        return outcome

    def outcome_values(self, values: np.ndarray) -> np.ndarray:
        if self.level_code is None:
            return in_units(self.table.columns[self.outcome], values)
        return np.where(np.isnan(values), np.nan, values == self.level_code)
