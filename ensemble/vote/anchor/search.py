"""The anchor: the probabilities of the proposed edges, estimated from the table itself.

Agreement is not competence, since experts with the same assumptions make the same errors. So their graphs are scored on
the table, and the best are recombined by walks over causal orders under the same score.
"""

import math
from copy import copy
from typing import NamedTuple

import numpy as np

from ...data.samples.candidates import WIDE
from ...data.samples.sample import Sample
from ...data.tables.table import Table
from ...experts.orders import best_dag
from ...graphs.orientation import extension, topological_order, without_cycles
from ...streams import Stream
from ..states import pair_ends
from ..votes import Anchor, Votes
from .association import Associations
from .neutral_score import NeutralScore
from .order_walk import Families, Family, OrderWalk

SCORED_ROWS = 10_000
_SCORED_GRAPHS = 5  # of each expert
_LEADERS = 2
_WALKS = 3
_LINEAR_EFFORT = 5
# The walk sees only pairs with this much support, and on a dense graph only the best supported, to bound its cost.
_LEAST_SUPPORT = 0.12
_PAIRS_PER_VARIABLE = 6
_ANNEALING_SCHEDULE = (0.1, 4, 2, 1, 0.5, 0.1)  # multiples of the temperature while a walk is annealed
_SWEEPS = 24
_FEWEST_SWEEPS = 2
# Per variable that moves. Only a very dense graph costs this much, and walking it further would not make it right.
_ANNEALING_WORK = 1200
_ALL_WORK = 1800
# One hidden factor joins all pairs, which on this many variables makes a walk slow.
_MANY_VARIABLES = 20
_LITTLE_LEFT = 0.1  # of all associations, beyond that factor
_CLEAR_Z = 4


def _density(votes: Votes) -> float:
    size = len(votes.variables)
    edges = np.median(votes.edge_shares.sum(axis=(1, 2)))
    pairs = size * (size - 1) / 2
    return float((edges + 1) / (pairs + 2))


def neutral_score(table: Table, votes: Votes, seed: int) -> NeutralScore:
    return NeutralScore(Sample.in_order(table, SCORED_ROWS, Stream.ANCHOR.generator(seed)), _density(votes))


def _proposed(votes: Votes) -> np.ndarray:
    adjacency = votes.edge_shares + votes.edge_shares.transpose(0, 2, 1)
    support = adjacency.max(axis=0) + adjacency.mean(axis=0)
    ranked = np.sort(support, axis=None)[::-1]
    budget = 2 * max(150, _PAIRS_PER_VARIABLE * len(support))
    return support >= max(_LEAST_SUPPORT, ranked[min(budget, len(ranked) - 1)])


def worth_moving(associations: Associations, rows: int) -> np.ndarray:
    """Usually all variables. Those that only a hidden factor joins are left out, since no order of them is right."""
    size = len(associations.marginal)
    if size < _MANY_VARIABLES or associations.left_beyond_factor >= min(_LITTLE_LEFT, associations.left_given_hub):
        return np.arange(size)
    return np.flatnonzero(associations.beyond_factor.max(axis=1) * math.sqrt(rows) > _CLEAR_Z)


def _annealed(walk: OrderWalk, score: NeutralScore) -> OrderWalk:
    """The best state met while the walk is heated and cooled."""
    best = copy(walk)
    for heat in _ANNEALING_SCHEDULE:
        if score.work > _ANNEALING_WORK * len(walk.moving):
            break
        walk.sweep(heat * _temperature(score.rows, 1.0))
        best = copy(walk) if walk.value > best.value else best
    return best


def _temperature(rows: int, nonlinearity: float) -> float:
    """Where the score only approximates the mechanisms, its errors grow with the root of the rows."""
    return 1.5 * max(1.0, rows / 400) ** (0.1 + 0.4 * nonlinearity)


class Search(NamedTuple):
    anchor: Anchor
    score: NeutralScore
    parents: list[Family]  # of the best graph that it met


def search(sample: Sample, votes: Votes, rng: np.random.Generator, screened: list[int], moving: np.ndarray) -> Search:
    """Find the anchor on one imputed table.

    `screened` indexes further pairs, which no expert proposed. The walks move only the `moving` variables.
    """
    constraints = sample.constraints
    score = NeutralScore(sample, _density(votes))
    experts = range(len(votes.experts))
    dags = [[extension(graph) for graph in votes.graphs_of(expert, _SCORED_GRAPHS)] for expert in experts]
    values = [[score.of_graph(dag) for dag in expert_dags] for expert_dags in dags]
    medians = np.array([np.median(expert_values) for expert_values in values])
    leaders = np.argsort(-medians, kind="stable")[:_LEADERS]
    starts = [dags[expert][int(np.argmax(values[expert]))] for expert in leaders]
    starts += [without_cycles(shares * (shares + shares.T > 0.5))[0] for shares in votes.edge_shares[leaders]]
    # On dense linear tables the walk cannot leave a poor order; the compiled search, with restarts, can.
    order = np.array(topological_order(starts[0]))
    starts.append(best_dag(sample, sample.score(penalty=1.0, sparsity=0.0), order, _LINEAR_EFFORT).dag)
    starts = sorted(starts, key=score.of_graph, reverse=True)[: _WALKS if sample.size <= WIDE else 1]

    is_walked = _proposed(votes)
    a, b = pair_ends(screened, sample.size).T
    is_walked[a, b] = is_walked[b, a] = True
    families = Families(score, is_walked, constraints)
    walks = []
    for dag in starts:
        order = constraints.conforming_order(np.array(topological_order(dag)))
        walks.append(_annealed(OrderWalk(families, order.tolist(), dag, rng, moving), score))
        if score.work > _ANNEALING_WORK * len(walks[0].moving):
            break
    best = max(walks, key=lambda walk: walk.value)
    edges = np.zeros(starts[0].shape)
    sweeps = 0
    temperature = _temperature(score.rows, score.nonlinearity(best.parents))
    walk = copy(best)
    while sweeps < (_SWEEPS if score.work < _ALL_WORK * len(walk.moving) else _FEWEST_SWEEPS):
        walk.sweep(temperature)
        edges = edges + walk.edge_probabilities(temperature)
        sweeps += 1
        best = copy(walk) if walk.value > best.value else best
    return Search(Anchor(edges / sweeps, medians / score.rows), score, best.parents)
