"""The anchor: what the table itself says about the edges that the experts proposed.

Agreement is not competence, since like-minded experts err together. So their graphs are scored on
the table, and the best are recombined by walks over causal orders under the same score.
"""

from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..experts.orders import best_dag
from ..graphs.orientation import extension, topological_order, without_cycles
from ..knowledge.constraints import Constraints
from ..samples.candidates import WIDE
from ..samples.sample import Sample
from ..streams import Stream
from ..tables.table import Table
from ..votes.votes import Anchor, Votes
from .neutral_score import NeutralScore
from .order_walk import Families, Family, OrderWalk

SCORED_ROWS = 10_000
_SCORED_GRAPHS = 5  # of each expert
_LEADERS, _WALKS, _LINEAR_EFFORT = 2, 3, 5
# The walk sees only pairs with this much support, and on a hairball only the best supported, to bound its cost.
_LEAST_SUPPORT, _PAIRS_PER_VARIABLE = 0.12, 6
_HEATS = (0.1, 4, 2, 1, 0.5, 0.1)  # multiples of the temperature while a walk settles
_SWEEPS, _FEWEST_SWEEPS = 24, 2
# Per variable. Only a hairball costs this much, and walking it further would not make it right.
_SETTLING_WORK, _ALL_WORK = 1200, 1800
# With more holes than this, the anchor is averaged over several completions of the table.
_FEW_HOLES, _COMPLETIONS = 0.02, 3


def _density(votes: Votes) -> float:
    size = len(votes.variables)
    return float((np.median(votes.edge_shares.sum(axis=(1, 2))) + 1) / (size * (size - 1) / 2 + 2))


def neutral_score(table: Table, votes: Votes, seed: int) -> NeutralScore:
    return NeutralScore(Sample.in_order(table, SCORED_ROWS, Stream.ANCHOR.generator(seed)), _density(votes))


def _proposed(votes: Votes) -> np.ndarray:
    adjacency = votes.edge_shares + votes.edge_shares.transpose(0, 2, 1)
    support = adjacency.max(axis=0) + adjacency.mean(axis=0)
    ranked, budget = np.sort(support, axis=None)[::-1], 2 * max(150, _PAIRS_PER_VARIABLE * len(support))
    return support >= max(_LEAST_SUPPORT, ranked[min(budget, len(ranked) - 1)])


def _settled(walk: OrderWalk, score: NeutralScore) -> OrderWalk:
    """The best state met while the walk is heated and cooled."""
    best = copy(walk)
    for heat in _HEATS:
        if score.work > _SETTLING_WORK * len(walk.order):
            break
        walk.sweep(heat * _temperature(score.rows, 1.0))
        best = copy(walk) if walk.value > best.value else best
    return best


def _temperature(rows: int, roughness: float) -> float:
    """Where the score only approximates the mechanisms, its errors grow with the root of the rows."""
    return 1.5 * max(1.0, rows / 400) ** (0.1 + 0.4 * roughness)


class Search(NamedTuple):
    anchor: Anchor
    score: NeutralScore
    parents: list[Family]  # of the best graph that it met


def search(sample: Sample, votes: Votes, rng: np.random.Generator) -> Search:
    """On one completion of the table."""
    constraints = sample.constraints
    score = NeutralScore(sample, _density(votes))
    dags = [[extension(graph) for graph in votes.graphs_of(e, _SCORED_GRAPHS)] for e in range(len(votes.experts))]
    values = [[score.of_graph(dag) for dag in own] for own in dags]
    medians = np.array([np.median(own) for own in values])
    leaders = np.argsort(-medians, kind="stable")[:_LEADERS]
    starts = [dags[e][int(np.argmax(values[e]))] for e in leaders]
    starts += [without_cycles(shares * (shares + shares.T > 0.5))[0] for shares in votes.edge_shares[leaders]]
    # On dense linear tables the walk cannot leave a poor order; the compiled search, with restarts, can.
    order = np.array(topological_order(starts[0]))
    starts.append(best_dag(sample, sample.score(penalty=1.0, sparsity=0.0), order, _LINEAR_EFFORT)[0])
    starts = sorted(starts, key=score.of_graph, reverse=True)[: _WALKS if sample.size <= WIDE else 1]

    families, walks = Families(score, _proposed(votes), constraints), []
    for dag in starts:
        order = constraints.conforming_order(np.array(topological_order(dag)))
        walks.append(_settled(OrderWalk(families, order.tolist(), dag, rng), score))
        if score.work > _SETTLING_WORK * sample.size:
            break
    best, edges, sweeps = max(walks, key=lambda walk: walk.value), np.zeros(starts[0].shape), 0
    temperature = _temperature(score.rows, score.roughness(best.parents))
    walk = copy(best)
    while sweeps < (_SWEEPS if score.work < _ALL_WORK * sample.size else _FEWEST_SWEEPS):
        walk.sweep(temperature)
        edges, sweeps = edges + walk.edge_probabilities(temperature), sweeps + 1
        best = copy(walk) if walk.value > best.value else best
    return Search(Anchor(edges / sweeps, medians / score.rows), score, best.parents)


def find_anchor(table: Table, votes: Votes, constraints: Constraints, seed: int) -> Anchor:
    rng = Stream.ANCHOR.generator(seed)
    completions = _COMPLETIONS if np.isnan(table.values).mean() > _FEW_HOLES else 1
    samples = (replace(Sample.in_order(table, SCORED_ROWS, rng), constraints=constraints) for _ in range(completions))
    found = [search(sample, votes, rng).anchor for sample in samples]
    return Anchor(np.mean([one.edges for one in found], axis=0), np.mean([one.scores for one in found], axis=0))
