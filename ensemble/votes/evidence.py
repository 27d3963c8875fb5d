"""What the table itself says about the pairs that experts proposed. It holds statistics, and no rows."""

from dataclasses import dataclass

import numpy as np

from .states import HIDDEN, NONE
from .votes import Anchor

ANCHOR, TREE, STRONG, FCI, MIXED = "anchor", "tree", "strong edges", "FCI on all rows", "mixed graphs"
WIDTHS = {"pairs": 32, "columns": 19, "table": 8}  # the number of statistics in each array
# The places of three statistics: whether knowledge allows the edge; the dependence that it leaves between residuals;
# and FCI's share for a hidden cause.
PAIR_IS_ALLOWED, PAIR_DEPENDENCE, PAIR_FCI_HIDDEN = 13, 26, 30


def without_hidden_causes(edges: np.ndarray) -> np.ndarray:
    """From shares of a -> b and b -> a to those of all four states."""
    return np.column_stack([edges, np.maximum(1 - edges.sum(axis=1), 0), np.zeros(len(edges))])


@dataclass(frozen=True, eq=False)
class Evidence:
    """Of one view. An axis of length 2 holds a -> b, and then b -> a. `anchor.evidence` names the statistics."""

    places: np.ndarray  # of the proposed pairs, among all pairs
    pairs: np.ndarray  # proposed pairs x 2 x statistics
    columns: np.ndarray  # variables x statistics
    table: np.ndarray  # statistics
    # Four voters that see the whole table once; each is proposed pairs x 2.
    anchor: np.ndarray
    tree: np.ndarray
    strong: np.ndarray
    fci: np.ndarray
    mixed: np.ndarray  # a fifth, which has all four states: a -> b, b -> a, none, and a hidden cause
    scores: np.ndarray  # each expert's median neutral score, in nats per row; NaN if it has no fit in this view

    @property
    def of_mixed_graphs(self) -> np.ndarray:
        """Proposed pairs x 2 x 4: that voter's shares for the edge and for a hidden cause, and their log-odds."""
        shares = np.stack([self.mixed[:, :NONE], self.mixed[:, [HIDDEN, HIDDEN]]], axis=-1)
        return np.concatenate([shares, np.log((shares + 0.01) / (1.01 - shares)) / 4], axis=-1)

    def as_anchor(self) -> Anchor:
        size = len(self.columns)
        a, b = (ends[self.places] for ends in np.triu_indices(size, 1))
        edges = np.zeros((size, size))
        edges[a, b], edges[b, a] = self.anchor.T
        return Anchor(edges, self.scores)
