"""How one column is distributed within bins of another, which assumes no model and suits any kind of column.

A cause tends to move its effect and leave the effect's spread and shape alone (Fonollosa 2016, "Conditional
distribution variability measures for causality detection").
"""

from typing import NamedTuple

import numpy as np

from ..samples.sample import Sample

_ROWS = 2000
_ROWS_PER_BIN, _MOST_BINS = 25, 12


class Conditional(NamedTuple):
    """Of the target, given the source. Each is 0 for independent columns, apart from chance."""

    explained: float  # the share of its variance between the bins
    information: float  # the share of its binned entropy that the source removes
    uneven_spread: float  # the standard deviation, over bins, of the logarithm of its standard deviation
    uneven_skew: float  # that of its skewness


def entropy(counts: np.ndarray) -> float:
    """In nats. SciPy's takes far longer to check its arguments than to compute."""
    shares = counts[counts > 0] / counts.sum()
    return float(-shares @ np.log(shares))


def _bins(values: np.ndarray, is_category: bool) -> np.ndarray:
    """Each row's bin, numbered from 0 with none empty. Equal values share one."""
    count = int(np.clip(len(values) // _ROWS_PER_BIN, 3, _MOST_BINS))
    if not is_category and len(np.unique(values)) > count:
        values = np.searchsorted(np.quantile(values, np.arange(1, count) / count), values)
    return np.unique(values, return_inverse=True)[1]


class Conditionals:
    def __init__(self, sample: Sample) -> None:
        features = sample.features(curved=False)
        self._bins = [_bins(values[:_ROWS], levels > 0) for values, levels in zip(sample.values, sample.levels)]
        # A category stands in by its first indicator.
        self._scores = np.clip(features.columns[features.start, :_ROWS], -5, 5).astype(float)

    def __call__(self, source: int, target: int) -> Conditional:
        bins, target_bins, scores = self._bins[source], self._bins[target], self._scores[target]
        counts = np.bincount(bins)
        weights = counts / len(bins)

        def deviation_over_bins(values: np.ndarray) -> float:
            return float(np.sqrt(weights @ (values - weights @ values) ** 2))

        means = np.bincount(bins, scores) / counts
        residuals = scores - means[bins]
        squares = residuals * residuals
        spreads = np.sqrt(np.bincount(bins, squares) / counts + 1e-3)
        skews = np.bincount(bins, squares * residuals) / counts / spreads**3

        target_entropy = entropy(np.bincount(target_bins))
        joint_entropy = entropy(np.bincount(bins * (target_bins.max() + 1) + target_bins))
        information = entropy(counts) + target_entropy - joint_entropy
        return Conditional(
            explained=min(deviation_over_bins(means) ** 2 / (scores.var() + 1e-6), 1),
            information=max(information, 0) / (target_entropy + 1e-6),
            uneven_spread=deviation_over_bins(np.log(spreads)),
            uneven_skew=deviation_over_bins(np.clip(skews, -3, 3)),
        )
