"""The covariances of all variables, their nonlinear terms and some interactions, from one pass over all rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ...data.knowledge.constraints import Constraints
from ...data.samples.features import Features
from ...data.samples.sample import Sample
from ...data.tables.table import Table
from ...stats.scaling import normal_score_function

_CELLS_AT_ONCE = 1_000_000
_FARTHEST = 8.0  # standard deviations; the squared term is capped there
_MOST_PRODUCTS = 200

Scaling = Callable[[np.ndarray], np.ndarray]
Pair = tuple[int, int]


@dataclass(frozen=True)
class Moments:
    rows: int
    covariance: np.ndarray  # of standardised columns
    start: np.ndarray  # as in `Features`
    own_width: np.ndarray
    width: np.ndarray
    products: dict[Pair, range]  # the indices of each pair's interaction terms

    def own(self, variable: int) -> list[int]:
        return list(range(self.start[variable], self.start[variable] + self.own_width[variable]))

    def terms(self, variables: Sequence[int]) -> list[int]:
        """The indices of their linear and nonlinear terms."""
        return [self.start[variable] + k for variable in variables for k in range(self.width[variable])]

    def interactions(self, variables: Sequence[int]) -> list[int]:
        return [place for pair, places in self.products.items() if set(pair) <= set(variables) for place in places]


@dataclass(eq=False)
class Summarised(Sample):
    """A sample of which only the moments are kept, which is all that a Gaussian score reads."""

    moments: Moments = field(kw_only=True)

    @classmethod
    def with_moments(cls, table: Table, constraints: Constraints, moments: Moments) -> "Summarised":
        size = len(table.variables)
        no_rows = np.empty((size, 0))
        return cls(table.variables, no_rows, table.categories, constraints, np.arange(size), 1.0, 0, moments=moments)

    @property
    def rows(self) -> int:
        return self.moments.rows

    @property
    def counted(self) -> bool:
        return False

    def features(self, curved: bool) -> Features:
        moments = self.moments
        features = Features(np.empty((len(moments.covariance), 0)), moments.start, moments.own_width, moments.width)
        vars(features)["gram"] = moments.covariance
        return features if curved else _linear_part(features, moments)


def _linear_part(features: Features, moments: Moments) -> Features:
    places = [place for variable in range(len(moments.start)) for place in moments.own(variable)]
    start = np.cumsum(moments.own_width) - moments.own_width
    linear = replace(features, columns=features.columns[places], start=start, width=moments.own_width)
    vars(linear)["gram"] = moments.covariance[np.ix_(places, places)]
    return linear


def scalings_of(table: Table) -> list[list[Scaling]]:
    """Views x variables: as given, and with numeric columns as normal scores."""
    levels = table.levels
    views: list[list[Scaling]] = [[np.asarray] * len(levels)]
    if not levels.all():
        views.append([np.asarray if count else normal_score_function(row) for row, count in zip(table.values, levels)])
    return views


def columns_of(values: np.ndarray, levels: int, scaling: Scaling) -> list[np.ndarray]:
    """A variable's linear term or indicators, then its nonlinear terms. Unlike splines, these need no knots."""
    if levels:
        return [(values == code).astype(float) for code in range(1, levels)]
    scaled = scaling(values).astype(float)
    bounded = scaled / np.sqrt(1 + scaled * scaled)
    squared = bounded * bounded
    return [scaled, np.minimum(scaled * scaled, _FARTHEST**2), bounded, squared, squared * bounded]


def _standardised(products: np.ndarray) -> np.ndarray:
    """From sums of products whose last column is the constant."""
    means = products[-1, :-1] / products[-1, -1]
    covariance = products[:-1, :-1] / products[-1, -1] - np.outer(means, means)
    scale = 1 / np.sqrt(np.maximum(covariance.diagonal(), 1e-12))
    return covariance * scale * scale[:, None]


def moments_of(table: Table, pairs: Sequence[Pair]) -> list[Moments]:
    """The moments of the complete rows, in each view. As many of `pairs` as the budget allows get interactions."""
    levels = table.levels
    own_width = np.maximum(levels - 1, 1)
    width = np.where(levels, own_width, len(columns_of(np.zeros(1), 0, np.asarray)))
    products: dict[Pair, range] = {}
    size = int(width.sum())
    for a, b in pairs:
        if size + (count := int(own_width[a] * own_width[b])) <= width.sum() + _MOST_PRODUCTS:
            products[a, b] = range(size, size + count)
            size += count

    views = scalings_of(table)
    sums = np.zeros((len(views), size + 1, size + 1))
    step = max(_CELLS_AT_ONCE // size, 2000)
    for first in range(0, table.rows, step):
        chunk = table.values[:, first : first + step]
        chunk = chunk.compress(~np.isnan(chunk).any(axis=0), axis=1)
        for view, scalings in enumerate(views):
            blocks = list(map(columns_of, chunk, levels, scalings))
            crossed = [x * y for a, b in products for x in blocks[a][: own_width[a]] for y in blocks[b][: own_width[b]]]
            design = np.array([*(column for block in blocks for column in block), *crossed, np.ones(chunk.shape[1])])
            sums[view] += design @ design.T
    start = np.cumsum(width) - width
    return [Moments(int(total[-1, -1]), _standardised(total), start, own_width, width, products) for total in sums]
