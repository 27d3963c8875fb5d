"""Transforming and standardising a numeric column."""

import numpy as np

from ...stats.scaling import normal_scores

# z-scores are rounded to this grid, which wipes out the rounding that a change of unit leaves.
_RESOLUTION = 2.0**-20
_KNOTS = 257


def transformed(values: np.ndarray, transform: str) -> np.ndarray:
    if transform in ("auto", "none"):
        return values
    if transform == "rank":
        return normal_scores(values)
    if np.nanmin(values) > 0:
        return np.log(values)
    # The inverse hyperbolic sine is a logarithm that also takes zeros and negative values.
    return np.arcsinh(values / np.nanmedian(np.abs(values[values != 0])))


def largest_share(values: np.ndarray) -> float:
    """The share of the rows that repeat the most frequent value."""
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    return float((counts.max() - 1) / counts.sum()) if len(counts) else 0.0


def knots_of(raw: np.ndarray, changed: np.ndarray) -> tuple[tuple[float, float], ...]:
    """Pairs of an original and a transformed value, between which the transform can be interpolated."""
    known = np.flatnonzero(~np.isnan(raw))
    distinct = known[np.unique(raw[known], return_index=True)[1]]
    rows = distinct[np.unique(np.linspace(0, len(distinct) - 1, _KNOTS).round().astype(int))]
    return tuple(zip(raw[rows].tolist(), changed[rows].tolist()))


def rounded_z_scores(values: np.ndarray) -> tuple[np.ndarray, float]:
    """The z-scores as float32, and the standard deviation. A missing value stays missing.

    Stored runs know their table by a hash of these values, so this arithmetic cannot change, nor be that of `z_scores`.
    """
    is_missing = np.isnan(values)
    known = values[~is_missing] if is_missing.any() else values
    size = max(known.max(), -known.min())  # squares of very large or very small numbers would overflow
    scores = values * (1 / size)
    scores -= scores.sum() / len(known) if known is values else np.nanmean(scores)
    known = scores if known is values else scores[~is_missing]
    spread = float(known @ known / len(known)) ** 0.5
    # z = rint((x - mean) / (spread * resolution)) * resolution
    scores *= 1 / (spread * _RESOLUTION)
    scores = np.rint(scores, out=scores).astype(np.float32)
    return scores * np.float32(_RESOLUTION) + np.float32(0), float(spread * size)  # adding 0 turns -0 into 0
