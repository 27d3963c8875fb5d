"""What the table itself says about the pairs that experts proposed. It holds statistics, and no rows."""

from dataclasses import dataclass

import numpy as np

from .votes import Anchor

ANCHOR, TREE, STRONG, FCI = "anchor", "tree", "strong edges", "FCI on all rows"
WIDTHS = {"pairs": 32, "columns": 19, "table": 8}  # the number of statistics in each array
# The places of three statistics: whether knowledge allows the edge; the dependence that it leaves between residuals;
# and FCI's share for a hidden cause.
PAIR_IS_ALLOWED, PAIR_DEPENDENCE, PAIR_FCI_HIDDEN = 13, 26, 30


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
    scores: np.ndarray  # each expert's median neutral score, in nats per row; NaN if it has no fit in this view

    def as_anchor(self) -> Anchor:
        size = len(self.columns)
        a, b = (ends[self.places] for ends in np.triu_indices(size, 1))
        edges = np.zeros((size, size))
        edges[a, b], edges[b, a] = self.anchor.T
        return Anchor(edges, self.scores)
