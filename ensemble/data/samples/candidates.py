"""The pairs of a wide table that are worth a search's time.

Joined variables mostly go together both alone and given all others (Lauritzen 1996, the moral graph), and an edge
that cancels out in one of the two shows in the other.
"""

import numpy as np

from .features import Features

WIDE = 60  # variables; no narrower table is screened
# The partners that each variable names.
_PARTIAL_PARTNERS = 14
_MARGINAL_PARTNERS = 6
_MARGINAL_PARTNERS_IF_FEW_ROWS = 25
_CHANCE = 2.0  # z-score; no search would pay for a weaker edge


def _strongest(covariance: np.ndarray, features: Features, rows: int, usable: np.ndarray, count: int) -> np.ndarray:
    """`covariance` is of every column with each variable's own, which have variance 1."""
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
    """A symmetric matrix. Either variable may name a pair, so that a hub keeps all its edges."""
    straight = np.concatenate([start + np.arange(width) for start, width in zip(features.start, features.own_width)])
    usable = allowed | allowed.T
    covariance = features.gram[:, straight]  # all columns x straight columns
    ridge = 1e-4 + (len(straight) / rows) ** 4
    precision = np.linalg.inv(covariance[straight] + ridge * np.eye(len(straight)))
    scale = precision.diagonal() ** -0.5
    # A curve is compared with what a regression on all other variables leaves of a column.
    partial = np.empty_like(covariance)
    is_curve = ~np.isin(np.arange(len(covariance)), straight)
    partial[is_curve] = covariance[is_curve] @ precision * scale
    partial[straight] = precision * scale * scale[:, None]
    partners = _MARGINAL_PARTNERS if rows > 2 * len(straight) else _MARGINAL_PARTNERS_IF_FEW_ROWS
    named = _strongest(covariance, features, rows, usable, partners)
    named |= _strongest(partial, features, rows, usable, _PARTIAL_PARTNERS)
    return named | named.T
