"""The pairs of a wide table that are worth a search's time.

Joined variables mostly go together both alone and given all others (Lauritzen 1996, the moral graph), and an edge
that cancels out in one of the two shows in the other.
"""

import numpy as np

from .features import Features

WIDE = 60  # variables; no narrower table is screened
_GIVEN_ALL, _ALONE = 14, 6  # partners that each variable names
_ALONE_IF_FEW_ROWS = 25
_CHANCE = 2.0  # z-score; no search would pay for a weaker edge


def _strongest(covariance: np.ndarray, features: Features, rows: int, usable: np.ndarray, count: int) -> np.ndarray:
    """`covariance` is of every column with each variable's own, which have variance 1."""
    squares = covariance**2
    if len(squares) > len(usable):
        own_start = np.cumsum(features.own_width) - features.own_width
        squares = np.add.reduceat(np.add.reduceat(squares, features.start), own_start, axis=1)
    freedom = np.outer(features.width, features.own_width)
    evidence = (rows * squares - freedom) / np.sqrt(freedom)
    evidence = np.maximum(evidence, evidence.T) * usable
    return evidence > np.maximum(np.partition(evidence, -count - 1)[:, -count - 1, None], _CHANCE**2 - 1)


def candidates(features: Features, rows: int, allowed: np.ndarray) -> np.ndarray:
    """A symmetric matrix. Either variable may name a pair, so that a hub keeps all its edges."""
    own = np.concatenate([start + np.arange(width) for start, width in zip(features.start, features.own_width)])
    usable, with_own = allowed | allowed.T, features.gram[:, own]
    precision = np.linalg.inv(with_own[own] + (1e-4 + (len(own) / rows) ** 4) * np.eye(len(own)))
    scale = precision.diagonal() ** -0.5
    # A curve is compared with what a regression on all other variables leaves of a column.
    partial, is_curve = np.empty_like(with_own), ~np.isin(np.arange(len(with_own)), own)
    partial[is_curve], partial[own] = with_own[is_curve] @ precision * scale, precision * scale * scale[:, None]
    named = _strongest(with_own, features, rows, usable, _ALONE if rows > 2 * len(own) else _ALONE_IF_FEW_ROWS)
    named |= _strongest(partial, features, rows, usable, _GIVEN_ALL)
    return named | named.T
