"""The score of a district: variables that hidden causes join, given their parents, in a linear model."""

import math
from typing import NamedTuple

import numpy as np

from .compiling import kernel
from .entropy import Histogram, negentropy
from .score import SHAPE_COST

_ROUNDS = 3
_DEPENDENCE_COST = 12.0  # nats; chance gives about 8 to the 15 correlations that are summed
_DEPENDENCE_WEIGHT = 0.5  # squared correlations overstate the information between skewed noises


class Linear(NamedTuple):
    """One standardised column for each variable."""

    gram: np.ndarray
    rows: float
    columns: np.ndarray  # float32, of the rows on which shapes are measured. With none, noise is taken as Gaussian.
    dither: np.ndarray
    histogram: Histogram


@kernel
def _product(left: np.ndarray, covariance: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for i in range(len(left)):
        if left[i] != 0.0:
            for j in range(len(right)):
                total += left[i] * covariance[i, j] * right[j]
    return total


@kernel
def _solve(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    """By elimination in place. At these sizes a call of LAPACK costs more than the sum."""
    size = len(right)
    for i in range(size):
        matrix[i, i] += 1e-7
    for i in range(size):
        for j in range(size):
            if j != i:
                ratio = matrix[j, i] / matrix[i, i]
                right[j] -= ratio * right[i]
                for k in range(i, size):
                    matrix[j, k] -= ratio * matrix[i, k]
    for i in range(size):
        right[i] /= matrix[i, i]
    return right


@kernel
def _regress(target: np.ndarray, regressors: np.ndarray, count: int, covariance: np.ndarray) -> np.ndarray:
    """All are linear forms in the variables of `covariance`."""
    among, cross = np.empty((count, count)), np.empty(count)
    for i in range(count):
        cross[i] = _product(regressors[i], covariance, target)
        for j in range(i + 1):
            among[i, j] = among[j, i] = _product(regressors[j], covariance, regressors[i])
    return _solve(among, cross)


@kernel
def _noises(covariance: np.ndarray, is_parent: np.ndarray) -> np.ndarray:
    """Each member's noise as a linear form, by regressing it in turn on its parents and the others' noises.

    This is RICF (Drton and Richardson 2004), with all noises of the district free to covary.
    """
    members, width = is_parent.shape
    noises, regressors = np.zeros((members, width)), np.zeros((width + members, width))
    for turn in range(1 if members == 1 else _ROUNDS):
        for member in range(members):
            regressors[:], target, count = 0.0, np.zeros(width), 0
            target[member] = 1.0
            for place in range(width):
                if is_parent[member, place]:
                    regressors[count, place], count = 1.0, count + 1
            parents = count
            for other in range(members):
                if other != member and (turn or other < member):
                    for place in range(width):
                        regressors[count, place] = noises[other, place]
                    count += 1
            weights = _regress(target, regressors, count, covariance)
            for place in range(width):
                noises[member, place] = target[place]
                for i in range(parents):
                    noises[member, place] -= weights[i] * regressors[i, place]
    return noises


@kernel
def _innovations(noises: np.ndarray, covariance: np.ndarray, backwards: bool) -> np.ndarray:
    """What each noise adds to those before it."""
    members, width = noises.shape
    found = np.empty((members, width))
    for i in range(members):
        for place in range(width):
            found[i, place] = noises[members - 1 - i if backwards else i, place]
        for j in range(i):
            slope = _product(found[i], covariance, found[j]) / max(_product(found[j], covariance, found[j]), 1e-8)
            for place in range(width):
                found[i, place] -= slope * found[j, place]
    return found


@kernel
def _values(model: Linear, form: np.ndarray, variables: np.ndarray, own: int) -> np.ndarray:
    values = model.dither[own].copy()
    for place in range(len(form)):
        weight, column = np.float32(form[place]), model.columns[variables[place]]
        if weight != 0.0:
            for row in range(len(values)):
                values[row] += weight * column[row]
    return values


@kernel
def _shapes(values: np.ndarray) -> np.ndarray:
    """Orthonormal functions of a residual: a constant, itself, its square, and two bounded ones."""
    rows = len(values)
    shapes, scale = np.empty((5, rows), np.float32), np.float32(math.sqrt(rows / (np.dot(values, values) + 1e-9)))
    for row in range(rows):
        z = min(max(values[row] * scale, np.float32(-4)), np.float32(4))
        bell = np.float32(1) / (np.float32(1) + z * z)
        shapes[0, row], shapes[1, row], shapes[2, row], shapes[3, row], shapes[4, row] = 1, z, z * z, z * bell, bell
    for i in range(len(shapes)):
        own = shapes[i]
        for j in range(i):
            overlap, earlier = np.dot(own, shapes[j]), shapes[j]
            for row in range(rows):
                own[row] -= overlap * earlier[row]
        scale = np.float32(1 / math.sqrt(np.dot(own, own) + 1e-4 * rows))
        for row in range(rows):
            own[row] *= scale
    return shapes


@kernel
def _shape_gain(model: Linear, innovations: np.ndarray, variables: np.ndarray, backwards: bool) -> float:
    """By the chain rule: each innovation's negentropy, and the dependence that is left between them."""
    members, rows, gain = len(innovations), model.columns.shape[1], 0.0
    earlier = np.empty((0, 0), np.float32)
    for i in range(members):
        values = _values(model, innovations[i], variables, variables[members - 1 - i if backwards else i])
        if members > 1:
            shapes, squares = _shapes(values), 0.0
            for j in range(1, len(earlier)):
                for k in range(1, len(shapes)):
                    squares += np.dot(earlier[j], shapes[k]) ** 2 * (j + k > 2)
            gain, earlier = gain + _DEPENDENCE_WEIGHT * max(rows / 2 * squares - _DEPENDENCE_COST, 0.0), shapes
        gain += max(rows * negentropy(model.histogram, values) - SHAPE_COST, 0.0)
    return gain


@kernel
def district_score(model: Linear, variables: np.ndarray, is_parent: np.ndarray, of_shapes: bool) -> float:
    """The Gaussian log likelihood, or what noise of any shape adds to it.

    `variables` begin with the members, and `is_parent` is members x variables.
    """
    covariance = np.empty((len(variables), len(variables)))
    for i in range(len(variables)):
        for j in range(len(variables)):
            covariance[i, j] = model.gram[variables[i], variables[j]]
    noises, members, value = _noises(covariance, is_parent), len(is_parent), 0.0
    for turn in range(2 if of_shapes and members > 1 else 1):
        innovations = _innovations(noises, covariance, turn > 0)
        if of_shapes:
            value = max(value, _shape_gain(model, innovations, variables, turn > 0))
        else:
            for i in range(members):
                value -= model.rows / 2 * math.log(max(_product(innovations[i], covariance, innovations[i]), 1e-8))
    if of_shapes:
        return value * model.rows / model.columns.shape[1]
    # The caller pays for a chain of hidden causes, and here the other covariances are paid for.
    return value - (members - 1) * (members - 2) / 4 * math.log(model.rows)
