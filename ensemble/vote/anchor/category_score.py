"""The neutral score of a categorical variable given its parents."""

import math

import numpy as np

from ...data.samples.features import Features
from ...data.samples.sample import Sample
from ...stats.kernels.counts import family_table, new_counts
from ...stats.kernels.score import UNAFFORDABLE

_STEPS = 12
# Dirichlet priors for each row of a table. Weights per cell run from nearly deterministic rows to flat ones.
_CELL_WEIGHTS = (0.05, 0.15, 0.4, 1.0, 2.5)
# Prior sample sizes of priors centred on the child's marginal distribution, for parents with a small effect.
_MARGIN_WEIGHTS = (8, 32)


class CategoryScore:
    """The marginal likelihood of a contingency table, with numeric parents binned, or a softmax fit if it is better."""

    def __init__(self, sample: Sample, features: Features | None) -> None:
        self._features = features
        self._rows = sample.rows
        bins = int(np.clip(round(sample.rows**0.2), 2, 6))
        codes = np.stack(
            [
                row if levels else np.searchsorted(np.quantile(row, np.arange(1, bins) / bins), row)
                for row, levels in zip(sample.values, sample.levels)
            ]
        ).astype(np.uint8)
        self._counts = new_counts(codes, np.ones(sample.rows, np.int32), np.where(sample.levels, sample.levels, bins))

    def __call__(self, child: int, parents: tuple[int, ...]) -> float:
        value = self._tabulated(child, parents)
        if self._features is not None and parents:
            value = max(value, self._tabulated(child, ()) + self._softmax_gain(self._features, child, parents))
        return value

    def _tabulated(self, child: int, parents: tuple[int, ...]) -> float:
        table = family_table(self._counts, child, np.array(parents, np.int64))
        return table_evidence(table, bool(parents)) if len(table) else UNAFFORDABLE * len(parents)

    def _softmax_gain(self, features: Features, child: int, parents: tuple[int, ...]) -> float:
        """BIC of a multinomial logistic regression, relative to having no parents."""
        places = np.array(
            [place for parent in parents for place in features.span(parent, 0, features.own_width[parent])]
        )
        _, codes, counts = np.unique(self._counts.codes[child], return_inverse=True, return_counts=True)
        parameters = len(places) * (len(counts) - 1)
        cost = parameters * math.log(self._rows) / 2
        shares = (counts / self._rows).astype(np.float32)[:, None]
        null = float(counts @ np.log(shares[:, 0]))
        if cost > -null or 5 * parameters > self._rows:
            return -math.inf
        spread, axes = np.linalg.eigh(features.gram[places[:, None], places])
        whiten = (axes[:, spread > 1e-6] / np.sqrt(spread[spread > 1e-6])).T.astype(np.float32)
        design = np.vstack([whiten @ features.columns[places], np.ones((1, self._rows), np.float32)])
        return _fit_softmax(design, codes, shares) - null - cost


def _tally(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct numbers, and how often each occurs."""
    repeats = np.bincount(numbers)
    distinct = np.flatnonzero(repeats != 0)
    return distinct, repeats[distinct]


def table_evidence(table: np.ndarray, has_parents: bool) -> float:
    """The log marginal likelihood, averaged over priors, since BDeu's one prior misses weak and joint effects."""
    from scipy.special import gammaln

    levels = table.shape[1]
    # Cells of one level and count add the same term, and most counts of a large table are small.
    cells = np.flatnonzero(table != 0)
    counts = table.ravel()[cells]
    kinds, repeats = _tally(counts * levels + cells % levels)
    row_sums, row_repeats = _tally(np.bincount(cells // levels, counts).astype(int))
    shares = (np.bincount(cells % levels, counts, levels) + 1) / (counts.sum() + levels)
    priors = np.outer(_CELL_WEIGHTS, np.ones(len(shares)))
    if has_parents:
        priors = np.vstack([priors, np.outer(_MARGIN_WEIGHTS, shares)])
    weights = priors.sum(axis=1, keepdims=True)
    cell_priors = priors[:, kinds % levels]
    # For each prior a (priors x levels) with sum A, over rows j and levels k:
    # Σ_jk [ln Γ(a_k + n_jk) - ln Γ(a_k)] + Σ_j [ln Γ(A) - ln Γ(A + n_j)]
    evidence = (gammaln(cell_priors + kinds // levels) - gammaln(cell_priors)) @ repeats
    evidence += (gammaln(weights) - gammaln(weights + row_sums)) @ row_repeats
    return float(np.logaddexp.reduce(evidence) - math.log(len(priors)))


def _fit_softmax(design: np.ndarray, codes: np.ndarray, shares: np.ndarray) -> float:
    """The log likelihood after a few quasi-Newton steps from the model without parents."""
    from scipy.optimize import minimize

    rows = design.shape[1]
    observed = (codes == np.arange(len(shares))[:, None]).astype(np.float32)
    # With whitened columns, this scaling makes the Hessian at the start about the identity.
    scale = 1 / np.sqrt(shares)
    offset = np.log(shares)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        # logits = (W · scale) X + ln shares, levels x rows; the gradient in W is (softmax - observed) Xᵀ · scale.
        logits = (flat.reshape(len(shares), -1).astype(np.float32) * scale) @ design + offset
        logits -= logits.max(axis=0)
        odds = np.exp(logits)
        total = odds.sum(axis=0)
        value = np.log(total).sum(dtype=float) - float(np.vdot(observed, logits))
        gradient = (odds / total - observed) @ design.T * scale / rows
        return value / rows, gradient.ravel().astype(float)

    start = np.zeros(len(shares) * len(design))
    result = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS, "ftol": 1e-5})
    return -rows * result.fun
