"""Graphs with hidden causes: as an expert's matrix, and with latent nodes taken out."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from .endpoints import CAUSES, HIDDEN
from .graph import Graph

Pairs = Iterable[tuple[str, str]]


def graph_with(edges: Pairs, confounded: Pairs, variables: Iterable[str] = ()) -> Graph:
    confounded = tuple(confounded)
    graph = Graph.from_edges(edges, [*variables, *(name for pair in confounded for name in pair)])
    return replace(graph, confounded=confounded)


def to_bits(graph: Graph) -> np.ndarray:
    bits = graph.matrix.copy()
    place = {name: k for k, name in enumerate(graph.variables)}
    for a, b in graph.confounded:
        bits[[place[a], place[b]], [place[b], place[a]]] |= HIDDEN
    return bits


def from_bits(variables: Sequence[str], bits: np.ndarray) -> Graph:
    pairs = tuple((variables[a], variables[b]) for a, b in np.argwhere(bits & HIDDEN).tolist())
    return Graph(tuple(variables), bits & CAUSES, pairs)


def only_confounded(graph: Graph) -> np.ndarray:
    """d x d: the pairs that have a hidden cause and no edge."""
    bits = to_bits(graph)
    return (bits | bits.T) == HIDDEN


def without_latents(graph: Graph, latents: Collection[str]) -> Graph:
    """The latent projection (Verma and Pearl 1990): a path through latents is an edge, and a fork a hidden cause."""
    children: dict[str, set[str]] = {name: set() for name in graph.variables}
    for source, target in graph.edges:
        children[source].add(target)

    def reached(start: str) -> list[str]:
        found = sorted(children[start])
        for name in found:
            if name in latents:
                found += sorted(children[name] - set(found))
        return [name for name in found if name not in latents and name != start]

    observed = [name for name in graph.variables if name not in latents]
    forks = [pair for name in latents for pair in combinations(reached(name), 2)]
    stated = [pair for pair in graph.confounded if not set(pair) & set(latents)]
    edges = [(name, end) for name in observed for end in reached(name)]
    return graph_with(edges, [*stated, *forks], observed)
