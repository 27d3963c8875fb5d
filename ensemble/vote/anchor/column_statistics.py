"""The statistics of a column. Each lies within a few units of 0."""

import math
from collections.abc import Callable

import numpy as np

from ...data.tables.scaling import largest_share
from ...data.tables.table import Kind
from ..named import Named
from .analysis import SIGNIFICANT, Analysis, compressed, strength
from .conditionals import entropy

_STRETCHES, _STRETCH = 100, 200


def _in_stretches(values: np.ndarray) -> np.ndarray:
    """Of a long column, which may be sorted, stretches from all over it. They keep its serial correlation."""
    if len(values) <= _STRETCHES * _STRETCH:
        return values
    starts = np.linspace(0, len(values) - _STRETCH, _STRETCHES).astype(int)
    return values[(starts[:, None] + np.arange(_STRETCH)).ravel()]


class Column:
    def __init__(self, analysis: Analysis, place: int) -> None:
        self.place = place
        self.associations = analysis.associations
        self.variable = analysis.table.columns[place]
        values = analysis.table.values[place]
        known = values[~np.isnan(values)]
        self.missing_share = 1 - max(len(known), 2) / len(values)
        self.known = _in_stretches(known).astype(float) if len(known) else np.zeros(2)
        # Category codes have no distributional shape, so their z-scores are all 0. The model was trained on this very
        # arithmetic: that of `z_scores` would move rounded values across the edges of bins.
        self.z = (self.known - self.known.mean()) / (self.known.std() + 1e-9) * (not self.variable.categories)
        self.counts = np.unique(self.known, return_counts=True)[1]  # of each value, from the lowest up
        self.shares = self.counts / len(self.known)
        self.other_z = np.delete(self.associations.marginal[place], place) * math.sqrt(analysis.sample.rows)
        self._score = analysis.search.score
        self.alone = self._score.family(place, ())
        self.with_parents = self._score.family(place, analysis.search.parents[place])

    def per_row(self, nats: float) -> float:
        return np.clip(nats / self._score.rows, 0, 4)


def _imbalance(column: Column) -> float:
    """Pearson's χ² per degree of freedom, against equal counts. Only a designed factor has far less than 1."""
    expected = column.counts.mean()
    if expected < 2:
        return 0.0
    chi_squared = ((column.counts - expected) ** 2).sum() / expected
    return math.log(0.02 + chi_squared / max(len(column.counts) - 1, 1)) / 4


def _filling(column: Column) -> float:
    """How evenly a numeric column fills its range: the entropy of ten equal bins, from 0 to 1."""
    return entropy(np.histogram(column.z, 10)[0]) / math.log(10)


def _runs(column: Column) -> float:
    """How much more often than by chance a row repeats the value before it, from 0 to 1."""
    chance = column.shares @ column.shares
    repeats = np.count_nonzero(column.known[1:] == column.known[:-1]) / max(len(column.known) - 1, 1)
    return max(repeats - chance, 0) / (1.01 - chance)


def _heap_at_an_end(column: Column) -> float:
    return 0.0 if column.variable.categories else math.sqrt(max(column.shares[0], column.shares[-1]))


def _is_of(kind: Kind) -> Callable[[Column], float]:
    return lambda column: column.variable.kind is kind


# A new entry is stored with each run at once, and the model reads it after its next training. Never rename one.
COLUMN_STATISTICS: dict[str, Callable[[Column], float]] = {
    **{kind.value: _is_of(kind) for kind in Kind},
    "levels": lambda column: math.log1p(len(column.variable.categories)),
    "is given": lambda column: column.variable.is_given,
    "skew": lambda column: compressed(3 * abs(np.mean(column.z**3))),
    "kurtosis": lambda column: math.log(np.mean(column.z**4) / 3 + 0.01 + bool(column.variable.categories)),
    "ties": lambda column: math.sqrt(largest_share(column.known)),
    "holes": lambda column: math.sqrt(column.missing_share),
    "serial correlation": lambda column: np.mean(column.z[1:] * column.z[:-1]) if len(column.z) > 1 else 0.0,
    "unexplained by all": lambda column: math.log(column.associations.unexplained[column.place]) / 3,
    "loading": lambda column: column.associations.loadings[column.place],
    "strongest association": lambda column: strength(column.associations.marginal[column.place].max()),
    "explained by parents": lambda column: column.per_row(column.with_parents.gaussian - column.alone.gaussian),
    "shape alone": lambda column: math.sqrt(column.per_row(column.alone.total - column.alone.gaussian)),
    "shape of noise": lambda column: math.sqrt(
        column.per_row(column.with_parents.total - column.with_parents.gaussian)
    ),
    "bends": lambda column: math.log1p(column.with_parents.nonlinear_terms) / 2,
    "two values": lambda column: len(column.counts) == 2,
    "number of values": lambda column: math.log(len(column.counts)) / 3 - 1,
    "values per row": lambda column: math.sqrt(len(column.counts) / len(column.known)),
    "entropy": lambda column: entropy(column.counts) / 3 - 1,
    "evenness": lambda column: 3 * (entropy(column.counts) / math.log(max(len(column.counts), 2)) - 1),
    "imbalance": _imbalance,
    "filling of its range": _filling,
    "runs": _runs,
    "heap at an end": _heap_at_an_end,
    "associated columns": lambda column: np.mean(column.other_z > SIGNIFICANT),
    "orthogonal columns": lambda column: np.mean(column.other_z < 0.1),
}


def column_statistics(analysis: Analysis) -> Named:
    """Variables x statistics."""
    columns = (Column(analysis, place) for place in range(analysis.sample.size))
    values = [[statistic(column) for statistic in COLUMN_STATISTICS.values()] for column in columns]
    return Named(tuple(COLUMN_STATISTICS), np.array(values, np.float32))
