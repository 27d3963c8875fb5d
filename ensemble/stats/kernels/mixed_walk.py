"""A Gibbs sampler over graphs in which a pair has an edge, a hidden common cause, or neither."""

import math
from typing import NamedTuple

import numpy as np

from .compiling import inner_kernel, kernel, variable_bool, variable_int
from .district import Linear, district_score
from .memo import MEMBER, SHAPE, SUBJECT, Memo
from .near import Near, around

FORWARD, BACKWARD, NONE, HIDDEN = range(4)
_MAX_MEMBERS = 4  # of a district
_MAX_WIDTH = 28  # its members and their parents
# Non-Gaussian scores are slow, and mislead where effects are nonlinear. So they only choose among states that fit the
# covariances: a link must gain this many nats over none, and no state may be this far behind the best.
_LEAST_GAIN = 2.0
_MAX_DEFICIT = 20.0


class Mixed(NamedTuple):
    near: Near
    edges: np.ndarray  # d x d
    hidden: np.ndarray  # d x d, symmetric
    memo: Memo
    listed: np.ndarray  # scratch space, a cell per variable
    is_listed: np.ndarray  # likewise; all False between uses


@inner_kernel
def _list(graph: Mixed, count: int, node: int) -> int:
    """Add `node` to the list unless it is there. Returns the new length."""
    if graph.is_listed[node]:
        return count
    graph.listed[count] = node
    graph.is_listed[node] = True
    return count + 1


@inner_kernel
def _close_list(graph: Mixed, count: int) -> None:
    for i in range(count):
        graph.is_listed[graph.listed[i]] = False


@inner_kernel
def _list_reached(graph: Mixed, links: np.ndarray, node: int) -> int:
    done = 0
    count = _list(graph, variable_int(0), node)
    while done < count:
        for other in around(graph.near, graph.listed[done]):
            if links[graph.listed[done], other]:
                count = _list(graph, count, other)
        done += 1
    return count


@inner_kernel
def _reaches(graph: Mixed, source: int, target: int) -> bool:
    count = _list_reached(graph, graph.edges, source)
    found = graph.is_listed[target]
    _close_list(graph, count)
    return found


@kernel
def _score(model: Linear, graph: Mixed, node: int, other: int, of_shapes: bool) -> float:
    """The score of the district of `node`, halved if `other` is in it too."""
    members = count = _list_reached(graph, graph.hidden, node)
    key = 0
    tags = graph.memo.tags
    share = 0.5 if graph.is_listed[other] else 1.0
    for i in range(members):
        child = graph.listed[i]
        key += tags[SHAPE if of_shapes else SUBJECT, child]
        for parent in around(graph.near, child):
            if graph.edges[parent, child]:
                count = _list(graph, count, parent)
                key += tags[SUBJECT, child] * (tags[MEMBER, parent] | 1)
    _close_list(graph, count)
    if members > _MAX_MEMBERS or count > min(_MAX_WIDTH, model.rows / 3):
        return -math.inf
    slot = (key >> 20) & (len(graph.memo.keys) - 1)
    if graph.memo.keys[slot] != key:
        variables = graph.listed[:count]
        is_parent = np.empty((members, count), np.bool_)
        for i in range(members):
            for j in range(count):
                is_parent[i, j] = graph.edges[variables[j], variables[i]]
                if j < members and is_parent[i, j]:  # an edge inside a district may leave it unidentified
                    return -math.inf
        graph.memo.keys[slot] = key
        graph.memo.values[slot] = district_score(model, variables, is_parent, of_shapes)
    return graph.memo.values[slot] * share


@inner_kernel
def _set_state(graph: Mixed, a: int, b: int, state: int) -> None:
    graph.edges[a, b], graph.edges[b, a] = state == FORWARD, state == BACKWARD
    graph.hidden[a, b] = graph.hidden[b, a] = state == HIDDEN


@kernel
def _fill_scores(model: Linear, graph: Mixed, a: int, b: int, log_prior: np.ndarray, scores: np.ndarray) -> float:
    """Score each state of the pair, given the rest of the graph. Returns the best."""
    gaussian, of_shapes = variable_bool(False), variable_bool(True)
    for state in range(4):
        _set_state(graph, a, b, state)
        is_cycle = (state == FORWARD and _reaches(graph, b, a)) or (state == BACKWARD and _reaches(graph, a, b))
        scores[state] = -math.inf
        if log_prior[state] > -math.inf and not is_cycle:
            scores[state] = _score(model, graph, a, b, gaussian) + _score(model, graph, b, a, gaussian)
    top = max(scores[FORWARD], scores[BACKWARD], scores[NONE], scores[HIDDEN])
    apart = scores[NONE]
    for state in range(4):
        if scores[state] < top - _MAX_DEFICIT or (state != NONE and scores[state] < apart + _LEAST_GAIN):
            scores[state] = -math.inf
        scores[state] += log_prior[state]
        if scores[state] > -math.inf and model.columns.shape[1]:
            _set_state(graph, a, b, state)
            scores[state] += _score(model, graph, a, b, of_shapes) + _score(model, graph, b, a, of_shapes)
    return max(scores[FORWARD], scores[BACKWARD], scores[NONE], scores[HIDDEN])


@kernel
def sweep(
    model: Linear, graph: Mixed, ends: np.ndarray, log_prior: np.ndarray, temperature: float, chance: np.ndarray
) -> np.ndarray:
    """Draw each pair's state anew, by its uniform number in `chance`. Returns pairs x 4: the probabilities."""
    probabilities = np.empty((len(ends), 4))
    for pair in range(len(ends)):
        a, b = ends[pair, 0], ends[pair, 1]
        weights = probabilities[pair]
        if graph.edges[a, b]:
            drawn = FORWARD
        elif graph.edges[b, a]:
            drawn = BACKWARD
        else:
            drawn = HIDDEN if graph.hidden[a, b] else NONE
        top = _fill_scores(model, graph, a, b, log_prior[pair], weights)
        # P(state) ∝ exp(score / temperature). If no state is possible, the pair keeps the one it has.
        total = 0.0
        left = chance[pair]
        for state in range(4):
            weights[state] = math.exp((weights[state] - top) / temperature) if top > -math.inf else state == drawn
            total += weights[state]
        for state in range(4):
            weights[state] /= total
            if 0 <= left < weights[state]:
                drawn = state
            left -= weights[state]
        _set_state(graph, a, b, drawn)
    return probabilities
