"""Search over causal orders: move each variable to its best place, until none gains.

This is BOSS (Andrews et al. 2023) with parent sets updated from the previous order, as in FLOP
(Wienöbst et al. 2025). A family is one row of integers: its parents, and their number in the last cell.
"""

import math

import numpy as np

from .compiling import TIE, inner_kernel, kernel
from .near import around
from .score import MAX_PARENTS, Score, fill_additions, local_score, place_of, score_without, shape_bonus

_MAX_SWEEPS = 30
_MOST_SPENT = 250_000  # per variable. Only a very dense graph costs this much, and no order of it is right


@inner_kernel
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(source[-1]):
        target[i] = source[i]
    target[-1] = source[-1]


@inner_kernel
def _grow_and_shrink(score: Score, child: int, family: np.ndarray, earlier: np.ndarray) -> float:
    size = family[-1]
    while True:
        fill_additions(score, child, family, size, earlier, score.gains, 0.0)
        best, best_gain = -1, 0.0
        for other in around(score.near, child):
            if score.gains[other] > best_gain + TIE:
                best, best_gain = other, score.gains[other]
        if best < 0:
            break
        family[size] = best
        size += 1
    value = local_score(score, child, family, size)
    while True:
        best, best_value = -1, value
        for place in range(size):
            if not score.required[family[place], child]:
                trial = score_without(score, child, family, size, place)
                if trial > best_value + TIE:
                    best, best_value = place, trial
        if best < 0:
            break
        family[best] = family[size - 1]
        size -= 1
        value = best_value
    family[-1] = size
    return value + shape_bonus(score, child, family, size)


@inner_kernel
def _after_swap(score: Score, child: int, other: int, family: np.ndarray, earlier: np.ndarray, value: float) -> float:
    """Update a family after `other` joined or left the variables before `child`."""
    size = family[-1]
    if earlier[other]:
        if not score.may_cause[child, other] or size >= MAX_PARENTS:
            return value
        without = local_score(score, child, family, size)
        family[size] = other
        if local_score(score, child, family, size + 1) <= without + TIE:
            return value
        family[-1] = size + 1
    else:
        place = place_of(family, size, other)
        if place < 0:
            return value
        family[place] = family[size - 1]
        family[-1] = size - 1
    return _grow_and_shrink(score, child, family, earlier)


@inner_kernel
def _reinsert(
    score: Score,
    node: int,
    order: np.ndarray,
    families: np.ndarray,
    values: np.ndarray,
    trial: np.ndarray,
    trial_values: np.ndarray,
    earlier: np.ndarray,
) -> float:
    """Move `node` to its best place. `trial` holds both families after each variable is passed."""
    d = len(order)
    origin = place_of(order, d, node)
    best_gain, best_place = 0.0, origin
    for step in (1, -1):
        for place in range(d):
            earlier[order[place]] = place < origin
        family = families[node]
        node_value = values[node]
        others_gain = 0.0
        for place in range(origin + step, d if step > 0 else -1, step):
            other = order[place]
            is_parent = place_of(family, family[-1], other) >= 0
            is_joined = is_parent or place_of(families[other], families[other, -1], node) >= 0
            if not (is_joined or score.likely[node, other]):
                earlier[other] = step > 0
                trial_values[0, other] = math.nan
                continue
            if score.required[node, other] or score.required[other, node]:
                break
            _copy(families[other], trial[0, other])
            _copy(family, trial[1, other])
            family = trial[1, other]
            earlier[other], earlier[node] = False, step < 0
            trial_values[0, other] = _after_swap(score, other, node, trial[0, other], earlier, values[other])
            earlier[other], earlier[node] = step > 0, False
            node_value = trial_values[1, other] = _after_swap(score, node, other, family, earlier, node_value)
            others_gain += trial_values[0, other] - values[other]
            gain = others_gain + node_value - values[node]
            if gain > best_gain + TIE:
                best_gain, best_place = gain, place
    step = 1 if best_place > origin else -1
    for place in range(origin + step, best_place + step, step):
        other = order[place]
        if not math.isnan(trial_values[0, other]):
            _copy(trial[0, other], families[other])
            _copy(trial[1, other], families[node])
            values[other] = trial_values[0, other]
            values[node] = trial_values[1, other]
        order[place - step], order[place] = other, node
    return best_gain


@kernel
def search_orders(score: Score, order: np.ndarray, move: bool) -> tuple[np.ndarray, float]:
    """The best DAG and its score. With `move`, `order` is improved in place; without, it is kept."""
    d = len(order)
    families = np.zeros((d, d + 1), np.int64)
    values = np.empty(d)
    earlier = np.zeros(d, np.bool_)
    for child in order:
        for parent in range(d):
            if score.required[parent, child]:
                families[child, families[child, -1]] = parent
                families[child, -1] += 1
        values[child] = _grow_and_shrink(score, child, families[child], earlier)
        earlier[child] = True
    # Indexed by [whose family, variable passed]: 0 is that variable's, 1 the moving one's. A NaN value: no change.
    trial = np.empty((2, d, d + 1), np.int64)
    trial_values = np.empty((2, d))
    unmoved = 0
    limit = score.spent[0] + _MOST_SPENT * d
    for turn in range(_MAX_SWEEPS * d if move else 0):
        gain = _reinsert(score, turn % d, order, families, values, trial, trial_values, earlier)
        unmoved = 0 if gain > TIE else unmoved + 1
        if unmoved == d or score.spent[0] > limit:
            break
    dag = np.zeros((d, d), np.int8)
    total = 0.0
    for child in range(d):
        total += values[child]
        for i in range(families[child, -1]):
            dag[families[child, i], child] = 1
    return dag, total
