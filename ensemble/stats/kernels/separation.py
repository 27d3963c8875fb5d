"""The tests of the PC family: the stable skeleton, and the evidence on each possible collider."""

import math

import numpy as np

from .compiling import inner_kernel, kernel, variable_int
from .independence import IndependenceTest, is_plainly_dependent, p_value

# Rows of the table that `collider_evidence` returns. Its columns are variables.
SHAPLEY, SEPARATING_WITH, SEPARATING, IN_BEST_SET = range(4)
_THINNING = 0.05  # a graph that is over budget, and loses fewer of its edges to one size of set, will stay dense


@inner_kernel
def _next_subset(places: np.ndarray, size: int, pool: int) -> bool:
    i = size - 1
    while i >= 0 and places[i] == pool - size + i:
        i -= 1
    if i < 0:
        return False
    places[i] += 1
    for j in range(i + 1, size):
        places[j] = places[j - 1] + 1
    return True


@inner_kernel
def _neighbours(adjacent: np.ndarray, node: int, besides: int, out: np.ndarray) -> int:
    count = 0
    for other in range(len(adjacent)):
        if adjacent[node, other] and other != besides:
            out[count] = other
            count += 1
    return count


@inner_kernel
def _affordable_tests(adjacent: np.ndarray, size: int, max_tests: int, budget: int) -> int:
    """Per edge and side, so that all the sets of this size that are tried number at most `budget`."""
    sides = 0
    wanted = 0.0
    for x in range(len(adjacent)):
        degree = 0
        for y in range(len(adjacent)):
            degree += adjacent[x, y]
        # C(degree - 1, size)
        sets = 1.0
        for k in range(size):
            sets *= max(degree - 1 - k, 0) / (k + 1)
        sides += degree
        wanted += degree * min(sets, max_tests)
    if wanted <= budget or size < 2:
        return max_tests
    return min(max(budget // sides, 1), max_tests)


@kernel
def stable_skeleton(
    test: IndependenceTest, required: np.ndarray, alpha: float, max_depth: int, max_tests: int, budget: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
    """Adjacency; each removed pair's separating set, padded with -1; its p-value; and whether a bound was hit."""
    d = len(required)
    adjacent = np.ones((d, d), np.int8)
    separators = np.full((d, d, max_depth + 1), -1, np.int16)
    pool = np.empty(d, np.int64)
    places = np.empty(d, np.int64)
    given = np.empty(d, np.int64)
    for x in range(d):
        adjacent[x, x] = 0
    bounded = False
    p_values = np.zeros((d, d))
    bar = -2 * math.log(alpha)
    for size in range(max_depth + 2):
        frozen = adjacent.copy()
        tested = False
        removed = 0
        edges = 0
        tests = _affordable_tests(frozen, size, max_tests, budget)
        for x in range(d):
            for y in range(d):
                if not adjacent[x, y] or required[x, y] or required[y, x]:
                    continue
                count = _neighbours(frozen, x, y, pool) if size else 0
                if count < size:
                    continue
                if size > max_depth:
                    return adjacent, separators, p_values, True
                tested = True
                edges += 1
                for i in range(size):
                    places[i] = i
                for _ in range(tests):
                    for i in range(size):
                        given[i] = pool[places[i]]
                    p = 0.0 if is_plainly_dependent(test, x, y, given, size, bar) else p_value(test, x, y, given, size)
                    if p > alpha:
                        removed += 1
                        adjacent[x, y] = adjacent[y, x] = 0
                        p_values[x, y] = p_values[y, x] = p
                        for i in range(size):
                            separators[x, y, i] = separators[y, x, i] = given[i]
                        break
                    if not _next_subset(places, size, count):
                        break
                else:
                    bounded = True
        if not tested or (tests < max_tests and removed < _THINNING * edges):
            break
    return adjacent, separators, p_values, bounded


@kernel
def separating_set(
    test: IndependenceTest, x: int, y: int, pool: np.ndarray, alpha: float, max_depth: int, max_tests: int
) -> tuple[bool, np.ndarray]:
    """Whether a subset of `pool` separates x from y; and among the smallest that do, the one that does it best."""
    places = np.empty(len(pool) + 1, np.int64)
    given = np.empty(len(pool) + 1, np.int64)
    for size in range(min(max_depth, len(pool)) + 1):
        best_p = alpha
        best = np.empty(size, np.int64)
        for i in range(size):
            places[i] = i
        for _ in range(max_tests):
            for i in range(size):
                given[i] = pool[places[i]]
            p = p_value(test, x, y, given, size)
            if p > best_p:
                best_p = p
                for i in range(size):
                    best[i] = given[i]
            if not _next_subset(places, size, len(pool)):
                break
        if best_p > alpha:
            return True, best
    return False, np.empty(0, np.int64)


@inner_kernel
def _affordable_size(pool: int, max_sets: int) -> int:
    """The largest size, at least 1, up to which all subsets of a pool number at most `max_sets`."""
    size = 0
    of_size = 1
    total = 1
    while size < pool:
        of_size = of_size * (pool - size) // (size + 1)
        total += of_size
        if total > max_sets and size > 0:
            break
        size += 1
    return size


@kernel
def collider_evidence(
    test: IndependenceTest, adjacent: np.ndarray, x: int, z: int, alpha: float, max_sets: int
) -> tuple[np.ndarray, bool]:
    """Test x against z given every subset of either's neighbours. The flag says if some were skipped."""
    d = len(adjacent)
    evidence = np.zeros((4, d))
    pool = np.empty(d, np.int64)
    places = np.empty(d, np.int64)
    given = np.empty(d, np.int64)
    players = max(_neighbours(adjacent, x, z, pool), _neighbours(adjacent, z, x, pool))
    largest = _affordable_size(players, max_sets)
    best_p = -1.0
    separating = 0
    for side in (x, z):
        count = _neighbours(adjacent, side, side, pool)
        for size in range(min(largest, count) + 1):
            # Shapley's weight for the last member of a set: (size - 1)! (players - size)! / players!
            weight = math.exp(math.lgamma(max(size, 1)) + math.lgamma(players - size + 1) - math.lgamma(players + 1))
            for i in range(size):
                places[i] = i
            while True:
                fresh = side == x
                for i in range(size):
                    given[i] = pool[places[i]]
                    fresh = fresh or not adjacent[x, given[i]]
                if fresh:
                    p = p_value(test, x, z, given, size)
                    separating += int(p > alpha)
                    if p > best_p:
                        best_p = p
                        for other in range(d):
                            evidence[IN_BEST_SET, other] = 0.0
                        for i in range(size):
                            evidence[IN_BEST_SET, given[i]] = 1.0
                    for i in range(size):
                        member = given[i]
                        given[i] = given[size - 1]
                        evidence[SHAPLEY, member] += weight * (p - p_value(test, x, z, given, size - 1))
                        evidence[SEPARATING_WITH, member] += int(p > alpha)
                        given[i] = member
                if not _next_subset(places, size, count):
                    break
    for other in range(d):
        evidence[SEPARATING, other] = separating
    return evidence, largest < players


@kernel
def implied_p_values(test: IndependenceTest, dag: np.ndarray, order: np.ndarray) -> np.ndarray:
    """`[x, y]` tests x against y given y's parents, for each earlier x that is no parent; NaN elsewhere."""
    d = len(dag)
    values = np.full((d, d), np.nan)
    parents = np.empty(d, np.int64)
    for place in range(d):
        y = order[place]
        size = variable_int(0)
        for other in range(d):
            if dag[other, y]:
                parents[size] = other
                size += 1
        for before in range(place):
            if not dag[order[before], y]:
                values[order[before], y] = p_value(test, order[before], y, parents, size)
    return values
