"""Exploratory factor analysis of items, and the reliability of their mean."""

import warnings
from itertools import combinations

import numpy as np

from ...stats.correlation import correlations
from ...stats.least_squares import fit_from_gram

_LEAST_LOADING = 0.3
_ITEMS_PER_FACTOR = 3
_SHUFFLES = 5
_VANISHED = 0.12
_LEFT_BY_A_CAUSE = 0.3
_MOST_PAIRS = 100
_MOST_ROWS = 2000


def alpha(items: np.ndarray) -> float:
    """Cronbach's (1951) alpha of k items (items x rows): k / (k - 1) (1 - Σ item variances / variance of the sum)."""
    spreads = np.nanstd(items, axis=1)
    covariances = correlations(items, items) * np.outer(spreads, spreads)
    return float(len(items) / (len(items) - 1) * (1 - covariances.trace() / max(covariances.sum(), 1e-300)))


def loadings_of_one(related: np.ndarray) -> np.ndarray:
    """On a single factor, by principal axes, signed so that most are positive."""
    reduced = related.copy()
    for _ in range(20):
        eigenvalues, axes = np.linalg.eigh(reduced)
        loadings = axes[:, -1] * np.sqrt(max(eigenvalues[-1], 0))
        np.fill_diagonal(reduced, np.minimum(loadings**2, 1))
    return loadings if np.sign(loadings).sum() + np.sign(loadings[0]) / 2 > 0 else -loadings


def misfit(related: np.ndarray) -> float:
    """The root mean square of the correlations that one factor leaves."""
    loadings = loadings_of_one(related)
    return float(np.sqrt(np.mean((related - np.outer(loadings, loadings))[np.triu_indices(len(related), 1)] ** 2)))


def screened_share(related: np.ndarray) -> float:
    """The share of pairs of items whose correlation all but vanishes given one other item, or given the strongest two.

    Under a factor it cannot, as each item measures the factor with error. Where items cause each other, it does.
    """
    size = len(related)
    signs = np.sign(loadings_of_one(related))
    related = related * np.outer(signs, signs)
    screened = []
    for a, b in list(combinations(range(size), 2))[:_MOST_PAIRS]:
        others = sorted(set(range(size)) - {a, b}, key=lambda other: -related[a, other] * related[b, other])[:2]
        left = [fit_from_gram(related, given, [a, b]).residual_gram for given in (others[:1], others)]
        partial = min(gram[0, 1] / np.sqrt(max(gram[0, 0] * gram[1, 1], 1e-12)) for gram in left)
        screened.append(partial < _VANISHED * abs(related[a, b]))
    return float(np.mean(screened))


def is_explained(items: np.ndarray, others: np.ndarray) -> bool:
    """Whether one of the other columns accounts for most of the items' correlations, as their common cause would."""
    pairs = np.triu_indices(len(items), 1)
    related = correlations(items, items)[pairs]
    left = [related - np.outer(slopes, slopes)[pairs] for slopes in correlations(others, items)]
    return bool(np.abs(left).mean(axis=1).min() < _LEFT_BY_A_CAUSE * np.abs(related).mean())


def _count(items: np.ndarray, related: np.ndarray) -> int:
    """Parallel analysis (Horn 1965): the leading eigenvalues that exceed all those of shuffled items."""
    rng = np.random.default_rng(0)
    shuffles = [rng.permuted(items[:, :_MOST_ROWS], axis=1) for _ in range(_SHUFFLES)]
    by_chance = np.max([np.linalg.eigvalsh(correlations(shuffled, shuffled)) for shuffled in shuffles], axis=0)
    is_above = (np.linalg.eigvalsh(related) > 1.05 * by_chance)[::-1]
    return min(int(np.cumprod(is_above).sum()), len(items) // _ITEMS_PER_FACTOR)


def factors_of(items: np.ndarray) -> list[np.ndarray]:
    """For each factor, the places of the items that load on it most. Factors may be correlated."""
    related = correlations(items, items)
    count = _count(items, related)
    if count < 2:
        return [np.flatnonzero(np.abs(loadings_of_one(related)) >= _LEAST_LOADING)] if count else []
    from statsmodels.multivariate.factor import Factor  # slow to import

    np.fill_diagonal(related, 1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of communalities that pass 1
        fit = Factor(corr=related, n_factor=count, smc=False, nobs=items.shape[1]).fit(maxiter=20, tol=1e-4)
        fit.rotate("oblimin")
    sizes = np.abs(np.asarray(fit.loadings).real)
    owners = np.where(sizes.max(axis=1) >= _LEAST_LOADING, sizes.argmax(axis=1), -1)
    return sorted((np.flatnonzero(owners == factor) for factor in np.unique(owners[owners >= 0])), key=min)
