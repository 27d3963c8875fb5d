"""The pairs that may be joined, as lists, so that work on a wide table grows with them and not with all pairs."""

from typing import NamedTuple

import numpy as np

from .compiling import njit


class Near(NamedTuple):
    first: np.ndarray  # where each variable's list begins; one more cell ends the last
    nodes: np.ndarray  # in ascending order within each list
    matrix: np.ndarray


def near_in(edges: np.ndarray) -> Near:
    matrix = np.ascontiguousarray((edges != 0) | (edges.T != 0))
    return Near(np.append(0, matrix.sum(axis=1).cumsum()), np.flatnonzero(matrix) % len(matrix), matrix)


@njit(inline="always")  # an inner kernel could not return a slice
def around(near: Near, node: int) -> np.ndarray:
    return near.nodes[near.first[node] : near.first[node + 1]]
