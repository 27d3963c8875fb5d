"""A column between units and within them: its means, its clustering, and what is left of it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..tables.options import MIN_ROWS
from ..tables.scaling import rounded_z_scores
from ..tables.table import Kind, Variable, decoded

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
