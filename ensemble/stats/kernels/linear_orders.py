"""The search of `order_search`, for linear models of numeric variables, where it can be several times as fast.

Each family records which further parents would improve it. So passing a variable costs one look-up, unless one changes.
A family is one row of integers: its parents, and their number in the last cell.
"""

import math
from typing import NamedTuple

import numpy as np

from .compiling import TIE, inner_kernel, kernel
from .gram import SINGULAR

_MAX_SWEEPS = 30
_MOST_PARENTS = 60


class Lines(NamedTuple):
    gram: np.ndarray
    may_cause: np.ndarray  # effect x cause
    required: np.ndarray  # cause x effect
    half_rows: float
    cost: float  # of a parent, in nats
    least_share: float  # of the variance that is left, which a parent must explain to cover that cost
    # The regression at hand. Row i of `factor` is each variable's covariance with parent i's innovation.
    factor: np.ndarray
    left: np.ndarray  # each variable's variance given the parents
    cross: np.ndarray  # its covariance with the child given them
    inverse: np.ndarray  # of the factor's triangle among the parents


def new_lines(gram: np.ndarray, may_cause: np.ndarray, required: np.ndarray, rows: float, cost: float) -> Lines:
    size = len(gram)
    most = max(min(size, _MOST_PARENTS, int(rows / 10)), int(required.sum(axis=0).max()))
    scratch = np.empty((most, size)), np.empty(size), np.empty(size), np.empty((most, most))
    return Lines(gram, may_cause, required, rows / 2, cost, -math.expm1(-2 * (cost + TIE) / rows), *scratch)


@inner_kernel
def _condition(lines: Lines, child: int, parent: int, depth: int) -> None:
    """One more step of a Cholesky factorisation, for all variables at once."""
    row, source = lines.factor[depth], lines.gram[parent]
    left, cross = lines.left, lines.cross
    for j in range(len(row)):
        row[j] = source[j]
    for i in range(depth):
        earlier = lines.factor[i]
        overlap = earlier[parent]
        for j in range(len(row)):
            row[j] -= overlap * earlier[j]
    scale = 1.0 / math.sqrt(left[parent]) if left[parent] > SINGULAR else 0.0
    loading = row[child] * scale
    for j in range(len(row)):
        entry = row[j] * scale
        row[j] = entry
        left[j] -= entry * entry
        cross[j] -= entry * loading


@inner_kernel
def _regress(lines: Lines, child: int, family: np.ndarray) -> None:
    left, cross, source = lines.left, lines.cross, lines.gram[child]
    for j in range(len(left)):
        left[j] = lines.gram[j, j]
        cross[j] = source[j]
    for depth in range(family[-1]):
        _condition(lines, child, family[depth], depth)


@inner_kernel
def _weakest(lines: Lines, child: int, family: np.ndarray) -> int:
    """The place of the parent that gains least, if it gains less than its cost; else -1."""
    size = family[-1]
    factor, inverse = lines.factor, lines.inverse
    weakest = -1
    least = max(lines.left[child], SINGULAR) * lines.least_share / (1 - lines.least_share)
    # With U = factor[:, parents] and V its inverse, the weights are V factor[:, child], and leaving parent i out
    # adds weight[i]² / |V[i]|² to the variance.
    for i in range(size):
        weight, norm = 0.0, 0.0
        for j in range(i, size):
            entry = 1.0 if i == j else 0.0
            for k in range(i, j):
                entry -= inverse[i, k] * factor[k, family[j]]
            pivot = factor[j, family[j]]
            entry = entry / pivot if pivot > 0.0 else 0.0
            inverse[i, j] = entry
            weight += entry * factor[j, child]
            norm += entry * entry
        loss = weight * weight / norm if norm > 0.0 else 0.0
        if loss < least and not lines.required[family[i], child]:
            weakest, least = i, loss
    return weakest


@inner_kernel
def _refit(lines: Lines, child: int, family: np.ndarray, earlier: np.ndarray) -> float:
    """Grow the family among the `earlier` variables, and then shrink it. Returns its score."""
    left, cross, may_cause = lines.left, lines.cross, lines.may_cause[child]
    _regress(lines, child, family)
    for _ in range(len(lines.factor) - family[-1]):
        best, most = -1, left[child] * lines.least_share
        for j in range(len(left)):
            if cross[j] * cross[j] > most * left[j] and earlier[j] and may_cause[j] and left[j] > SINGULAR:
                best, most = j, cross[j] * cross[j] / left[j]
        if best < 0 or left[child] <= SINGULAR:
            break
        _condition(lines, child, best, family[-1])
        family[family[-1]] = best
        family[-1] += 1
    while True:
        place = _weakest(lines, child, family)
        if place < 0:
            break
        family[-1] -= 1
        family[place] = family[family[-1]]
        _regress(lines, child, family)
    return -lines.half_rows * math.log(max(left[child], SINGULAR)) - lines.cost * family[-1]


