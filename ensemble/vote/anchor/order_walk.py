"""A random walk over causal orders, limited to the edges that experts proposed."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...data.knowledge.constraints import Constraints
from ...stats.kernels.compiling import TIE
from .neutral_score import NeutralScore

Family = frozenset[int]

_MAX_LOSS = 0.1  # nats per row; a move that has lost this much goes no further
_MOST_WORK = 3000  # per variable that moves. Among categories of many levels, even one sweep can cost more


class Families:
    """The best parents found for each variable among each set of earlier neighbours."""

    def __init__(self, score: NeutralScore, proposed: np.ndarray, constraints: Constraints) -> None:
        usable = (proposed & constraints.allowed) | constraints.required
        self.score = score
        self.neighbours = [np.flatnonzero(row).tolist() for row in usable | usable.T]
        self.required = [frozenset(np.flatnonzero(column).tolist()) for column in constraints.required.T]
        self._usable = [frozenset(np.flatnonzero(column).tolist()) for column in usable.T]
        self._best: dict[tuple[int, Family], Family] = {}

    def options(self, child: int, earlier: Family) -> list[int]:
        return sorted((earlier & self._usable[child]) - self.required[child])

    def best(self, child: int, earlier: Family, start: Family) -> Family:
        earlier &= self._usable[child]
        parents = (start & earlier) | self.required[child]
        known = self._best.get((child, earlier))
        if known is not None and self.score(child, known) >= self.score(child, parents) - TIE:
            return known
        # Gains are not differences of one score, so the search could cycle without `seen`.
        options = self.options(child, earlier)
        seen = set()
        while options and parents not in seen:
            seen.add(parents)
            gains = [self.score.gain(child, parents, other) * (-1 if other in parents else 1) for other in options]
            if max(gains) > TIE:
                parents ^= {options[gains.index(max(gains))]}
        self._best[child, earlier] = parents
        return parents

    def after_passing(self, child: int, other: int, earlier: Family, parents: Family) -> Family:
        """The parents once `other` has joined or left `earlier`. Mostly one check shows that they stay."""
        if other in earlier:
            usable = other in self._usable[child]
            changes = usable and self.score.gain(child, parents, other) > TIE
        else:
            changes = other in parents
        return self.best(child, earlier, parents) if changes else parents


class Move(NamedTuple):
    gain: float
    families: dict[int, Family]  # those that change
    places: range  # between two neighbours, where every place gives the same graph


def _draw(log_weights: np.ndarray, rng: np.random.Generator) -> int:
    """Draw an index in proportion to its weight, by the Gumbel-max trick (Gumbel 1954), which cannot overflow."""
    return int(np.argmax(log_weights + rng.gumbel(size=len(log_weights))))


class OrderWalk:
    def __init__(
        self, families: Families, order: Sequence[int], dag: np.ndarray, rng: np.random.Generator, moving: np.ndarray
    ) -> None:
        self._families = families
        self._rng = rng
        self.moving = moving
        self.order = list(order)
        self._place = np.argsort(order).tolist()
        self.parents = [
            families.best(child, self._earlier(child), frozenset(np.flatnonzero(column).tolist()))
            for child, column in enumerate(dag.T)
        ]

    @property
    def value(self) -> float:
        return sum(self._families.score(child, parents) for child, parents in enumerate(self.parents))

    def _earlier(self, node: int) -> Family:
        place = self._place
        return frozenset([other for other in self._families.neighbours[node] if place[other] < place[node]])

    def sweep(self, temperature: float) -> None:
        # So that a shallow copy is a snapshot.
        self.order = self.order.copy()
        self._place = self._place.copy()
        self.parents = self.parents.copy()
        for node in self._rng.permutation(self.moving).tolist():
            if self._families.score.work > _MOST_WORK * len(self.moving):
                return
            self._move(node, temperature)

    def _moves(self, node: int, step: int, temperature: float) -> tuple[list[Move], int]:
        """The moves past 1, 2, ... neighbours in the direction of `step`, and the place of the first (or the end)."""
        families = self._families
        score = self._families.score
        taken = sorted(self._place[other] for other in families.neighbours[node])[::step]
        ahead = [place for place in taken if (place - self._place[node]) * step > 0]
        end = len(self.order) if step > 0 else -1
        places = [*ahead, end]
        earlier = self._earlier(node)
        changed = {node: self.parents[node]}
        gain = 0.0
        moves = []
        for place, following in pairwise(places):
            other = self.order[place]
            if other in families.required[node] or node in families.required[other]:
                break
            earlier ^= {other}
            node_parents = families.after_passing(node, other, earlier, changed[node])
            other_parents = families.after_passing(other, node, self._earlier(other) ^ {node}, self.parents[other])
            gain += score(node, node_parents) - score(node, changed[node])
            gain += score(other, other_parents) - score(other, self.parents[other])
            changed = {**changed, node: node_parents, other: other_parents}
            moves.append(Move(gain, changed, range(place, following, step)))
            if gain < -_MAX_LOSS * score.rows - 10 * temperature:
                break
        return moves, places[0]

    def _move(self, node: int, temperature: float) -> None:
        """Draw a new place for `node` among its neighbours, in proportion to exp(score / temperature)."""
        backward, previous = self._moves(node, -1, temperature)
        forward, following = self._moves(node, 1, temperature)
        moves = [Move(0.0, {}, range(previous + 1, following)), *backward, *forward]
        gains = np.array([move.gain for move in moves])
        move = moves[_draw(gains / temperature, self._rng)]
        for child, parents in move.families.items():
            self.parents[child] = parents
        place = move.places[self._rng.integers(len(move.places))]
        origin = self._place[node]
        self.order.insert(place, self.order.pop(origin))
        for shifted in range(min(origin, place), max(origin, place) + 1):
            self._place[self.order[shifted]] = shifted

    def edge_probabilities(self, temperature: float) -> np.ndarray:
        """The probability of each edge, given this order and the rest of its family."""
        families = self._families
        edges = np.zeros((len(self.order),) * 2)
        for child in range(len(self.order)):
            earlier = self._earlier(child)
            parents = self.parents[child] = families.best(child, earlier, self.parents[child])
            edges[list(families.required[child]), child] = 1.0
            for other in families.options(child, earlier):
                gain = families.score.gain(child, parents, other)
                # The logistic function of gain / temperature, in a form that cannot overflow.
                edges[other, child] = (1 + math.tanh(gain / temperature / 2)) / 2
        return edges
