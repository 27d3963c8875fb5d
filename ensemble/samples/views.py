"""Views of a table. Each makes other assumptions about what its numbers mean, so they fail in different places."""

from dataclasses import replace

import numpy as np

from ..studies.levels import levels_of
from ..tables.scaling import transformed, z_scores
from ..tables.table import Kind, Scale, Table, Variable

# Places in this tuple are stored with votes, and the learned estimator knows views by them.
GIVEN, TAMED, RANKS = VIEWS = ("given", "tamed", "ranks")
# Grouped rows have two levels. The views above are then of the units' means, and these of the deviations from them.
WITHIN_VIEWS = tuple(f"{view} within units" for view in VIEWS)
LEVELS, ALL_VIEWS = (VIEWS, WITHIN_VIEWS), (*VIEWS, *WITHIN_VIEWS)
_LOPSIDED = 2.0  # one tail, from the median to the 95th percentile, is this many times the other
_OUTLYING = 1.6  # times the range of the middle 80%; for a Gaussian, 4.1 standard deviations
_HEAP = 0.2  # where one value holds this share of the rows, percentiles no longer tell the spread
_TIED = 0.02


def largest_share(values: np.ndarray) -> float:
    """Of the rows that hold one and the same value."""
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return float((counts.max() - 1) / counts.sum()) if len(counts) else 0.0


def with_quantities(table: Table, *, also_codes: bool = True) -> Table:
    """Ordered categories as numbers. Two values stay categories, which lose nothing by it."""
    columns, values = list(table.columns), table.values.copy()
    for place, column in enumerate(table.columns):
        if len(column.numbers) > 2 and (also_codes or column.kind is not Kind.CATEGORICAL):
            numbers = np.append(column.numbers, np.nan)[np.nan_to_num(values[place], nan=-1).astype(int)]
            values[place], unit = z_scores(numbers)
            columns[place] = replace(
                column, categories=(), numbers=(), scale=Scale(unit=unit, centre=float(np.nanmean(numbers)))
            )
    return replace(table, columns=tuple(columns), values=values)


def _symmetric(values: np.ndarray) -> np.ndarray:
    """A logarithm from the origin that evens out the tails: a three-parameter lognormal, fitted by quantiles."""
    low, middle, high = np.nanquantile(values, [0.05, 0.5, 0.95])
    if middle - low > _LOPSIDED * (high - middle) > 0:
        return -_symmetric(-values)
    if not high - middle > _LOPSIDED * (middle - low) > 0:
        return values
    origin = (high * low - middle**2) / (high + low - 2 * middle)  # solves (high - o)(low - o) = (middle - o)²
    return np.log(np.maximum(values - origin, (low - origin) / 4))


def _tamed(values: np.ndarray, may_rescale: bool) -> np.ndarray:
    tamed = _symmetric(values) if may_rescale else values
    low, middle, high = np.nanquantile(tamed, [0.1, 0.5, 0.9])
    if largest_share(values) < _HEAP and (is_far := np.abs(tamed - middle) > _OUTLYING * (high - low)).any():
        tamed = np.where(is_far, np.nan, tamed)
    return tamed


def _rescaled(table: Table, values: dict[int, np.ndarray], columns: tuple[Variable, ...]) -> Table:
    changed = table.values.copy()
    for place, own in values.items():
        if np.nanmin(own) < np.nanmax(own):
            changed[place] = z_scores(own)[0]
    changed[np.isnan(changed)] = np.nan
    return replace(table, columns=columns, values=changed)


def views_of(table: Table, may_rescale: bool = True) -> dict[str, Table]:
    """The views that differ. Without `may_rescale`, quantities stay on the scale that the user chose."""
    views, numeric = {GIVEN: table}, with_quantities(table)
    quantities = {place: numeric.values[place].astype(float) for place in np.flatnonzero(numeric.levels == 0).tolist()}
    tamed = {place: new for place, own in quantities.items() if (new := _tamed(own, may_rescale)) is not own}
    if tamed or (numeric.levels != table.levels).any():
        views[TAMED] = _rescaled(numeric, tamed, numeric.columns)
    if quantities and may_rescale:
        coarse = {place for place, own in quantities.items() if largest_share(own) > _TIED}
        columns = tuple(replace(own, is_coarse=place in coarse) for place, own in enumerate(numeric.columns))
        views[RANKS] = _rescaled(numeric, {k: transformed(own, "rank") for k, own in quantities.items()}, columns)
    return views


def views_of_levels(table: Table, may_rescale: bool) -> dict[str, Table]:
    """The levels take turns, so that even few resamples reach both."""
    found = [views_of(level, may_rescale) for level in levels_of(table)]
    return {names[k]: own[view] for k, view in enumerate(VIEWS) for names, own in zip(LEVELS, found) if view in own}