@inner_kernel
def _note_wishes(lines: Lines, child: int, family: np.ndarray, wishes: np.ndarray) -> None:
    """From the regression at hand: 1 for a variable that would improve the score as a parent, and -1 for a parent."""
    left, cross, may_cause = lines.left, lines.cross, lines.may_cause[child]
    bar = left[child] * lines.least_share
    for j in range(len(left)):
        wishes[j] = (cross[j] * cross[j] > bar * left[j]) & may_cause[j] & (left[j] > SINGULAR)
    for i in range(family[-1]):
        wishes[family[i]] = -1


@inner_kernel
def _copy_without(source: np.ndarray, target: np.ndarray, leaving: int) -> None:
    size = 0
    for i in range(source[-1]):
        if source[i] != leaving:
            target[size] = source[i]
            size += 1
    target[-1] = size


class State(NamedTuple):
    order: np.ndarray
    families: np.ndarray
    values: np.ndarray
    wishes: np.ndarray  # child x variable; the last row is for the moving variable
    # By [whose family, variable passed]: 0 is that variable's, 1 the moving one's. A NaN value: no change.
    trial: np.ndarray
    trial_values: np.ndarray
    earlier: np.ndarray


@inner_kernel
def _adopt(lines: Lines, state: State, child: int, whose: int, passed: int) -> None:
    _copy_without(state.trial[whose, passed], state.families[child], -1)
    state.values[child] = state.trial_values[whose, passed]
    _regress(lines, child, state.families[child])
    _note_wishes(lines, child, state.families[child], state.wishes[child])


@inner_kernel
def _best_place(lines: Lines, state: State, origin: int, drift: int) -> tuple[int, float]:
    """The best place and its gain. Ties go to the farthest towards `drift`, so that the search crosses plateaus."""
    order, families, values, wishes, trial, trial_values, earlier = state
    size, node = len(order), order[origin]
    best_place, best_gain = origin, 0.0
    for step in (-drift, drift):
        for place in range(size):
            earlier[order[place]] = place < origin
        family, own_wishes, node_value = families[node], wishes[node], values[node]
        others_gain = 0.0
        for place in range(origin + step, size if step > 0 else -1, step):
            other = order[place]
            if lines.required[node, other] or lines.required[other, node]:
                break
            trial_values[0, other] = trial_values[1, other] = math.nan
            if wishes[other, node] == -step:
                _copy_without(families[other], trial[0, other], node)
                earlier[other], earlier[node] = False, step < 0
                trial_values[0, other] = _refit(lines, other, trial[0, other], earlier)
                others_gain += trial_values[0, other] - values[other]
            earlier[other], earlier[node] = step > 0, False
            if own_wishes[other] == step:
                _copy_without(family, trial[1, other], other)
                family, own_wishes = trial[1, other], wishes[size]
                node_value = trial_values[1, other] = _refit(lines, node, family, earlier)
                _note_wishes(lines, node, family, own_wishes)
            gain = others_gain + node_value - values[node]
            if gain > best_gain + (-TIE if step == drift else TIE):
                best_place, best_gain = place, max(gain, best_gain)
    return best_place, best_gain


@inner_kernel
def _move(lines: Lines, state: State, origin: int, target: int) -> None:
    order, node = state.order, state.order[origin]
    step = 1 if target > origin else -1
    last_change = -1
    for place in range(origin + step, target + step, step):
        other = order[place]
        if not math.isnan(state.trial_values[0, other]):
            _adopt(lines, state, other, 0, other)
        if not math.isnan(state.trial_values[1, other]):
            last_change = other
        order[place - step], order[place] = other, node
    if last_change >= 0:
        _adopt(lines, state, node, 1, last_change)


@kernel
def search_linear_orders(
    lines: Lines, order: np.ndarray, drifts: np.ndarray, patience: int
) -> tuple[np.ndarray, float]:
    """The best DAG and its score. `order` is improved in place, until `patience` moves in a row gain nothing.

    `drifts` are 1 or -1, and are used in turn.
    """
    size, room = len(order), len(lines.factor) + 1
    families = np.zeros((size, room), np.int64)
    wishes = np.zeros((size + 1, size), np.int8)
    scratch = np.empty((2, size, room), np.int64), np.empty((2, size)), np.zeros(size, np.bool_)
    state = State(order, families, np.empty(size), wishes, *scratch)
    for child in order:
        for parent in range(size):
            if lines.required[parent, child]:
                families[child, families[child, -1]] = parent
                families[child, -1] += 1
        state.values[child] = _refit(lines, child, families[child], state.earlier)
        _note_wishes(lines, child, families[child], wishes[child])
        state.earlier[child] = True
    idle = 0
    for turn in range(_MAX_SWEEPS * size):
        origin = 0
        while order[origin] != turn % size:
            origin += 1
        target, gain = _best_place(lines, state, origin, drifts[turn % len(drifts)])
        _move(lines, state, origin, target)
        idle = 0 if gain > TIE else idle + 1
        if idle >= patience:
            break
    dag = np.zeros((size, size), np.int8)
    for child in range(size):
        for i in range(families[child, -1]):
            dag[families[child, i], child] = 1
    return dag, state.values.sum()
