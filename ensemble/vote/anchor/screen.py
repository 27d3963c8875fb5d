"""A cheap test of every pair, so that the worth model also considers pairs that no expert proposed."""

import math

import numpy as np

from ...data.knowledge.constraints import Constraints
from ...data.samples.sample import Sample
from ...data.tables.table import Table
from ...streams import Stream
from .association import Associations

_CELLS = 5_000_000  # all rows, unless the table is larger than this
_PAIRS_PER_VARIABLE = 2
_LEAST_Z = 2.5


def screened_pairs(table: Table, proposed: np.ndarray, constraints: Constraints, seed: int) -> np.ndarray:
    """The places of the pairs that were `proposed`, and of those that are associated given all other columns.

    Among m independent pairs, the largest z-score is about √(2 log m).
    """
    size = len(table.variables)
    sample = Sample.in_order(table, _CELLS // size, Stream.SCREEN.generator(seed))
    a, b = np.triu_indices(size, 1)
    z = Associations(sample).partial[a, b] * math.sqrt(sample.rows)
    z[proposed] = 0
    z[~(constraints.allowed[a, b] | constraints.allowed[b, a])] = 0
    strongest = np.argsort(-z, kind="stable")[: _PAIRS_PER_VARIABLE * size]
    critical = max(_LEAST_Z, math.sqrt(2 * math.log(len(z))))
    return np.union1d(proposed, strongest[z[strongest] > critical])
