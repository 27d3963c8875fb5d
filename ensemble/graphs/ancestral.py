"""Partial ancestral graphs, by Zhang's (2008) rules R0 to R4 and R8 to R10. R5 to R7 apply only to selection bias."""

from collections.abc import Callable, Collection, Iterator
from itertools import combinations, permutations

import numpy as np

from .endpoints import ARROW, CIRCLE, TAIL

Separator = Callable[[int, int], Collection[int]]  # a set that separates two variables without an edge


class Pag:
    """`at[a][b]` is the mark at a of the edge between a and b. Only circles are ever changed."""

    def __init__(self, adjacent: np.ndarray, separator: Separator) -> None:
        self.at = [dict.fromkeys(np.flatnonzero(row).tolist(), CIRCLE) for row in adjacent]
        self._separator = separator
        for b, marks in enumerate(self.at):
            for a, c in combinations(marks, 2):
                if c not in self.at[a] and b not in separator(a, c):
                    marks[a] = marks[c] = ARROW

    def marks(self) -> np.ndarray:
        matrix = np.zeros((len(self.at),) * 2, np.int8)
        for a, marks in enumerate(self.at):
            matrix[a, list(marks)] = list(marks.values())
        return matrix

    def possible_separators(self, start: int) -> set[int]:
        """Possible-D-Sep (Spirtes et al. 2000): all that is reached through colliders and triangles."""
        steps = [(start, b) for b in self.at[start]]
        seen = set(steps)
        for a, b in steps:
            for c in self.at[b]:
                is_open = self.at[b][a] == self.at[b][c] == ARROW or c in self.at[a]
                if is_open and c not in (a, start) and (b, c) not in seen:
                    seen.add((b, c))
                    steps.append((b, c))
        return {b for _, b in seen}

    def _causes(self, a: int, b: int) -> bool:
        return self.at[a].get(b) == TAIL and self.at[b][a] == ARROW

    def _may_cause(self, a: int, b: int) -> bool:
        return self.at[a][b] != ARROW and self.at[b][a] != TAIL

    def _discriminated(self, b: int, c: int) -> Iterator[tuple[int, int]]:
        """For each path that discriminates b, its far end, and its step before b."""
        for a in self.at[b]:
            if self.at[a][b] == ARROW and self._causes(a, c):
                colliders = [a]
                for last in colliders:
                    for far in (v for v, mark in self.at[last].items() if mark == ARROW and v not in (b, c)):
                        if far not in self.at[c]:
                            yield far, a
                        elif far not in colliders and self.at[far][last] == ARROW and self._causes(far, c):
                            colliders.append(far)

    def _uncovered_reach(self, a: int, first: int) -> set[int]:
        """The ends of uncovered, potentially directed paths that begin with a and `first`."""
        paths: list[tuple[int, ...]] = [(a, first)]
        seen = {(a, first)}
        for path in paths:
            before, last = path[-2:]
            for step in self.at[last]:
                is_new = step not in path and (last, step) not in seen
                if is_new and step not in self.at[before] and self._may_cause(last, step):
                    seen.add((last, step))
                    paths.append((*path, step))
        return {last for _, last in seen}

    def _by_neighbours(self, b: int, c: int) -> int:
        """The mark at b, on its edge with c, by R1 to R4."""
        at = self.at
        heads = [a for a, mark in at[b].items() if mark == ARROW]
        if any(a not in at[c] for a in heads):
            return TAIL
        if any(self._causes(c, a) or (self._causes(a, b) and at[a][c] == ARROW) for a in heads):
            return ARROW
        circled = [a for a in heads if at[c][a] == CIRCLE]
        if any(e not in at[a] for a, e in combinations(circled, 2)):
            return ARROW
        for far, a in self._discriminated(b, c):
            if b in self._separator(far, c):
                return TAIL
            for end, other in ((b, a), (c, b)):
                if at[end][other] == CIRCLE:
                    at[end][other] = ARROW
            return ARROW
        return CIRCLE

    def _by_paths(self, a: int, c: int) -> int:
        """The mark at a, on a o-> c, by R8 to R10."""
        at = self.at
        if at[c][a] != ARROW:
            return CIRCLE
        parents = {b for b in at[c] if self._causes(b, c)}
        if any(self._causes(a, b) for b in parents):
            return TAIL
        reach = {b: self._uncovered_reach(a, b) for b in at[a] if b != c and self._may_cause(a, b)}
        if any(c in ends and b not in at[c] for b, ends in reach.items()):
            return TAIL
        for b, e in permutations([b for b, ends in reach.items() if ends & parents], 2):
            if e not in at[b] and len((reach[b] | reach[e]) & parents) > 1:
                return TAIL
        return CIRCLE

    def _apply(self, rule: Callable[[int, int], int]) -> bool:
        has_changed = False
        for a, marks in enumerate(self.at):
            for b in marks:
                if marks[b] != CIRCLE:
                    continue
                mark = rule(a, b)
                if mark == CIRCLE:
                    continue
                # Without selection bias a tail faces an arrow; tests that conflict must not make two tails.
                marks[b] = ARROW if self.at[b][a] == TAIL else mark
                has_changed = True
                if marks[b] == TAIL:
                    self.at[b][a] = ARROW
        return has_changed

    def propagate(self) -> None:
        while self._apply(self._by_neighbours) or self._apply(self._by_paths):
            pass
