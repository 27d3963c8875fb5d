"""Markov equivalence on adjacency matrices: DAG to CPDAG, and back."""

import numpy as np

from .compiling import inner_kernel, kernel


@inner_kernel
def _can_be_last(graph: np.ndarray, node: int, remaining: np.ndarray) -> bool:
    d = len(graph)
    for other in range(d):
        if graph[node, other] and remaining[other]:
            if not graph[other, node]:
                return False
            for third in range(d):
                joined = third == other or graph[third, other] or graph[other, third]
                if graph[third, node] and remaining[third] and not joined:
                    return False
    return True


@kernel
def extension_order(graph: np.ndarray) -> tuple[np.ndarray, bool]:
    """An order whose orientation of the undirected edges adds no collider (Dor and Tarsi 1992).

    Where no such order exists, the flag is false and the order goes against few arrows.
    """
    d = len(graph)
    order, remaining, left, exact = np.empty(d, np.int64), np.ones(d, np.bool_), d, True
    while left:
        before = left
        for node in range(d - 1, -1, -1):
            if remaining[node] and _can_be_last(graph, node, remaining):
                left -= 1
                order[left], remaining[node] = node, False
        if left == before:
            best, fewest = 0, d
            for node in range(d):
                children = 0
                for other in range(d):
                    children += int(remaining[other] and graph[node, other] > graph[other, node])
                if remaining[node] and children < fewest:
                    best, fewest = node, children
            left, exact = left - 1, False
            order[left], remaining[best] = best, False
    return order, exact


@kernel
def completed(graph: np.ndarray) -> np.ndarray:
    """The CPDAG of a DAG, or of a partly directed graph's extension (Chickering 1995)."""
    d = len(graph)
    order, _ = extension_order(graph)
    result, parents = np.zeros((d, d), np.int8), np.empty(d, np.int64)
    for place in range(d):
        child, size = order[place], 0
        for before in range(place):
            if graph[child, order[before]] or graph[order[before], child]:
                parents[size] = order[before]
                result[parents[size], child] = 1
                size += 1
        if size == 0:
            continue
        latest, all_compelled = parents[size - 1], False
        for other in range(d):
            if result[other, latest] > result[latest, other] and not result[other, child]:
                all_compelled = True
        for i in range(size - 1):
            if not result[parents[i], latest]:
                all_compelled = True
        if not all_compelled:
            for i in range(size):
                if result[parents[i], latest] <= result[latest, parents[i]]:
                    result[child, parents[i]] = 1
    return result


@inner_kernel
def reaches(graph: np.ndarray, source: int, target: int, blocked: np.ndarray, stack: np.ndarray) -> bool:
    """Whether a path along arrows and undirected edges avoids `blocked`, which it overwrites."""
    stack[0], size, blocked[source] = source, 1, True
    while size:
        size -= 1
        node = stack[size]
        if graph[node, target]:
            return True
        for other in range(len(graph)):
            if graph[node, other] and not blocked[other]:
                stack[size], blocked[other] = other, True
                size += 1
    return False
