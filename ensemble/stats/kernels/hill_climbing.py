"""Steepest ascent over DAGs, by adding, removing or reversing one edge at a time."""

import numpy as np

from .compiling import inner_kernel, kernel, variable_int
from .equivalence import reaches
from .leaders import leader, top_of
from .near import Near, around
from .score import Score, fill_additions, local_score, score_without


@inner_kernel
def _rescore(
    score: Score, dag: np.ndarray, child: int, gains: np.ndarray, parents: np.ndarray, everyone: np.ndarray
) -> None:
    """Fill `gains[child]` with the gain from toggling each edge into `child`."""
    size = variable_int(0)
    for other in around(score.near, child):
        if dag[other, child]:
            parents[size] = other
            size += 1
    fill_additions(score, child, parents, size, everyone, gains[child], -np.inf)
    value = local_score(score, child, parents, size)
    for place in range(size):
        if not score.required[parents[place], child]:
            gains[child, parents[place]] = score_without(score, child, parents, size, place) - value


@inner_kernel
def _closes_cycle(dag: np.ndarray, near: Near, a: int, b: int, blocked: np.ndarray, stack: np.ndarray) -> bool:
    """Whether a -> b would close a cycle, once any b -> a is taken away."""
    for node in range(len(dag)):
        blocked[node] = False
    opposite = dag[b, a]
    dag[b, a] = 0
    found = reaches(dag, near, b, a, blocked, stack)
    dag[b, a] = opposite
    return found


@kernel
def climb(score: Score, dag: np.ndarray) -> None:
    """Improve `dag` in place until no single move gains."""
    d = len(dag)
    near = score.near
    # Both are d x d, target x source. `gains` toggle one edge; `moves` also drop its opposite, if that is there.
    gains = np.zeros((d, d))
    moves = np.zeros((d, d))
    tops = np.empty(d)
    scratch = np.empty(d + 1, np.int64)
    blocked = np.empty(d, np.bool_)
    everyone = np.ones(d, np.bool_)
    for child in range(d):
        _rescore(score, dag, child, gains, scratch, everyone)
    stale = np.ones(d, np.bool_)
    for _ in range(20 * d * d):
        for b in range(d):
            if stale[b]:
                for a in around(near, b):
                    moves[b, a] = gains[b, a] + gains[a, b] if dag[b, a] else gains[b, a]
                tops[b] = top_of(moves[b], around(near, b))
        while True:
            source, target = leader(moves, tops)
            if source < 0:
                return
            if dag[source, target] or not _closes_cycle(dag, near, source, target, blocked, scratch):
                break
            moves[target, source] = 0.0
            tops[target] = top_of(moves[target], around(near, target))
        # Moves struck out as cyclic stay so until an edge goes.
        is_addition = not (dag[source, target] or dag[target, source])
        for node in range(d):
            stale[node] = not is_addition or node in (source, target) or dag[node, target] != 0
        dag[source, target] = 1 - dag[source, target]
        dag[target, source] = 0
        for child in (target, source):
            _rescore(score, dag, child, gains, scratch, everyone)
