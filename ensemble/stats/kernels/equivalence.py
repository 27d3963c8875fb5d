"""Markov equivalence on adjacency matrices: DAG to CPDAG, and back. `near` must hold every edge."""

import numpy as np

from .compiling import inner_kernel, kernel
from .near import Near, around


@inner_kernel
def _can_be_last(graph: np.ndarray, near: Near, node: int, remaining: np.ndarray) -> bool:
    for other in around(near, node):
        if graph[node, other] and remaining[other]:
            if not graph[other, node]:
                return False
            for third in around(near, node):
                joined = third == other or graph[third, other] or graph[other, third]
                if graph[third, node] and remaining[third] and not joined:
                    return False
    return True


@kernel
def extension_order(graph: np.ndarray, near: Near) -> tuple[np.ndarray, bool]:
    """An order whose orientation of the undirected edges adds no collider (Dor and Tarsi 1992).

    Where no such order exists, the flag is false and the order goes against few arrows.
    """
    d = len(graph)
    order = np.empty(d, np.int64)
    remaining = np.ones(d, np.bool_)
    left = d
    exact = True
    while left:
        before = left
        for node in range(d - 1, -1, -1):
            if remaining[node] and _can_be_last(graph, near, node, remaining):
                left -= 1
                order[left] = node
                remaining[node] = False
        if left == before:
            best, fewest = 0, d
            for node in range(d):
                children = 0
                for other in around(near, node):
                    if remaining[other] and graph[node, other] > graph[other, node]:
                        children += 1
                if remaining[node] and children < fewest:
                    best, fewest = node, children
            left -= 1
            exact = False
            order[left] = best
            remaining[best] = False
    return order, exact


@kernel
def complete(graph: np.ndarray, near: Near, result: np.ndarray) -> None:
    """Fill `result` with the CPDAG of a DAG, or of a partly directed graph's extension (Chickering 1995)."""
    d = len(graph)
    order, _ = extension_order(graph, near)
    rank = np.empty(d, np.int64)
    parents = np.empty(d, np.int64)
    for place in range(d):
        rank[order[place]] = place
        for other in around(near, place):
            result[place, other] = 0
    for child in order:
        size = 0
        latest = -1
        for other in around(near, child):
            if rank[other] < rank[child] and (graph[child, other] or graph[other, child]):
                parents[size] = other
                result[other, child] = 1
                size += 1
                if latest < 0 or rank[other] > rank[latest]:
                    latest = other
        if size == 0:
            continue
        all_compelled = False
        for other in around(near, latest):
            if result[other, latest] > result[latest, other] and not result[other, child]:
                all_compelled = True
        for i in range(size):
            if parents[i] != latest and not result[parents[i], latest]:
                all_compelled = True
        if not all_compelled:
            for i in range(size):
                if result[parents[i], latest] <= result[latest, parents[i]]:
                    result[child, parents[i]] = 1


@inner_kernel
def reaches(graph: np.ndarray, near: Near, source: int, target: int, blocked: np.ndarray, stack: np.ndarray) -> bool:
    """Whether a path along arrows and undirected edges avoids `blocked`, which it overwrites."""
    stack[0] = source
    size = 1
    blocked[source] = True
    while size:
        size -= 1
        node = stack[size]
        if graph[node, target]:
            return True
        for other in around(near, node):
            if graph[node, other] and not blocked[other]:
                stack[size] = other
                blocked[other] = True
                size += 1
    return False
