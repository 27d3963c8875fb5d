"""One view of a table, analysed once. Its statistics and its table voters are all read from this."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from ...data.samples.sample import Sample
from ...data.samples.views import View
from ...data.tables.table import Table
from ...experts.fci import FCI, fit_fci
from ..states import pair_ends, permitted_by
from .association import Associations
from .search import SCORED_ROWS, Search

Numbers = TypeVar("Numbers", float, np.ndarray)

SIGNIFICANT = 3.3  # a z-score
_MAY_BE_PARENT = 0.25  # of the anchor's steps; an edge that may run either way has about half


def compressed(values: Numbers) -> Numbers:
    """A logarithm that keeps the sign, for statistics that run from 1 to millions."""
    return np.copysign(np.log1p(np.minimum(np.abs(values), 1e5)), values) / 3


def expanded(values: np.ndarray) -> np.ndarray:
    """The inverse of `compressed`."""
    return np.sign(values) * np.expm1(3 * np.abs(values))


def strength(correlation: Numbers) -> Numbers:
    """Fisher's z, which spreads out the correlations near 1."""
    return np.arctanh(np.minimum(correlation, 0.999))


@dataclass(eq=False)
class Analysis:
    view: View
    table: Table
    sample: Sample  # the rows that `search` scored
    associations: Associations
    search: Search
    places: np.ndarray  # of the proposed pairs, among all pairs
    seed: int

    @cached_property
    def ends(self) -> np.ndarray:
        return pair_ends(self.places, self.sample.size)

    @cached_property
    def observed(self) -> np.ndarray:
        """Variables x rows, with missing values left in. A long table is thinned evenly."""
        return self.table.values[:, :: max(1, self.table.rows // SCORED_ROWS)]

    @cached_property
    def anchor(self) -> np.ndarray:
        """Proposed pairs x 2: the anchor's shares of a -> b and b -> a."""
        a, b = self.ends.T
        edges = self.search.anchor.edges
        return np.column_stack([edges[a, b], edges[b, a]])

    @cached_property
    def possible_parents(self) -> list[set[int]]:
        """Each variable's possible parents, according to the anchor."""
        arcs = np.stack([self.ends, self.ends[:, ::-1]], axis=1)
        parents: list[set[int]] = [set() for _ in range(self.sample.size)]
        for source, target in arcs[self.anchor > _MAY_BE_PARENT].tolist():
            parents[target].add(source)
        return parents

    @cached_property
    def fci_votes(self) -> np.ndarray:
        """FCI's vote on each proposed pair."""
        graph = self.sample.constraints.imposed_on_bits(fit_fci(self.sample, **FCI.options))
        return permitted_by(graph)[self.places]
