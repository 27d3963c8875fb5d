"""The neutral score of a categorical variable given its parents."""

import math
from typing import NamedTuple

import numpy as np

from ...data.samples.features import Features
from ...data.samples.sample import Sample
from ...stats.kernels.counts import family_table, new_counts
from ...stats.kernels.score import UNAFFORDABLE
from ...stats.softmax import softmax_log_likelihood

# Dirichlet priors for each row of a table. Weights per cell run from nearly deterministic rows to flat ones.
_CELL_WEIGHTS = (0.05, 0.15, 0.4, 1.0, 2.5)
# Prior sample sizes of priors centred on the child's marginal distribution, for parents with a small effect.
_MARGIN_WEIGHTS = (8, 32)


class _Margin(NamedTuple):
    """A variable without parents. Levels that no row has are left out."""

    indicators: np.ndarray  # of all levels but the first
    shares: np.ndarray
    log_likelihood: float
    evidence: float


class CategoryScore:
    """The marginal likelihood of a contingency table, with numeric parents binned, or a softmax fit if it is better."""

    def __init__(self, sample: Sample, features: Features | None) -> None:
        self._features = features
        self._rows = sample.rows
        self._is_category = sample.levels > 0
        self._margins: dict[int, _Margin] = {}
        bins = int(np.clip(round(sample.rows**0.2), 2, 6))
        codes = np.stack(
            [
                row if levels else np.searchsorted(np.quantile(row, np.arange(1, bins) / bins), row)
                for row, levels in zip(sample.values, sample.levels)
            ]
        ).astype(np.uint8)
        self._counts = new_counts(codes, np.ones(sample.rows, np.int32), np.where(sample.levels, sample.levels, bins))

    def __call__(self, child: int, parents: tuple[int, ...]) -> float:
        table = family_table(self._counts, child, np.array(parents, np.int64))
        tabulated = table_evidence(table, bool(parents)) if len(table) else UNAFFORDABLE * len(parents)
        if self._features is None or not parents:
            return tabulated
        # No regression on categories fits better than their table does, and none at all better than perfectly.
        ceiling = _log_likelihood(table) if len(table) and self._is_category[list(parents)].all() else 0.0
        return self._with_softmax(self._features, child, parents, tabulated, ceiling)

    def _margin(self, child: int) -> _Margin:
        if child not in self._margins:
            _, codes, counts = np.unique(self._counts.codes[child], return_inverse=True, return_counts=True)
            indicators = (codes == np.arange(1, len(counts))[:, None]).astype(np.float32)
            shares = counts / self._rows
            self._margins[child] = _Margin(indicators, shares, _log_likelihood(counts[None]), self(child, ()))
        return self._margins[child]

    def _with_softmax(
        self, features: Features, child: int, parents: tuple[int, ...], tabulated: float, ceiling: float
    ) -> float:
        """The better of the table's score and the BIC of a multinomial logistic regression."""
        places = np.array(
            [place for parent in parents for place in features.span(parent, 0, features.own_width[parent])]
        )
        margin = self._margin(child)
        parameters = len(places) * len(margin.indicators)
        cost = parameters * math.log(self._rows) / 2
        # Both scores must agree where there are no parents.
        offset = margin.evidence - margin.log_likelihood - cost
        is_affordable = 0 < 5 * parameters <= self._rows and cost <= -margin.log_likelihood
        if not is_affordable or ceiling + offset < tabulated:
            return tabulated
        columns, covariance = features.columns[places], features.gram[places[:, None], places]
        return max(tabulated, softmax_log_likelihood(columns, covariance, margin.indicators, margin.shares) + offset)


def _log_likelihood(table: np.ndarray) -> float:
    """With each row's own shares: Σ_jk n_jk ln(n_jk / n_j)."""
    cells, rows = table[table != 0], table.sum(axis=1)
    return float(cells @ np.log(cells) - rows @ np.log(np.maximum(rows, 1)))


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
