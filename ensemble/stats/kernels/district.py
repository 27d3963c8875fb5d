"""The score of a district: variables that hidden causes join, given their parents, in a linear model."""

import math
from typing import NamedTuple

import numpy as np

from .compiling import kernel
from .entropy import Histogram, negentropy
from .score import SHAPE_COST

_ROUNDS = 3
_DEPENDENCE_COST = 12.0  # nats; chance gives about 8 to the 15 correlations that are summed
_DEPENDENCE_WEIGHT = 0.5  # squared correlations overstate the information between skewed residuals


class Linear(NamedTuple):
    """One standardised column for each variable."""

    gram: np.ndarray
    rows: float
    columns: np.ndarray  # float32, of the rows on which shapes are measured. With none, noise is taken as Gaussian.
    dither: np.ndarray
    histogram: Histogram


@kernel
def _covariance_of(left: np.ndarray, covariance: np.ndarray, right: np.ndarray) -> float:
    """leftᵀ Σ right: the covariance of two linear forms."""
    total = 0.0
    for i in range(len(left)):
        if left[i] != 0.0:
            for j in range(len(right)):
                total += left[i] * covariance[i, j] * right[j]
    return total


@kernel
def _solve(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    """By elimination in place. At these sizes a call of LAPACK costs more than the arithmetic."""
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
    """Weights (R Σ Rᵀ)⁻¹ R Σ t. The target t and the first `count` regressors R are linear forms; Σ is `covariance`."""
    among = np.empty((count, count))
    cross = np.empty(count)
    for i in range(count):
        cross[i] = _covariance_of(regressors[i], covariance, target)
        for j in range(i + 1):
            among[i, j] = among[j, i] = _covariance_of(regressors[j], covariance, regressors[i])
    return _solve(among, cross)


@kernel
def _residuals(covariance: np.ndarray, is_parent: np.ndarray) -> np.ndarray:
    """Each member's residual as a linear form, by regressing it in turn on its parents and the others' residuals.

    This is RICF (Drton and Richardson 2004), with all residuals of the district free to covary.
    """
    members, width = is_parent.shape
    residuals = np.zeros((members, width))
    regressors = np.zeros((width + members, width))
    for turn in range(1 if members == 1 else _ROUNDS):
        for member in range(members):
            regressors[:] = 0.0
            target = np.zeros(width)
            count = 0
            target[member] = 1.0
            for place in range(width):
                if is_parent[member, place]:
                    regressors[count, place] = 1.0
                    count += 1
            parents = count
            for other in range(members):
                if other != member and (turn > 0 or other < member):
                    for place in range(width):
                        regressors[count, place] = residuals[other, place]
                    count += 1
            weights = _regress(target, regressors, count, covariance)
            for place in range(width):
                residuals[member, place] = target[place]
                for i in range(parents):
                    residuals[member, place] -= weights[i] * regressors[i, place]
    return residuals


@kernel
def _innovations(residuals: np.ndarray, covariance: np.ndarray, backwards: bool) -> np.ndarray:
    """What each residual adds to those before it, by Gram-Schmidt. Both are linear forms, members x variables."""
    members, width = residuals.shape
    innovations = np.empty((members, width))
    for i in range(members):
        for place in range(width):
            innovations[i, place] = residuals[members - 1 - i if backwards else i, place]
        for j in range(i):
            shared = _covariance_of(innovations[i], covariance, innovations[j])
            variance = _covariance_of(innovations[j], covariance, innovations[j])
            slope = shared / max(variance, 1e-8)
            for place in range(width):
                innovations[i, place] -= slope * innovations[j, place]
    return innovations


@kernel
def _values(model: Linear, form: np.ndarray, variables: np.ndarray, member: int) -> np.ndarray:
    """A linear form on each row, plus the dither of `member`."""
    values = model.dither[member].copy()
    for place in range(len(form)):
        weight = np.float32(form[place])
        column = model.columns[variables[place]]
        if weight != 0.0:
            for row in range(len(values)):
                values[row] += weight * column[row]
    return values


@kernel
def _shapes(values: np.ndarray) -> np.ndarray:
    """Orthonormal functions of a residual: a constant, itself, its square, and two bounded ones."""
    rows = len(values)
    shapes = np.empty((5, rows), np.float32)
    scale = np.float32(math.sqrt(rows / (np.dot(values, values) + 1e-9)))
    for row in range(rows):
        z = min(max(values[row] * scale, np.float32(-4)), np.float32(4))
        bell = np.float32(1) / (np.float32(1) + z * z)
        shapes[0, row] = 1
        shapes[1, row] = z
        shapes[2, row] = z * z
        shapes[3, row] = z * bell
        shapes[4, row] = bell
    # Gram-Schmidt, in place.
    for i in range(len(shapes)):
        current = shapes[i]
        for j in range(i):
            overlap = np.dot(current, shapes[j])
            earlier = shapes[j]
            for row in range(rows):
                current[row] -= overlap * earlier[row]
        scale = np.float32(1 / math.sqrt(np.dot(current, current) + 1e-4 * rows))
        for row in range(rows):
            current[row] *= scale
    return shapes


@kernel
def _shape_gain(model: Linear, innovations: np.ndarray, variables: np.ndarray, backwards: bool) -> float:
    """By the chain rule: each innovation's negentropy, and the dependence that is left between them."""
    members = len(innovations)
    rows = model.columns.shape[1]
    gain = 0.0
    earlier = np.empty((0, 0), np.float32)
    for i in range(members):
        member = variables[members - 1 - i if backwards else i]
        values = _values(model, innovations[i], variables, member)
        if members > 1:
            shapes = _shapes(values)
            squares = 0.0
            # Mutual information is about Σ r² / 2 per row, over the correlations r between two innovations' shapes.
            for j in range(1, len(earlier)):
                for k in range(1, len(shapes)):
                    if j + k > 2:  # the innovations themselves are uncorrelated by construction
                        squares += np.dot(earlier[j], shapes[k]) ** 2
            gain += _DEPENDENCE_WEIGHT * max(rows / 2 * squares - _DEPENDENCE_COST, 0.0)
            earlier = shapes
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
    residuals = _residuals(covariance, is_parent)
    members = len(is_parent)
    value = 0.0
    for turn in range(2 if of_shapes and members > 1 else 1):
        innovations = _innovations(residuals, covariance, turn > 0)
        if of_shapes:
            value = max(value, _shape_gain(model, innovations, variables, turn > 0))
        else:
            for i in range(members):
                variance = _covariance_of(innovations[i], covariance, innovations[i])
                value -= model.rows / 2 * math.log(max(variance, 1e-8))
    if of_shapes:
        return value * model.rows / model.columns.shape[1]
    # The caller's penalty covers a chain of hidden causes. This one covers the district's other covariances.
    return value - (members - 1) * (members - 2) / 4 * math.log(model.rows)
