"""Screening the pairs of a wide table, so that searches consider only the promising ones.

Adjacent variables are usually correlated both marginally and given all others (Lauritzen 1996, the moral graph). An
edge that cancels out in one of the two correlations shows in the other.
"""

import numpy as np

from .features import Features

WIDE = 60  # variables; no narrower table is screened
# How many partners each variable keeps, by partial and by marginal correlation.
_PARTIAL_PARTNERS = 14
_MARGINAL_PARTNERS = 6
_MARGINAL_PARTNERS_IF_FEW_ROWS = 25
_CHANCE = 2.0  # z-score; a weaker edge would not outweigh any search's penalty


def _strongest(covariance: np.ndarray, features: Features, rows: int, usable: np.ndarray, count: int) -> np.ndarray:
    """Each variable's strongest partners. `covariance` is all columns x linear columns, each of variance 1."""
    squares = covariance**2
    if len(squares) > len(usable):
        own_start = np.cumsum(features.own_width) - features.own_width
        squares = np.add.reduceat(np.add.reduceat(squares, features.start), own_start, axis=1)
    freedom = np.outer(features.width, features.own_width)
    # Without an edge, n Σ r² is χ² with `freedom` degrees. It is centred and scaled so that widths compare; d x d.
    evidence = (rows * squares - freedom) / np.sqrt(freedom)
    evidence = np.maximum(evidence, evidence.T) * usable
    cutoff = np.partition(evidence, -count - 1)[:, -count - 1, None]
    return evidence > np.maximum(cutoff, _CHANCE**2 - 1)


def candidates(features: Features, rows: int, allowed: np.ndarray) -> np.ndarray:
    """The pairs to keep, as a symmetric matrix. Either variable may select a pair, so a hub keeps all its edges."""
    linear = np.concatenate([start + np.arange(width) for start, width in zip(features.start, features.own_width)])
    usable = allowed | allowed.T
    covariance = features.gram[:, linear]  # all columns x linear columns
    ridge = 1e-4 + (len(linear) / rows) ** 4
    precision = np.linalg.inv(covariance[linear] + ridge * np.eye(len(linear)))
    scale = precision.diagonal() ** -0.5
    # A spline term is compared with each column's residual from a regression on all other variables.
    partial = np.empty_like(covariance)
    is_spline = ~np.isin(np.arange(len(covariance)), linear)
    partial[is_spline] = covariance[is_spline] @ precision * scale
    partial[linear] = precision * scale * scale[:, None]
    partners = _MARGINAL_PARTNERS if rows > 2 * len(linear) else _MARGINAL_PARTNERS_IF_FEW_ROWS
    selected = _strongest(covariance, features, rows, usable, partners)
    selected |= _strongest(partial, features, rows, usable, _PARTIAL_PARTNERS)
    return selected | selected.T
