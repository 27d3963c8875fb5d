"""How one column is distributed within bins of another, which assumes no model and suits any kind of column.

A cause tends to shift its effect's mean, but not its spread or shape (Fonollosa 2016, "Conditional
distribution variability measures for causality detection").
"""

from typing import NamedTuple

import numpy as np

from ...data.samples.sample import Sample

_ROWS = 2000
_ROWS_PER_BIN, _MOST_BINS = 25, 12


class Conditional(NamedTuple):
    """Measures of the target, given the source. Each is 0 for independent columns, apart from chance."""

    explained: np.ndarray  # the share of its variance between the bins
    information: np.ndarray  # the share of its binned entropy that the source removes
    unequal_spread: np.ndarray  # the standard deviation, over bins, of the logarithm of its standard deviation
    unequal_skew: np.ndarray  # that of its skewness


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


def conditionals(sample: Sample, sources: np.ndarray, targets: np.ndarray) -> Conditional:
    """Each measure has the shape of `sources`."""
    features = sample.features(curved=False)
    taken = sample.some_rows(_ROWS)
    bins = [_bins(values[taken], levels > 0) for values, levels in zip(sample.values, sample.levels)]
    entropies = np.array([entropy(np.bincount(own)) for own in bins])
    # A categorical variable is represented by its first indicator.
    scores = np.clip(features.columns[features.start][:, taken], -5, 5).astype(float)

    def given(source: int, chosen: np.ndarray) -> Conditional:
        counts = np.bincount(bins[source])
        weights = counts / counts.sum()
        averaging = (bins[source][:, None] == np.arange(len(counts))) / counts  # rows x bins

        def deviation_over_bins(values: np.ndarray) -> np.ndarray:
            return np.sqrt((values - (values @ weights)[:, None]) ** 2 @ weights)

        means = scores[chosen] @ averaging  # targets x bins
        residuals = scores[chosen] - means[:, bins[source]]
        squares = residuals * residuals
        spreads = np.sqrt(squares @ averaging + 1e-3)
        skews = (squares * residuals) @ averaging / spreads**3

        joint_entropies = [entropy(np.bincount(bins[target] * len(counts) + bins[source])) for target in chosen]
        information = entropies[source] + entropies[chosen] - joint_entropies
        return Conditional(
            explained=np.minimum(deviation_over_bins(means) ** 2 / (scores[chosen].var(axis=1) + 1e-6), 1),
            information=np.maximum(information, 0) / (entropies[chosen] + 1e-6),
            unequal_spread=deviation_over_bins(np.log(spreads)),
            unequal_skew=deviation_over_bins(np.clip(skews, -3, 3)),
        )

    measures = np.empty((len(Conditional._fields), *sources.shape))
    for source in np.unique(sources).tolist():
        measures[:, sources == source] = given(source, targets[sources == source])
    return Conditional(*measures)
