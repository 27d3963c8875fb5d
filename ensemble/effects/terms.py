"""Nonlinear terms for the regressions that are fitted by least squares, and not by learners."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import scipy

from ..data.samples.sample import CURVES
from ..stats.curves import smooth_curves
from ..stats.least_squares import least_squares, with_intercept
from ..stats.scaling import z_scores
from .rows import Covariates, Rows

_MOST_CURVED, _INTERACTING = 10, 4  # the first so many covariates, which are the strongest
_TERMS = 4  # of a covariate's spline
_ALPHA = 0.001
_ROWS_PER_TERM = 10
_MOST_ROWS = 20_000


def spline_basis(values: np.ndarray) -> np.ndarray:
    """Rows x spline terms, smoothest first."""
    spread = np.ptp(values)
    return smooth_curves(z_scores(values / spread), CURVES).T if spread else np.empty((len(values), 0), np.float32)


def spline_values(values: np.ndarray, basis: np.ndarray, points: Sequence[float]) -> np.ndarray:
    """Points x spline terms, interpolated between the rows. As rows of their own, the points would move the knots."""
    distinct, rows = np.unique(values, return_index=True)
    return np.array([np.interp(points, distinct, term[rows]) for term in basis.T]).reshape(-1, len(points)).T


def _curves(values: np.ndarray) -> np.ndarray:
    """The splines flatten in the tails, where a square does not."""
    splines = spline_basis(values)[:, :_TERMS]
    return np.column_stack([splines, values**2]) if splines.shape[1] == _TERMS else splines


def with_curves(rows: Rows, covariates: Covariates, causes: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """The covariates' features, and those of their splines and products that clearly help to predict the outcome.

    Each is judged by its first term's t-test, or its second's, which allow for clusters.
    """
    features = covariates.values
    blocks = list(map(_curves, features.T[covariates.is_numeric][:_MOST_CURVED]))
    pairs = combinations(range(min(features.shape[1], _INTERACTING)), 2)
    blocks += [features[:, [a]] * features[:, [b]] for a, b in pairs if covariates.owners[a] != covariates.owners[b]]
    blocks = [block for block in blocks if block.shape[1]]
    if not blocks:
        return features
    tested = [block[:, :2] for block in blocks]
    taken = np.sort(np.random.default_rng(0).permutation(len(rows))[:_MOST_ROWS])  # the table may be sorted
    residuals = rows.residuals(np.column_stack([outcome, *tested]), np.hstack([causes, features]))[taken]
    clusters = None if rows.clusters is None else rows.clusters[taken]
    kept = [features]
    for block, terms in zip(blocks, np.split(residuals[:, 1:], np.cumsum([t.shape[1] for t in tested])[:-1], axis=1)):
        fit = least_squares(with_intercept(terms), residuals[:, 0], rows.weights[taken])
        slopes = [fit.estimate(1 + term, clusters=clusters) for term in range(terms.shape[1])]
        is_clear = any(abs(s.value) > s.error * scipy.special.stdtrit(s.freedom, 1 - _ALPHA / 2) for s in slopes)
        if is_clear and _ROWS_PER_TERM * sum(part.shape[1] for part in (*kept, block)) <= len(rows):
            kept.append(block)
    return np.hstack(kept)
