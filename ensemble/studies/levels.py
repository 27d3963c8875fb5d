"""Grouped rows as two tables of nearly independent rows: the units' means, and the deviations from them.

A cause may act between units, within them, or both, and each level has its own amount of evidence (Mundlak 1978).
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..tables.options import MIN_ROWS
from ..tables.scaling import z_scores
from ..tables.table import Kind, RowStructure, Table, Variable

_CLUSTERED = 1.5  # an F ratio; about the factor by which grouping inflates a variance
_VARYING = 1e-6  # of the variance


def unit_means(values: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Variables x units, over the cells that are known."""
    return pd.DataFrame(values.T, dtype=float).groupby(units).mean().to_numpy().T


def clustering(values: np.ndarray, units: np.ndarray) -> float:
    """The F ratio of a one-way analysis of variance: 1 on average where units do not differ."""
    known = ~np.isnan(values)
    values, units = values[known].astype(float), np.unique(units[known], return_inverse=True)[1]
    count = int(units.max(initial=0)) + 1
    if not 1 < count < len(values):
        return 1.0
    fitted = (np.bincount(units, values) / np.bincount(units))[units]
    return float(fitted.var() / (count - 1) / ((np.var(values - fitted) + 1e-12) / (len(values) - count)))


def is_clustered(column: Variable, values: np.ndarray, units: np.ndarray) -> bool:
    marks = [np.where(np.isnan(values), np.nan, values == code) for code in range(len(column.categories))]
    return bool(np.mean([clustering(own, units) for own in marks or [values]]) > _CLUSTERED)


def as_quantity(column: Variable, values: np.ndarray) -> tuple[Variable, np.ndarray] | None:
    """None for categories without an order. Two count as 0 and 1."""
    if not column.categories:
        return column, values.astype(float)
    if not column.numbers and len(column.categories) > 2:
        return None
    numbers = column.numbers or [sorted(column.categories).index(label) for label in column.categories]
    values = np.append(numbers, np.nan)[np.nan_to_num(values, nan=-1).astype(int)]
    return replace(column, categories=(), numbers=()), values


def is_flat(values: np.ndarray, beside: np.ndarray) -> bool:
    known = values[~np.isnan(values)]
    return len(known) < MIN_ROWS / 2 or known.var() <= _VARYING * np.nanvar(beside)


def rescaled(column: Variable, values: np.ndarray) -> tuple[Variable, np.ndarray]:
    scores, unit = z_scores(values)
    old = column.scale
    scale = replace(old, unit=old.unit * unit, centre=old.centre + old.unit * float(np.nanmean(values)))
    return replace(column, kind=Kind.CONTINUOUS, scale=scale), scores


def _level(table: Table, found: list[tuple[Variable, np.ndarray] | None], rows: RowStructure, count: int) -> Table:
    """Both levels need every variable. Noise, which has no edges, stands in for one that this level cannot judge."""
    rng = np.random.default_rng(0)
    noise = [(replace(own, categories=(), numbers=()), rng.normal(size=count)) for own in table.columns]
    pairs = [own or rescaled(*other) for own, other in zip(found, noise)]
    values = np.array([own for _, own in pairs], np.float32)
    values[np.isnan(values)] = np.nan
    return Table(tuple(column for column, _ in pairs), values, rows)


def _between(column: Variable, values: np.ndarray, units: np.ndarray) -> tuple[Variable, np.ndarray] | None:
    cells = pd.Series(values).groupby(units)
    if not (cells.nunique() > 1).any():
        return None if is_flat(first := cells.first().to_numpy(), values) else (column, first)
    if quantity := as_quantity(column, values):
        means = unit_means(quantity[1][None], units)[0]
        return None if is_flat(means, quantity[1]) else rescaled(quantity[0], means)
    counts = np.stack([np.bincount(units, values == code) for code in range(len(column.categories))])
    usual = np.where(counts.any(axis=0), counts.argmax(axis=0), np.nan)
    return (column, usual) if is_clustered(column, values, units) and not is_flat(usual, values) else None


def _within(
    column: Variable, values: np.ndarray, units: np.ndarray, rows: np.ndarray
) -> tuple[Variable, np.ndarray] | None:
    if column.categories and not is_clustered(column, values, units):
        return column, values[rows]
    if not (quantity := as_quantity(column, values)):
        return None
    known = np.bincount(units, ~np.isnan(values))[units]
    deviations = quantity[1] - unit_means(quantity[1][None], units)[0, units]
    deviations = (deviations * np.sqrt(known / np.where(known > 1, known - 1, np.nan)))[rows]
    return None if is_flat(deviations, quantity[1]) else rescaled(quantity[0], deviations)


def levels_of(table: Table) -> list[Table]:
    """Between units and then within them, as far as there are rows enough. An ungrouped table is its only level."""
    units = table.structure.units
    if units is None or table.structure.is_series:
        return [table]
    own = list(zip(table.columns, table.values))
    # Deviations sum to 0, so each unit's first is left out.
    rows, count, levels = np.flatnonzero(pd.Series(units).duplicated()), int(units.max()) + 1, []
    if count >= MIN_ROWS:
        levels.append(_level(table, [_between(*pair, units) for pair in own], RowStructure(), count))
    if len(rows) >= MIN_ROWS and sum(map(bool, found := [_within(*pair, units, rows) for pair in own])) > 1:
        kept = np.unique(units[rows], return_inverse=True)[1]
        levels.append(_level(table, found, RowStructure(kept if kept.max() >= MIN_ROWS else None), len(rows)))
    return levels
