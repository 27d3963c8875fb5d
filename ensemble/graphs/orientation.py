"""Directing edges: cycle checks, Meek's rules and consistent extensions."""

from collections.abc import Iterable

import numpy as np


def topological_order(matrix: np.ndarray, preference: Iterable[int] | None = None) -> list[int]:
    """Causes before effects, otherwise as in `preference`. Variables on or after a cycle are left out."""
    waiting = list(range(len(matrix)) if preference is None else preference)
    parents = np.count_nonzero(matrix, axis=0)
    order = []
    while (ready := next((node for node in waiting if not parents[node]), None)) is not None:
        waiting.remove(ready)
        order.append(ready)
        parents -= matrix[ready] != 0
    return order


def is_acyclic(matrix: np.ndarray) -> bool:
    return len(topological_order(matrix)) == len(matrix)


def extension(matrix: np.ndarray) -> np.ndarray:
    """A DAG with the same adjacencies that, where possible, keeps all arrows and adds no collider."""
    from ..stats.kernels.equivalence import extension_order
    from ..stats.kernels.near import near_in

    order = extension_order(np.array(matrix, np.int8, order="C"), near_in(matrix))[0]
    rank = np.argsort(order)
    adjacent = (matrix != 0) | (matrix.T != 0)
    return (adjacent & (rank[:, None] < rank[None, :])).astype(np.int8)


def cpdag(matrix: np.ndarray) -> np.ndarray:
    from ..stats.kernels.equivalence import complete
    from ..stats.kernels.near import near_in

    result = np.zeros(matrix.shape, np.int8)
    complete(np.array(matrix, np.int8, order="C"), near_in(matrix), result)
    return result


class PartialDag:
    """A skeleton that is directed step by step and never holds a cycle."""

    def __init__(self, adjacent: np.ndarray, unsure: Iterable[tuple[int, int, int]] = ()) -> None:
        """`unsure` lists triples x - y - z that must not be taken for non-colliders."""
        self.adjacent = [set(np.flatnonzero(row).tolist()) for row in (adjacent != 0) | (adjacent.T != 0)]
        self.undirected = [set(row) for row in self.adjacent]
        self.parents: list[set[int]] = [set() for _ in self.adjacent]
        self.children: list[set[int]] = [set() for _ in self.adjacent]
        # A rule can newly apply only at a variable near an arrow that came after its last check.
        self._arrows = 0
        self._touched = [0] * len(self.adjacent)
        self._checked = [0] * len(self.adjacent)
        self._unsure = {triple for x, y, z in unsure for triple in ((x, y, z), (z, y, x))}

    def reaches(self, source: int, target: int) -> bool:
        seen = {source}
        stack = [source]
        while stack:
            fresh = self.children[stack.pop()] - seen
            if target in fresh:
                return True
            seen |= fresh
            stack.extend(fresh)
        return False

    def can_direct(self, a: int, b: int) -> bool:
        return a in self.parents[b] or (a in self.undirected[b] and not self.reaches(b, a))

    def direct(self, a: int, b: int) -> bool:
        """Make a -> b, unless that reverses an arrow or closes a cycle."""
        if not self.can_direct(a, b):
            return False
        self.undirected[a].discard(b)
        self.undirected[b].discard(a)
        self.children[a].add(b)
        self.parents[b].add(a)
        self._arrows += 1
        for node in (a, b, *self.children[b]):
            self._touched[node] = self._arrows
        return True

    def _passes_through(self, x: int, y: int, z: int) -> bool:
        return x != z and z not in self.adjacent[x] and (x, y, z) not in self._unsure

    def _is_implied(self, a: int, b: int) -> bool:
        if any(self._passes_through(c, a, b) for c in self.parents[a]) or self.children[a] & self.parents[b]:
            return True
        both = self.undirected[a] & self.parents[b]
        if any(self._passes_through(c, a, d) for c in both for d in both - self.adjacent[c]):
            return True
        beside = self.adjacent[a] & self.parents[b]
        return any(self._passes_through(c, a, b) and self.children[c] & beside for c in self.undirected[a])

    def propagate(self) -> None:
        """Apply Meek's four rules until nothing changes."""
        changed = True
        while changed:
            changed = False
            for a, neighbours in enumerate(self.undirected):
                checked = self._checked[a]
                self._checked[a] = self._arrows
                for b in sorted(neighbours):
                    if self._touched[a] > checked or self._touched[b] > checked:
                        changed |= self._is_implied(a, b) and self.direct(a, b)

    def matrix(self) -> np.ndarray:
        matrix = np.zeros((len(self.adjacent),) * 2, np.int8)
        for a, (children, neighbours) in enumerate(zip(self.children, self.undirected)):
            matrix[a, list(children | neighbours)] = 1
        return matrix


def without_cycles(weights: np.ndarray) -> tuple[np.ndarray, list[tuple[int, int]]]:
    """Keep positive entries, heaviest first, unless they close a cycle. Also returns those dropped.

    An edge is therefore dropped only when it is the lightest of a cycle that would otherwise remain.
    """
    graph = PartialDag(weights > 0)
    dropped = []
    kept = np.zeros(weights.shape, np.int8)
    for a, b in sorted(np.argwhere(weights > 0).tolist(), key=lambda edge: -weights[edge[0], edge[1]]):
        if graph.direct(a, b):
            kept[a, b] = 1
        else:
            dropped.append((a, b))
    return kept, dropped
