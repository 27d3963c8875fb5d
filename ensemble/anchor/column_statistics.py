"""The statistics of a column. Each lies within a few units of 0."""

import math
from collections.abc import Callable

import numpy as np

from ..samples.views import largest_share
from ..tables.table import Kind
from ..votes.named import Named
from .analysis import Analysis, compressed, strength
from .search import SCORED_ROWS


class Column:
    def __init__(self, analysis: Analysis, place: int) -> None:
        self.place = place
        self.associations = analysis.associations
        self.variable = analysis.table.columns[place]
        self.values = analysis.table.values[place, : 2 * SCORED_ROWS]
        is_known = ~np.isnan(self.values)
        self.known = self.values[is_known].astype(float) if is_known.any() else np.zeros(2)
        # Codes of categories have no shape, so their z-scores are all 0.
        self.z = (self.known - self.known.mean()) / (self.known.std() + 1e-9) * (not self.variable.categories)
        self._score = analysis.search.score
        self.alone = self._score.family(place, ())
        self.with_parents = self._score.family(place, analysis.search.parents[place])

    def per_row(self, nats: float) -> float:
        return np.clip(nats / self._score.rows, 0, 4)


def _is_of(kind: Kind) -> Callable[[Column], float]:
    return lambda column: column.variable.kind is kind


# A line here reaches the stored run, and the model at its next training.
COLUMN_STATISTICS: dict[str, Callable[[Column], float]] = {
    **{kind.value: _is_of(kind) for kind in Kind},
    "levels": lambda column: math.log1p(len(column.variable.categories)),
    "is given": lambda column: column.variable.is_given,
    "skew": lambda column: compressed(3 * abs(np.mean(column.z**3))),
    "kurtosis": lambda column: math.log(np.mean(column.z**4) / 3 + 0.01 + bool(column.variable.categories)),
    "ties": lambda column: math.sqrt(largest_share(column.known)),
    "holes": lambda column: math.sqrt(1 - len(column.known) / len(column.values)),
    "serial correlation": lambda column: np.mean(column.z[1:] * column.z[:-1]) if len(column.z) > 1 else 0.0,
    "unexplained by all": lambda column: math.log(column.associations.unexplained[column.place]) / 3,
    "loading": lambda column: column.associations.loadings[column.place],
    "strongest association": lambda column: strength(column.associations.marginal[column.place].max()),
    "explained by parents": lambda column: column.per_row(column.with_parents.gaussian - column.alone.gaussian),
    "shape alone": lambda column: math.sqrt(column.per_row(column.alone.total - column.alone.gaussian)),
    "shape of noise": lambda column: math.sqrt(
        column.per_row(column.with_parents.total - column.with_parents.gaussian)
    ),
    "bends": lambda column: math.log1p(column.with_parents.bends) / 2,
}


def column_statistics(analysis: Analysis) -> Named:
    """Variables x statistics."""
    columns = (Column(analysis, place) for place in range(analysis.sample.size))
    values = [[statistic(column) for statistic in COLUMN_STATISTICS.values()] for column in columns]
    return Named(tuple(COLUMN_STATISTICS), np.array(values, np.float32))
