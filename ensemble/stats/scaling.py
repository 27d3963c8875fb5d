"""z-scores and normal scores."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import scipy

_ROWS_FOR_QUANTILES = 500_000
_GRID = np.linspace(-4.4, 4.4, 177)


def z_scores(values: np.ndarray, limit: float = np.inf) -> np.ndarray:
    """Along the last axis, in the precision of `values`. A missing value becomes 0.

    Scores beyond `limit` are winsorised, and all are then standardised again.
    """
    is_missing = np.isnan(values)
    scores = np.where(is_missing, 0.0, values)
    count = np.maximum(values.shape[-1] - is_missing.sum(axis=-1, keepdims=True), 1).astype(scores.dtype)
    scores -= scores.sum(axis=-1, keepdims=True) / count
    scores[is_missing] = 0
    scores /= np.sqrt(np.vecdot(scores, scores)[..., None] / count) + 1e-12  # a constant stays at 0
    if limit < np.inf and np.abs(scores).max(initial=0) > limit:
        return z_scores(np.where(is_missing, np.nan, np.clip(scores, -limit, limit)))
    return scores


def normal_scores(values: np.ndarray, offset: float = 0.5) -> np.ndarray:
    """The normal quantiles of (rank - offset) / (n + 1 - 2 offset), after Blom (1958).

    Ties share their mean rank, and a missing value stays missing.
    """
    ranks = pd.Series(values).rank().to_numpy()
    return scipy.special.ndtri((ranks - offset) / (np.count_nonzero(~np.isnan(ranks)) + 1 - 2 * offset))


def normal_score_function(values: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Approximate normal scores for any part of a column that is too long to rank, by interpolating its quantiles.

    Tied values get the middle of the scores that they span, and not the score of their mean rank.
    """
    quantiles = np.nanquantile(values[:: max(1, len(values) // _ROWS_FOR_QUANTILES)], scipy.special.ndtr(_GRID))
    knots, place = np.unique(quantiles, return_inverse=True)
    scores = np.bincount(place, _GRID) / np.bincount(place)
    return lambda part: np.interp(part, knots, scores)
