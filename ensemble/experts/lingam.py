"""Linear models with non-Gaussian noise: ICA-LiNGAM and DirectLiNGAM (Shimizu et al. 2006, 2011).

Each finds a causal order. Edges are then chosen by the shared score, which obeys prior knowledge
and costs far less than the adaptive lasso of the `lingam` package.
"""

import warnings

import numpy as np

from ..data.samples.sample import Sample
from ..data.tables.table import CONTINUOUS
from .expert import SCORE_OPTIONS, Expert
from .orders import dag_in_order


def ica_order(points: np.ndarray, seed: int) -> np.ndarray:
    from scipy.optimize import linear_sum_assignment
    from sklearn.decomposition import FastICA
    from sklearn.exceptions import ConvergenceWarning

    # A constant column cannot be whitened. It is replaced by noise, which is just as unrelated to the rest.
    noise = np.random.default_rng(seed).normal(size=points.shape)
    points = np.where(np.ptp(points, axis=0) > 0, points, noise)
    with warnings.catch_warnings():
        # Gaussian components never converge; the vote learns to discount the resulting order.
        warnings.simplefilter("ignore", ConvergenceWarning)
        unmixing = FastICA(random_state=seed, max_iter=100).fit(points.astype(np.float32)).components_
    # For x = B x + e, the unmixing matrix is I - B up to the order and scale of its rows. The right order has no
    # zero on the diagonal.
    components, variables = linear_sum_assignment(1 / np.maximum(np.abs(unmixing), 1e-12))
    matched = unmixing[components[np.argsort(variables)]]
    squared_effects = (matched / matched.diagonal()[:, None]) ** 2  # the effect is in the row
    np.fill_diagonal(squared_effects, 0.0)
    remaining = list(range(len(squared_effects)))
    order = []
    while remaining:
        incoming = squared_effects[np.ix_(remaining, remaining)].sum(axis=1)
        order.append(remaining.pop(int(incoming.argmin())))
    return np.array(order)


def _entropy(columns: np.ndarray) -> np.ndarray:
    """Hyvärinen's (1998) approximation for standardised rows, up to a constant."""
    # H(u) ≈ -k₁ (E[ln cosh u] - c)² - k₂ E[u exp(-u² / 2)]²
    size = np.abs(columns)
    log_cosh = (size + np.log(1 + np.exp(-2 * size))).mean(axis=1) - np.log(2)
    skew = (columns * np.exp(-0.5 * size * size)).mean(axis=1)
    return -79.047 * (log_cosh - 0.37457) ** 2 - 7.4129 * skew**2


def direct_order(points: np.ndarray) -> np.ndarray:
    columns = np.ascontiguousarray((points - points.mean(axis=0)).T, np.float32)
    remaining = list(range(len(columns)))
    order = []
    while len(remaining) > 1:
        columns /= np.maximum(columns.std(axis=1, keepdims=True), 1e-6)
        correlation = columns @ columns.T / np.float32(columns.shape[1])
        spread = np.sqrt(np.maximum(1 - correlation**2, 1e-6))
        # joint[i, j]: entropy of i, plus that of j once i is regressed out
        residual_entropies = [
            _entropy((columns - np.outer(slopes, cause)) / residual_spreads[:, None])
            for cause, slopes, residual_spreads in zip(columns, correlation, spread)
        ]
        joint = _entropy(columns)[:, None] + np.stack(residual_entropies)
        evidence_against = (np.maximum(joint - joint.T, 0) ** 2).sum(axis=1)
        root = int(evidence_against.argmin())
        columns = np.delete(columns - np.outer(correlation[root], columns[root]), root, axis=0)
        order.append(remaining.pop(root))
    return np.array(order + remaining)


def fit_ica(sample: Sample, *, penalty: float, sparsity: float, rows: float) -> np.ndarray:
    order = ica_order(sample.standardised(max(int(rows), 2 * sample.size)), sample.seed)
    return dag_in_order(sample, sample.score(penalty=penalty, sparsity=sparsity), order)


def fit_direct(sample: Sample, *, penalty: float, sparsity: float, rows: float) -> np.ndarray:
    order = direct_order(sample.standardised(max(int(rows), 2 * sample.size)))
    return dag_in_order(sample, sample.score(penalty=penalty, sparsity=sparsity), order)


ICA_LINGAM = Expert("ica-lingam", fit_ica, (CONTINUOUS,), {**SCORE_OPTIONS, "rows": 5000}, min_rows_per_variable=2)
DIRECT_LINGAM = Expert(
    "direct-lingam",
    fit_direct,
    (CONTINUOUS,),
    {**SCORE_OPTIONS, "rows": 2000},
    min_rows_per_variable=2,
    max_variables=200,
)
