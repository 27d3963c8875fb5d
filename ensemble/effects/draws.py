"""Graphs sampled from the posterior, which gives each pair's marginal probabilities but no joint distribution."""

from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import networkx as nx
import numpy as np

from ..data.knowledge.constraints import Constraints
from ..runs.results.findings import Findings
from ..streams import Stream
from ..vote.decision import Decision

_DRAWS = 400
_NEGLIGIBLE = 1e-3
_OPEN = 0.05  # the least share of the rarer direction, for a direction to be drawn with its neighbours'

Pair = tuple[int, int]


class Draw(NamedTuple):
    edges: frozenset[Pair]
    confounded: frozenset[Pair]

    def state(self, pair: Pair) -> int:
        """0 for forward, 1 for backward, 2 for a hidden cause and 3 for nothing."""
        if pair in self.edges:
            return 0
        if pair[::-1] in self.edges:
            return 1
        return 2 if pair in self.confounded else 3


def asserted_pairs(constraints: Constraints) -> frozenset[Pair]:
    """The pairs for which knowledge asserts a hidden cause."""
    if constraints.hidden is None:
        return frozenset()
    return frozenset((a, b) for a, b in np.argwhere(np.triu(constraints.hidden > 0)).tolist())


def _open_directions(forward_shares: dict[Pair, float], rng: np.random.Generator) -> Iterator[Pair]:
    """Direct these pairs, each with its own probability, and with as few colliders as those allow.

    Independent draws would fill an undirected chain with colliders. So the edges that point into one variable get
    adjoining arcs of a circle, and one point on it decides a whole component (systematic sampling: Madow 1949).
    """
    graph = nx.Graph(list(forward_shares))
    done = set[Pair]()
    for members in nx.connected_components(graph):
        point = rng.random()
        free_from = {int(rng.choice(sorted(members))): 0.0}
        visits = list(free_from)
        for node in visits:
            for other in rng.permutation(sorted(graph[node])).tolist():
                pair = (min(node, other), max(node, other))
                if pair in done:
                    continue
                done.add(pair)
                inward = forward_shares[pair] if other < node else 1 - forward_shares[pair]
                start = free_from[node]
                yield (other, node) if (point - start) % 1 < inward else (node, other)
                free_from[node] = start + inward
                if other not in free_from:
                    free_from[other] = start
                    visits.append(other)


def _acyclic(edges: list[Pair], probability: np.ndarray, constraints: Constraints) -> frozenset[Pair]:
    """The least probable edge of a cycle is reversed if knowledge allows, and dropped if that does not help."""
    graph = nx.DiGraph(edges)
    turned = set[Pair]()
    while not nx.is_directed_acyclic_graph(graph):
        a, b = min(nx.find_cycle(graph), key=lambda edge: probability[edge] + constraints.required[edge])
        graph.remove_edge(a, b)
        if constraints.allowed[b, a] and (a, b) not in turned:
            graph.add_edge(b, a)
            turned.add((b, a))
    return frozenset(graph.edges)


def draw_graphs(decision: Decision, constraints: Constraints, count: int, rng: np.random.Generator) -> list[Draw]:
    probability = decision.probability
    a, b = np.nonzero(np.triu(probability + probability.T + decision.hidden) > _NEGLIGIBLE)
    pairs = list(zip(a.tolist(), b.tolist()))
    forward = probability[a, b]
    present = forward + probability[b, a]
    forward_share = forward / np.maximum(present, 1e-12)
    is_open = (present > 0.5) & (np.minimum(forward_share, 1 - forward_share) > _OPEN)
    asserted = asserted_pairs(constraints)
    draws = []
    # Each pair's draws are stratified, so that its states occur in proportion to their probabilities.
    in_order = np.tile(np.arange(count, dtype=np.int16), (len(pairs), 1))  # pairs x draws
    shuffled = rng.permuted(in_order, axis=1)
    offsets = rng.random(len(pairs))
    for strata in shuffled.T:
        # One point in [0, 1) per pair picks its state: | forward | backward | hidden cause | nothing |
        point = (strata + offsets) / count
        has_edge = point < present
        settled = np.flatnonzero(has_edge & ~is_open)
        edges = [pairs[k] if point[k] < forward[k] else pairs[k][::-1] for k in settled]
        edges += _open_directions({pairs[k]: forward_share[k] for k in np.flatnonzero(has_edge & is_open)}, rng)
        confounded = np.flatnonzero(~has_edge & (point < present + decision.hidden[a, b]))
        draws.append(Draw(_acyclic(edges, probability, constraints), asserted.union(pairs[k] for k in confounded)))
    return draws


_DRAWN = WeakKeyDictionary[Findings, list[Draw]]()  # for further questions on the same run


def draws_of(found: Findings) -> list[Draw]:
    if found not in _DRAWN:
        rng = Stream.EFFECT.generator(found.options.seed)
        _DRAWN[found] = draw_graphs(found.decision, found.constraints, _DRAWS, rng)
    return _DRAWN[found]
