"""SCORE (Rolland et al. 2022): a leaf is where the log density's second derivative is constant."""

import numpy as np

from ..data.samples.sample import Sample
from ..data.tables.table import CONTINUOUS
from .expert import SCORE_OPTIONS, Expert
from .orders import dag_in_order

_RIDGE = 1e-3


def _hessian_diagonal(points: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Stein's estimate at each point, given the squared distances between points."""
    from scipy.linalg import cho_factor, cho_solve

    # diag(H) = (K + ηI)⁻¹ ∇²K - ((K + ηI)⁻¹ ∇K)², for the Gaussian kernel K (n x n) and the ridge η.
    # `first` and `second` are ∇K and ∇²K summed over the other point, n x d.
    bandwidth = max(float(np.median(distances[::4, 1::4])), 1e-6)
    kernel = np.exp(-distances / (2 * bandwidth)) / np.sqrt(bandwidth)
    mass = kernel.sum(axis=1, keepdims=True)
    weighted_sum = kernel @ points
    first = (weighted_sum - mass * points) / bandwidth
    second = (mass * points**2 - 2 * points * weighted_sum + kernel @ points**2) / bandwidth**2 - mass / bandwidth
    factor = cho_factor(kernel + _RIDGE * np.eye(len(points)), check_finite=False)
    return cho_solve(factor, second, check_finite=False) - cho_solve(factor, first, check_finite=False) ** 2


def fit(sample: Sample, *, penalty: float, sparsity: float, rows: float) -> np.ndarray:
    from scipy.spatial.distance import cdist

    points = sample.standardised(max(int(rows), 10))
    distances = cdist(points, points, "sqeuclidean")
    remaining = list(range(sample.size))
    leaves = []
    while len(remaining) > 1:
        spread = _hessian_diagonal(points[:, remaining], distances).var(axis=0)
        leaves.append(remaining.pop(int(spread.argmin())))
        distances -= (points[:, leaves[-1], None] - points[:, leaves[-1]]) ** 2
    score = sample.score(penalty=penalty, sparsity=sparsity, straight=False, curved=True)
    return dag_in_order(sample, score, np.array(remaining + leaves[::-1]))


SCORE = Expert("score", fit, (CONTINUOUS,), {**SCORE_OPTIONS, "rows": 500}, max_variables=200)
