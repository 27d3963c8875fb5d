"""The one graph type."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError, require_known

if TYPE_CHECKING:
    import networkx as nx

MAX_NODES = 20_000
MAX_PAIRS = 1_000_000  # that the groups of a file may stand for: enough for all pairs of 1,000 columns


@dataclass(frozen=True, eq=False)
class Graph:
    """Named variables and an adjacency matrix: `[i, j] = 1` means i -> j. An undirected edge sets `[j, i]` too.

    `confounded` names the pairs that share a hidden cause (an unmeasured confounder), or in a PAG those that may.
    Comparing two graphs ignores it.
    """

    variables: tuple[str, ...]
    matrix: np.ndarray
    confounded: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        variables = tuple(str(name) for name in self.variables)
        matrix = np.array(np.asarray(self.matrix) != 0, np.int8, order="C")
        if len(set(variables)) != len(variables):
            raise InputError("a graph's variable names must differ")
        if matrix.shape != (len(variables),) * 2:
            raise InputError(f"a graph of {len(variables)} variables cannot have shape {matrix.shape}")
        if matrix.diagonal().any():
            raise InputError(f"{variables[int(matrix.diagonal().argmax())]!r} has an edge to itself")
        matrix.flags.writeable = False
        object.__setattr__(self, "variables", variables)
        object.__setattr__(self, "matrix", matrix)
        pairs = ((min(pair), max(pair)) for pair in self.confounded)
        object.__setattr__(self, "confounded", tuple(dict.fromkeys(pairs)))

    @classmethod
    def from_edges(cls, edges: Iterable[tuple[str, str]], variables: Iterable[str] = ()) -> Graph:
        """A graph over `variables` and any other name that an edge mentions."""
        pairs = [(str(source), str(target)) for source, target in edges]
        names = tuple(dict.fromkeys([*map(str, variables), *(name for pair in pairs for name in pair)]))
        if len(names) > MAX_NODES:
            raise InputError(f"the graph has {len(names):,} nodes; the limit is {MAX_NODES:,}")
        place = {name: i for i, name in enumerate(names)}
        matrix = np.zeros((len(names),) * 2, np.int8)
        for source, target in pairs:
            matrix[place[source], place[target]] = 1
        return cls(names, matrix)

    @property
    def edges(self) -> list[tuple[str, str]]:
        """Every (source, target). An undirected edge appears in both directions."""
        return [(self.variables[i], self.variables[j]) for i, j in np.argwhere(self.matrix).tolist()]

    def over(self, variables: Sequence[str]) -> Graph:
        """The same edges over other variables, which must include every endpoint."""
        require_known("variable", (name for pair in (*self.edges, *self.confounded) for name in pair), variables)
        return self.among(variables)

    def among(self, variables: Sequence[str]) -> Graph:
        """The graph over `variables`, without the edges that have an endpoint outside them."""
        known = set(map(str, variables))
        graph = Graph.from_edges(filter(known.issuperset, self.edges), variables)
        return replace(graph, confounded=tuple(filter(known.issuperset, self.confounded)))

    def to_networkx(self) -> nx.DiGraph:
        import networkx as nx

        graph: nx.DiGraph = nx.DiGraph()
        graph.add_nodes_from(self.variables)
        graph.add_edges_from(self.edges)
        return graph

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Graph):
            return NotImplemented
        return set(self.variables) == set(other.variables) and set(self.edges) == set(other.edges)

    def __hash__(self) -> int:
        return hash((frozenset(self.variables), frozenset(self.edges)))
