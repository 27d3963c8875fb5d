"""The training targets for one table's pairs, from a truth that is fully or partly known."""

from typing import NamedTuple

import numpy as np

from ..data.samples.views import GIVEN
from ..vote.anchor.pair_statistics import ALLOWED
from ..vote.anchor.table_voters import MIXED_GRAPHS
from ..vote.states import HIDDEN, NONE, STATES, TINY, directed, pair_states
from .problem import as_matrix
from .recipes import Fitting
from .voting import VotedTable

_MOST_HIDDEN = 0.4  # a hidden cause's share of a link, where it has left no evidence of its own
_NEAR_TIE = 0.25  # the least share of the rarer direction


class Targets(NamedTuple):
    states: np.ndarray  # proposed pairs x states: weights, which are all 0 where the state is not known
    order: np.ndarray  # proposed pairs: 1 where only a -> b is possible, -1 for b -> a; of a partial truth alone
    is_allowed: np.ndarray  # proposed pairs x 2
    is_confounded: np.ndarray  # proposed pairs: the probability of a hidden cause, if there is no edge
    missed_edges: int  # among the pairs that nobody proposed
    gaps: np.ndarray  # the rest of those x 3: their two variables, and whether they share a hidden cause


def _looks_like_an_edge(table: VotedTable) -> np.ndarray:
    """Of each proposed pair: whether a hidden cause there would have no evidence of its own.

    If nothing else points at one of its ends, no test of independence tells it from an edge. Only non-Gaussian
    residuals can, which the mixed-graphs voter uses. Without either, a model would rely on the strengths that our
    simulator happens to give hidden causes, which is no reason to drop an edge.
    """
    given = table.evidence[GIVEN]
    a, b = given.ends.T
    arrowheads = table.true_edges.sum(axis=0) + table.confounded.sum(axis=0)
    has_a_free_end = np.minimum(arrowheads[a], arrowheads[b]) <= 1
    return has_a_free_end & (given.table_voters[MIXED_GRAPHS][:, HIDDEN] < 0.5) & (given.anchor.sum(axis=1) > 0.5)


def _preferring_edges(states: np.ndarray) -> np.ndarray:
    """Pairs x 4, with a hidden cause last. What it has beyond `_MOST_HIDDEN` goes to the two directions."""
    link = directed(states).sum(axis=1) + states[:, HIDDEN]
    excess = np.maximum(states[:, HIDDEN] - _MOST_HIDDEN * link, 0)
    return states + np.outer(excess, [0.5, 0.5, -1, -1])


def _with_ties_broken(table: VotedTable, states: np.ndarray, experts_say: float) -> np.ndarray:
    """Where the anchor is tied on a direction, move the target towards the experts' vote, which is of whole graphs.

    Pair by pair, a model cannot keep to one member of an equivalence class, and would break such ties at random.
    """
    given = table.evidence[GIVEN]
    is_tied = (given.anchor >= _NEAR_TIE * given.anchor.sum(axis=1, keepdims=True)).all(axis=1, keepdims=True)
    opinion = directed(table.votes.shares[:, given.places].mean(axis=0)) + TINY
    by_experts = directed(states).sum(axis=1, keepdims=True) * opinion / opinion.sum(axis=1, keepdims=True)
    mixed = directed(states) + is_tied * experts_say * (by_experts - directed(states))
    return np.column_stack([mixed, states[:, NONE:]])


def _of_whole_truth(table: VotedTable, fitting: Fitting) -> Targets:
    given = table.evidence[GIVEN]
    a, b = np.triu_indices(given.size, 1)
    states = pair_states(table.true_edges)
    is_confounded = table.confounded[a, b] > 0
    unproposed = np.delete(np.arange(len(states)), given.places)
    gaps = unproposed[states[unproposed, NONE] > 0]
    of_proposed = np.column_stack([states, is_confounded])[given.places]
    of_proposed = _with_ties_broken(table, of_proposed, fitting.experts_say_on_ties)
    is_linked = (is_confounded | (states[:, NONE] == 0))[given.places]
    lacks_evidence = is_linked & _looks_like_an_edge(table)
    of_proposed[lacks_evidence] = _preferring_edges(of_proposed[lacks_evidence])
    return Targets(
        states=of_proposed[:, :STATES],
        order=np.zeros(len(given.places)),
        is_allowed=given.pairs[ALLOWED] > 0,
        is_confounded=of_proposed[:, HIDDEN] / np.maximum(of_proposed[:, NONE], TINY),
        missed_edges=len(unproposed) - len(gaps),
        gaps=np.column_stack([a, b, is_confounded])[gaps],
    )


def _of_partial_truth(table: VotedTable, link_weight: float) -> Targets:
    """A plain link may be indirect, so it is taken for an edge only where most fits of the experts have one."""
    given, variables = table.evidence[GIVEN], table.votes.variables
    a, b = given.ends.T
    before = table.truth.comes_before(variables).astype(float)
    links = as_matrix(table.truth.links, variables)
    is_direct = table.votes.shares[:, given.places, NONE].mean(axis=0) < 0.5
    states = np.zeros((len(a), STATES))
    states[:, :NONE] = np.column_stack([links[a, b], links[b, a]]) * is_direct[:, None] * link_weight
    return Targets(
        states=states,
        order=before[a, b] - before[b, a],
        is_allowed=given.pairs[ALLOWED] > 0,
        is_confounded=np.zeros(len(a), bool),
        missed_edges=0,
        gaps=np.zeros((0, 3), int),
    )


def targets_of(table: VotedTable, fitting: Fitting) -> Targets:
    if table.truth.is_partial:
        return _of_partial_truth(table, fitting.link_weight)
    return _of_whole_truth(table, fitting)
