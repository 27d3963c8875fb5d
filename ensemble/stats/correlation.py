"""Correlations of columns that have missing values."""

import numpy as np


def correlations(first: np.ndarray, second: np.ndarray, fewest_rows: int = 10) -> np.ndarray:
    """Of each of `first` with each of `second` (both variables x rows), on the rows that the two share, or else 0."""
    (a, has_a), (b, has_b) = (_centred(values) for values in (first, second))
    shared = np.maximum(has_a @ has_b.T, 1)
    sum_a, sum_b = a @ has_b.T, has_a @ b.T
    squares_a, squares_b = (a * a) @ has_b.T, has_a @ (b * b).T
    spread_a, spread_b = squares_a - sum_a**2 / shared, squares_b - sum_b**2 / shared
    is_defined = (shared >= fewest_rows) & (spread_a > 1e-9 * squares_a) & (spread_b > 1e-9 * squares_b)
    spreads = np.sqrt(np.where(is_defined, spread_a * spread_b, np.inf))
    return (a @ b.T - sum_a * sum_b / shared) / spreads


def _centred(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Within -1 and 1, so that no square overflows, and 0 where missing. Then 1 for each value that is known."""
    is_known = ~np.isnan(values)
    filled = np.where(is_known, values, 0.0)
    means = filled.sum(axis=1, keepdims=True) / np.maximum(is_known.sum(axis=1, keepdims=True), 1)
    centred = (filled - means) * is_known
    return centred / (np.abs(centred).max(axis=1, keepdims=True) + 1e-300), is_known.astype(float)
