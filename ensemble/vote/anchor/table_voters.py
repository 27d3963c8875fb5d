"""The table voters. Each analyses all rows of a view once, whereas an expert is fitted to resamples."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import scipy

from ...data.samples.views import Scaling
from ...experts.orders import best_dag, first_order
from ...graphs.orientation import cpdag
from ...streams import Stream
from ..evidence import ANCHOR, without_hidden_causes
from ..named import Named
from ..states import as_shares, directed, logistic, permitted_by
from .analysis import SIGNIFICANT, Analysis
from .mixed_graphs import mixed_shares

MIXED_GRAPHS = "mixed graphs"
_STRONG = 0.2  # the partial correlation that a strong edge has, whatever the number of rows


class CountsIn(Enum):
    """The views in which a table voter counts in the vote."""

    EVERY_VIEW = auto()
    THE_GIVEN_VIEW = auto()
    THE_LAST_VIEW = auto()  # the most robust one that the table has


@dataclass(frozen=True)
class TableVoter:
    vote: Callable[[Analysis], np.ndarray]  # proposed pairs x 4: shares of a -> b, b -> a, none and a hidden cause
    counts_in: CountsIn = CountsIn.THE_LAST_VIEW
    sees_hidden_causes: bool = False


def shares_of_graph(analysis: Analysis, graph: np.ndarray) -> np.ndarray:
    """The vote of a voter that draws one graph."""
    return without_hidden_causes(directed(as_shares(permitted_by(graph)[analysis.places])))


def _tree(analysis: Analysis) -> np.ndarray:
    """The spanning tree of the strongest associations (Chow and Liu 1968), without those that chance explains."""
    marginal = analysis.associations.marginal
    allowed = analysis.sample.constraints.allowed
    is_usable = (marginal * math.sqrt(analysis.sample.rows) > SIGNIFICANT) & (allowed | allowed.T)
    tree = scipy.sparse.csgraph.minimum_spanning_tree(np.where(is_usable, 2 - marginal, 0)).toarray() > 0
    return shares_of_graph(analysis, (tree | tree.T) & allowed)


def _strong_edges(analysis: Analysis) -> np.ndarray:
    """The order search, with a penalty per edge so high that slight misspecification adds no edge."""
    sample = analysis.sample
    score = sample.score(penalty=1.0, sparsity=0.0)
    score = score._replace(edge_cost=-sample.rows / 2 * math.log(1 - _STRONG**2))
    dag = best_dag(sample, score, first_order(sample), 0.5).dag
    return shares_of_graph(analysis, cpdag(dag) * sample.constraints.allowed)


def _partial_correlations(analysis: Analysis) -> np.ndarray:
    """Votes for an edge where two columns are associated given all others. Its share is a half at `SIGNIFICANT`."""
    a, b = analysis.ends.T
    z = analysis.associations.partial[a, b] * math.sqrt(analysis.sample.rows)
    allowed = analysis.sample.constraints.allowed
    ways = np.column_stack([allowed[a, b], allowed[b, a]])
    presence = logistic(2 * (z - SIGNIFICANT))
    return without_hidden_causes(ways * (presence / np.maximum(ways.sum(axis=1), 1))[:, None])


def _fci(analysis: Analysis) -> np.ndarray:
    return without_hidden_causes(directed(as_shares(analysis.fci_votes)))


def _mixed_graphs(analysis: Analysis) -> np.ndarray:
    scaling = analysis.view.scale
    rng = Stream.MIXED_GRAPHS.generator(analysis.seed, scaling)
    return mixed_shares(analysis.sample, analysis.places, analysis.anchor, scaling is not Scaling.RANKS, rng)


# A new entry is stored with each run at once, and counts in the vote after the model's next training.
TABLE_VOTERS = {
    ANCHOR: TableVoter(lambda analysis: without_hidden_causes(analysis.anchor), CountsIn.EVERY_VIEW),
    "tree": TableVoter(_tree),
    "strong edges": TableVoter(_strong_edges),
    "partial correlations": TableVoter(_partial_correlations),
    "FCI on all rows": TableVoter(_fci),
    MIXED_GRAPHS: TableVoter(_mixed_graphs, CountsIn.THE_GIVEN_VIEW, sees_hidden_causes=True),
}


def table_votes(analysis: Analysis) -> Named:
    """Proposed pairs x 4 x voters."""
    return Named.of({name: voter.vote(analysis) for name, voter in TABLE_VOTERS.items()})
