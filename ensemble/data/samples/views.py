"""Views of a table. Each makes different assumptions about the scale of its values, so their errors differ."""

from dataclasses import replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ...stats.scaling import normal_scores
from ..tables.scaling import largest_share, rounded_z_scores
from ..tables.stand_ins import for_experts
from ..tables.table import Kind, Scale, Table, Variable, decoded


class Scaling(IntEnum):
    """What the numbers of a view mean. Seeds depend on these values."""

    GIVEN = 0
    TRANSFORMED = 1
    RANKS = 2


class Level(IntEnum):
    BETWEEN_UNITS = 0  # the units' means; without groups, each row is a unit
    WITHIN_UNITS = 1  # the deviations from them


class View(NamedTuple):
    scale: Scaling
    level: Level = Level.BETWEEN_UNITS

    def _named(self, scale: str) -> str:
        return scale + (" within units" if self.level is Level.WITHIN_UNITS else "")

    def __str__(self) -> str:
        """As runs and models store it."""
        return self._named(("given", "tamed", "ranks")[self.scale])

    @property
    def label(self) -> str:
        """As it is shown."""
        return self._named(("original values", "transformed values", "ranks")[self.scale])

    @staticmethod
    def named(name: str) -> "View":
        return ALL_VIEWS[VIEW_NAMES.index(name)]


GIVEN, TRANSFORMED, RANKS = VIEWS = tuple(View(scale) for scale in Scaling)
ALL_VIEWS = tuple(View(scale, level) for level in Level for scale in Scaling)  # `Votes.views` holds places in this
VIEW_NAMES = tuple(map(str, ALL_VIEWS))

_SKEWED = 2.0  # one tail, from the median to the 95th percentile, is this many times the other
_OUTLYING = 1.6  # times the range of the middle 80%; for a Gaussian, 4.1 standard deviations
_POINT_MASS = 0.2  # where one value holds this share of the rows, percentiles no longer measure the spread
_TIED = 0.02


def with_numeric_columns(table: Table, *, also_codes: bool = True) -> Table:
    """Convert ordered categories to numbers. Binary columns stay categorical, which loses nothing."""
    columns = list(table.columns)
    values = table.values.copy()
    for place, column in enumerate(table.columns):
        if len(column.numbers) > 2 and (also_codes or column.kind is not Kind.CATEGORICAL):
            numbers = decoded(values[place], column.numbers)
            values[place], unit = rounded_z_scores(numbers)
            scale = Scale(unit=unit, centre=float(np.nanmean(numbers)))
            columns[place] = replace(column, categories=(), numbers=(), scale=scale)
    return replace(table, columns=tuple(columns), values=values)


def _symmetric(values: np.ndarray) -> np.ndarray:
    """Remove skew by a shifted logarithm: a three-parameter lognormal, fitted by quantiles."""
    low, middle, high = np.nanquantile(values, [0.05, 0.5, 0.95])
    if middle - low > _SKEWED * (high - middle) > 0:
        return -_symmetric(-values)
    if not high - middle > _SKEWED * (middle - low) > 0:
        return values
    origin = (high * low - middle**2) / (high + low - 2 * middle)  # solves (high - o)(low - o) = (middle - o)²
    return np.log(np.maximum(values - origin, (low - origin) / 4))


def _transformed(values: np.ndarray, may_rescale: bool) -> np.ndarray:
    symmetric = _symmetric(values) if may_rescale else values
    low, middle, high = np.nanquantile(symmetric, [0.1, 0.5, 0.9])
    is_outlier = np.abs(symmetric - middle) > _OUTLYING * (high - low)
    if is_outlier.any() and largest_share(values) < _POINT_MASS:
        return np.where(is_outlier, np.nan, symmetric)
    return symmetric


def _rescaled(table: Table, new_values: dict[int, np.ndarray], columns: tuple[Variable, ...]) -> Table:
    changed = table.values.copy()
    for place, values in new_values.items():
        if np.nanmin(values) < np.nanmax(values):
            changed[place] = rounded_z_scores(values)[0]
    changed[np.isnan(changed)] = np.nan
    return replace(table, columns=columns, values=changed)


def _scalings(table: Table, may_rescale: bool) -> dict[Scaling, Table]:
    """The scalings that give different tables. Without `may_rescale`, numbers stay on the scale the user chose."""
    scalings = {Scaling.GIVEN: table}
    numeric = with_numeric_columns(table)
    has_numbers = (numeric.levels == 0) & ~np.isnan(numeric.values).all(axis=1)  # a lag may never be observed
    originals = {place: numeric.values[place].astype(float) for place in np.flatnonzero(has_numbers).tolist()}

    transformed = {place: _transformed(values, may_rescale) for place, values in originals.items()}
    changed = {place: values for place, values in transformed.items() if values is not originals[place]}
    if changed or (numeric.levels != table.levels).any():
        scalings[Scaling.TRANSFORMED] = _rescaled(numeric, changed, numeric.columns)

    if originals and may_rescale:
        coarse = {place for place, values in originals.items() if largest_share(values) > _TIED}
        columns = tuple(replace(column, is_coarse=place in coarse) for place, column in enumerate(numeric.columns))
        ranks = {place: normal_scores(values) for place, values in originals.items()}
        scalings[Scaling.RANKS] = _rescaled(numeric, ranks, columns)
    return scalings


def views_of(table: Table, may_rescale: bool = True) -> dict[View, Table]:
    """Every view of the table. The levels alternate, so that even a few resamples cover both."""
    by_level = {level: _scalings(rows, may_rescale) for level, rows in zip(Level, for_experts(table).at_levels())}
    return {
        View(scale, level): scalings[scale]
        for scale in Scaling
        for level, scalings in by_level.items()
        if scale in scalings
    }
