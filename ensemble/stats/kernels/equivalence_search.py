"""Greedy equivalence search (Chickering 2002): insert edges while the score gains, then delete.

The best gain of every pair is kept, and computed again only where a move changed a neighbourhood.
An insertion's path condition is not local, so a kept gain is a bound that is checked when it leads.
"""

import numpy as np

from .compiling import TIE, inner_kernel, kernel, variable_int
from .equivalence import complete, reaches
from .leaders import leader, top_of
from .near import Near, around
from .score import Score, fill_additions, local_score

# A move turns undirected neighbours of its target into arrows; subsets of this many are tried.
_MAX_TURNED = 10
_PARENTS, _NEIGHBOURS, _OPTIONAL, _FAMILY, _STACK = range(5)


@inner_kernel
def _list_parents_and_neighbours(graph: np.ndarray, near: Near, y: int, lists: np.ndarray) -> tuple[int, int]:
    parents = neighbours = 0
    for other in around(near, y):
        if graph[other, y] and graph[y, other]:
            lists[_NEIGHBOURS, neighbours] = other
            neighbours += 1
        elif graph[other, y]:
            lists[_PARENTS, parents] = other
            parents += 1
    return parents, neighbours


@inner_kernel
def _is_clique(graph: np.ndarray, nodes: np.ndarray, first: int, last: int) -> bool:
    for i in range(first, last):
        for j in range(first, i):
            if not (graph[nodes[i], nodes[j]] or graph[nodes[j], nodes[i]]):
                return False
    return True


@inner_kernel
def _best_move(
    score: Score,
    graph: np.ndarray,
    pair: tuple[int, int],
    sizes: tuple[int, int],
    inserting: bool,
    check_paths: np.bool_,
    lists: np.ndarray,
    blocked: np.ndarray,
) -> tuple[float, int, int]:
    """The best gain for x -> y; which of `lists[_OPTIONAL]` it turns, as bits; and their number."""
    x, y = pair
    if inserting and (graph[x, y] or graph[y, x] or not score.may_cause[y, x]):
        return 0.0, 0, 0
    if not inserting and (not graph[x, y] or score.required[x, y] or score.required[y, x]):
        return 0.0, 0, 0
    family = lists[_FAMILY]
    parents = variable_int(0)
    optional = 0
    for i in range(sizes[0]):
        if lists[_PARENTS, i] != x:
            family[parents] = lists[_PARENTS, i]
            parents += 1
    fixed = parents
    for i in range(sizes[1]):
        node = lists[_NEIGHBOURS, i]
        beside_x = graph[node, x] != 0 or graph[x, node] != 0
        may_turn = (score.may_cause[y, node] and not beside_x) if inserting else beside_x
        if may_turn and optional < _MAX_TURNED:
            lists[_OPTIONAL, optional] = node
            optional += 1
        elif beside_x:
            family[fixed] = node
            fixed += 1
    best, best_turned = 0.0, 0
    for turned in range(1 << optional):
        size = fixed
        for i in range(optional):
            is_turned = bool(turned >> i & 1)
            if is_turned == inserting:
                family[size] = lists[_OPTIONAL, i]
                size += 1
        if not _is_clique(graph, family, parents, size):
            continue
        without = local_score(score, y, family, size)
        family[size] = x
        with_x = local_score(score, y, family, size + 1)
        gain = (with_x - without) * (1.0 if inserting else -1.0)
        if gain <= best + TIE:
            continue
        if inserting and check_paths:
            for node in range(len(graph)):
                blocked[node] = False
            for i in range(parents, size):
                blocked[family[i]] = True
            if reaches(graph, score.near, y, x, blocked, lists[_STACK]):
                continue
        best, best_turned = gain, turned
    return best, best_turned, optional


@inner_kernel
def _adopt(graph: np.ndarray, after: np.ndarray, near: Near, x: int, y: int, stale: np.ndarray) -> None:
    """Make `graph` like `after`, and mark the variables whose moves that may change."""
    for a in range(len(graph)):
        if (after[x, a] and after[a, x]) or (after[y, a] and after[a, y]):
            stale[a] = True
        for b in around(near, a):
            if graph[a, b] != after[a, b]:
                graph[a, b] = after[a, b]
                stale[a] = stale[b] = True


@kernel
def run_phase(score: Score, graph: np.ndarray, inserting: bool) -> None:
    """Apply the best insertion, or deletion, to a CPDAG in place, until none gains."""
    d = len(graph)
    near = score.near
    # Both are d x d, target x source. `bounds` ignore the path condition; `gains` are lowered where it fails.
    bounds = np.zeros((d, d))
    gains = np.zeros((d, d))
    tops = np.empty(d)
    stale = np.ones(d, np.bool_)
    is_lowered = np.zeros(d, np.bool_)
    everyone = np.ones(d, np.bool_)
    lists = np.empty((5, d + 1), np.int64)
    blocked = np.empty(d, np.bool_)
    moved = graph.copy()
    after = graph.copy()
    bound, exact = np.bool_(False), np.bool_(True)  # literals would compile the move twice
    while True:
        for y in range(d):
            if stale[y]:
                sizes = _list_parents_and_neighbours(graph, near, y, lists)
                at_once = inserting and sizes[1] == 0
                if at_once:
                    fill_additions(score, y, lists[_PARENTS], sizes[0], everyone, score.gains, 0.0)
                for x in around(near, y):
                    if inserting == bool(graph[x, y] or graph[y, x]):
                        bounds[y, x] = 0.0
                    elif at_once:
                        bounds[y, x] = score.gains[x]
                    else:
                        bounds[y, x] = _best_move(score, graph, (x, y), sizes, inserting, bound, lists, blocked)[0]
            if stale[y] or is_lowered[y]:
                for x in around(near, y):
                    gains[y, x] = bounds[y, x]
                tops[y] = top_of(gains[y], around(near, y))
                stale[y] = is_lowered[y] = False
        while True:
            x, y = leader(gains, tops)
            if x < 0:
                return
            sizes = _list_parents_and_neighbours(graph, near, y, lists)
            gain, turned, optional = _best_move(score, graph, (x, y), sizes, inserting, exact, lists, blocked)
            if gain > 0.0 and gain >= gains[y, x] - TIE:
                break
            gains[y, x] = gain
            is_lowered[y] = True
            tops[y] = top_of(gains[y], around(near, y))
        for a in range(d):
            for b in around(near, a):
                moved[a, b] = graph[a, b]
        moved[x, y], moved[y, x] = inserting, 0
        for i in range(optional):
            node = lists[_OPTIONAL, i]
            is_turned = bool(turned >> i & 1)
            if is_turned and inserting:
                moved[y, node] = 0
            elif is_turned:
                moved[node, y] = 0
                if moved[x, node]:
                    moved[node, x] = 0
        complete(moved, near, after)
        _adopt(graph, after, near, x, y, stale)
