"""Grouped rows as two tables of nearly independent rows: the units' means, and the deviations from them.

A cause may act between units, within them, or both, and each level has its own amount of evidence (Mundlak 1978).
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..tables.options import MIN_ROWS
from ..tables.scaling import rounded_z_scores
from ..tables.table import Kind, RowStructure, Table, Variable, decoded

_CLUSTERED = 1.5  # an F ratio; about the factor by which grouping inflates a variance
_VARYING = 1e-6  # the least share of its original variance that a column must keep


def unit_means(values: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Each unit's mean of the observed values, as variables x units."""
    return pd.DataFrame(values.T, dtype=float).groupby(units).mean().to_numpy().T


def unit_modes(column: Variable, codes: np.ndarray, units: np.ndarray) -> np.ndarray:
    """The code of each unit's most frequent category, or NaN where all its values are missing."""
    counts = np.stack([np.bincount(units, codes == code) for code in range(len(column.categories))])
    return np.where(counts.any(axis=0), counts.argmax(axis=0), np.nan)


def clustering(values: np.ndarray, units: np.ndarray) -> float:
    """The F ratio of a one-way analysis of variance: 1 on average where units do not differ."""
    known = ~np.isnan(values)
    values = values[known].astype(float)
    units = np.unique(units[known], return_inverse=True)[1]
    count = int(units.max(initial=0)) + 1
    if not 1 < count < len(values):
        return 1.0
    # F = (variance of the unit means / (units - 1)) / (variance around them / (rows - units))
    fitted = (np.bincount(units, values) / np.bincount(units))[units]
    between = fitted.var() / (count - 1)
    within = (np.var(values - fitted) + 1e-12) / (len(values) - count)
    return float(between / within)


def is_clustered(column: Variable, values: np.ndarray, units: np.ndarray) -> bool:
    dummies = [np.where(np.isnan(values), np.nan, values == code) for code in range(len(column.categories))]
    ratios = [clustering(quantity, units) for quantity in dummies or [values]]
    return bool(np.mean(ratios) > _CLUSTERED)


def as_numeric(column: Variable, values: np.ndarray) -> tuple[Variable, np.ndarray] | None:
    """The column as numbers, or None for unordered categories. A binary column becomes 0 and 1."""
    if not column.categories:
        return column, values.astype(float)
    if not column.numbers and len(column.categories) > 2:
        return None
    numbers = column.numbers or [sorted(column.categories).index(label) for label in column.categories]
    return replace(column, categories=(), numbers=()), decoded(values, numbers)


def is_flat(values: np.ndarray, original: np.ndarray) -> bool:
    known = values[~np.isnan(values)]
    return len(known) < MIN_ROWS / 2 or known.var() <= _VARYING * np.nanvar(original)


def rescaled(column: Variable, values: np.ndarray) -> tuple[Variable, np.ndarray]:
    scores, unit = rounded_z_scores(values)
    old = column.scale
    scale = replace(old, unit=old.unit * unit, centre=old.centre + old.unit * float(np.nanmean(values)))
    return replace(column, kind=Kind.CONTINUOUS, scale=scale), scores


def _level(table: Table, found: list[tuple[Variable, np.ndarray] | None], rows: RowStructure, count: int) -> Table:
    """Both levels need every variable, so independent noise replaces one that cannot be analysed at this level."""
    rng = np.random.default_rng(0)
    noise = [(replace(column, categories=(), numbers=()), rng.normal(size=count)) for column in table.columns]
    pairs = [pair or rescaled(*stand_in) for pair, stand_in in zip(found, noise)]
    return Table.of(pairs, rows, {}, ())


def _between(column: Variable, values: np.ndarray, units: np.ndarray) -> tuple[Variable, np.ndarray] | None:
    cells = pd.Series(values).groupby(units)
    if not (cells.nunique() > 1).any():
        first = cells.first().to_numpy()
        return None if is_flat(first, values) else (column, first)
    if quantity := as_numeric(column, values):
        numeric, numbers = quantity
        means = unit_means(numbers[None], units)[0]
        return None if is_flat(means, numbers) else rescaled(numeric, means)
    modes = unit_modes(column, values, units)
    return (column, modes) if is_clustered(column, values, units) and not is_flat(modes, values) else None


def _within(
    column: Variable, values: np.ndarray, units: np.ndarray, rows: np.ndarray
) -> tuple[Variable, np.ndarray] | None:
    if column.categories and not is_clustered(column, values, units):
        return column, values[rows]
    quantity = as_numeric(column, values)
    if quantity is None:
        return None
    numeric, numbers = quantity
    # A deviation from the mean of n values has (n - 1) / n of their variance, which sqrt(n / (n - 1)) restores.
    known = np.bincount(units, ~np.isnan(values))[units]
    deviations = numbers - unit_means(numbers[None], units)[0, units]
    correction = np.sqrt(known / np.where(known > 1, known - 1, np.nan))
    deviations = (deviations * correction)[rows]
    return None if is_flat(deviations, numbers) else rescaled(numeric, deviations)


def levels_of(table: Table) -> list[Table]:
    """The between-unit and the within-unit table, where each has enough rows. An ungrouped table is its only level."""
    units = table.structure.units
    if units is None or table.structure.is_series:
        return [table]
    pairs = list(zip(table.columns, table.values))
    # Deviations sum to 0, so each unit's first is left out.
    rows = np.flatnonzero(pd.Series(units).duplicated())
    count = int(units.max()) + 1
    levels = []
    if count >= MIN_ROWS:
        between = [_between(column, values, units) for column, values in pairs]
        levels.append(_level(table, between, RowStructure(), count))
    if len(rows) >= MIN_ROWS:
        within = [_within(column, values, units, rows) for column, values in pairs]
        if sum(pair is not None for pair in within) > 1:
            kept_units = np.unique(units[rows], return_inverse=True)[1]
            structure = RowStructure(kept_units if kept_units.max() >= MIN_ROWS else None)
            levels.append(_level(table, within, structure, len(rows)))
    return levels
