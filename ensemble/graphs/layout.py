"""Layered layout (Sugiyama et al. 1981): causes on the left, effects on the right."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .orientation import topological_order, without_cycles

_BEND_ROOM = 9.0
_SWEEPS = 12
_LOOSE_PER_LAYER = 10


@dataclass(frozen=True)
class Layout:
    layer: list[int]  # of each variable, then of each bend
    height: list[float]
    routes: dict[tuple[int, int], list[int]]  # the bends that each edge passes


def tier_edges(size: int, tiers: Sequence[Sequence[int]]) -> np.ndarray:
    """An adjacency matrix in which each tier causes the next."""
    edges = np.zeros((size, size))
    for earlier, later in pairwise(filter(None, tiers)):
        edges[np.ix_(earlier, later)] = 1
    return edges


def _layers(dag: np.ndarray) -> list[int]:
    order = topological_order(dag)
    layer = np.zeros(len(dag), int)
    for node in order:
        layer[node] = layer[dag[:, node] > 0].max(initial=-1) + 1
    for node in reversed(order):  # shorten edges: move up to the nearest child, if that helps more than it harms
        if dag[node].sum() > dag[:, node].sum():
            layer[node] = layer[dag[node] > 0].min() - 1
    loose = np.flatnonzero(~(dag | dag.T).any(axis=1))
    layers_needed = math.ceil(len(loose) / _LOOSE_PER_LAYER)
    layer[loose] = np.arange(len(loose)) % max(layer.max() + 1, layers_needed)
    return layer.tolist()


def _spaced(wanted: list[float], rooms: list[float]) -> np.ndarray:
    """The heights nearest to `wanted` that keep the order and leave each item its room."""
    from scipy.optimize import isotonic_regression

    # Leaving room means that height - offset never falls, so the least-squares heights are an isotonic regression.
    offsets = np.cumsum(rooms) - np.array(rooms) / 2
    return isotonic_regression(np.array(wanted) - offsets).x + offsets


def lay_out(dag: np.ndarray, node_rooms: Sequence[float], tiers: Sequence[Sequence[int]] = ()) -> Layout:
    """`node_rooms` is the height that each variable needs."""
    size = len(dag)
    # Edges weigh more than tiers, so it is a tier that gives way in a cycle.
    precedence = without_cycles(2 * dag + tier_edges(size, tiers))[0] if tiers else dag
    layer = _layers(precedence)
    routes: dict[tuple[int, int], list[int]] = {}
    links: list[tuple[int, int]] = []
    for source, target in np.argwhere(dag).tolist():
        bends = list(range(len(layer), len(layer) + layer[target] - layer[source] - 1))
        layer += range(layer[source] + 1, layer[target])
        routes[source, target] = bends
        links += pairwise([source, *bends, target])
    before: list[list[int]] = [[] for _ in layer]
    after: list[list[int]] = [[] for _ in layer]
    for left, right in links:
        after[left].append(right)
        before[right].append(left)
    columns: list[list[int]] = [[] for _ in range(max(layer) + 1)]
    for item, depth in enumerate(layer):
        columns[depth].append(item)

    height = np.zeros(len(layer))
    for sweep in range(_SWEEPS):
        # One-sided sweeps untangle the edges; the last ones look both ways and straighten them.
        is_backward = sweep % 2 == 1
        one_side = after if is_backward else before
        sides = [before, after] if sweep >= _SWEEPS - 4 else [one_side]
        for column in filter(None, columns[::-1] if is_backward else columns):
            wanted = {}
            for item in column:
                near = [other for side in sides for other in side[item]] or [item]
                wanted[item] = sum(height[other] for other in near) / len(near)
            last = max(wanted.values()) + 1
            wanted.update({item: last for item in column if not before[item] and not after[item]})
            column.sort(key=wanted.__getitem__)
            rooms = [node_rooms[item] if item < size else _BEND_ROOM for item in column]
            height[column] = _spaced([0.9 * wanted[item] for item in column], rooms)
    return Layout(layer, (height - height.min()).tolist(), routes)
