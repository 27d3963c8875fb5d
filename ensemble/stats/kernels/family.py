"""The neutral score of a numeric variable given its parents; `anchor.neutral_score` says what it is for."""

import math
from typing import NamedTuple

import numpy as np

from .compiling import kernel, variable_bool, variable_int
from .entropy import Histogram, negentropy
from .products import inner_products
from .score import SHAPE_COST, UNAFFORDABLE
from .selection import select_columns

_PAIRED_COLUMNS = 4  # of each parent, in interactions and in the model of the residuals' scale
_PRODUCTS = 24
_INDEX_CURVES = 3
# No basis fits a very nonlinear mechanism exactly, and any variable associated with the child can explain some of the
# misfit. So there a parent must also gain this many nats per row, in full from 20 nonlinear terms on.
_ROUGH_GAIN = 0.015
_ROUGH_COLUMNS = 20
# Nats per row. A linear edge with bounded noise, reversed, fits equally well with heteroskedastic noise.
_HETEROSKEDASTIC_COST = 0.02


class Regressions(NamedTuple):
    columns: np.ndarray  # float32, centred, one per row
    gram: np.ndarray
    start: np.ndarray  # each variable's first column
    own_width: np.ndarray  # its linear term, or its indicators
    width: np.ndarray  # those and its spline terms
    dither: np.ndarray  # a row per variable, of jitter that breaks its ties
    is_tied: np.ndarray
    histogram: Histogram
    column_cost: float
    optional_cost: float


@kernel
def _spans(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    places = np.empty((ends - starts).sum(), np.int64)
    count = 0
    for span in range(len(starts)):
        for place in range(starts[span], ends[span]):
            places[count] = place
            count += 1
    return places


@kernel
def _block(gram: np.ndarray, places: np.ndarray, room: int) -> np.ndarray:
    block = np.zeros((len(places) + room, len(places) + room))
    for i in range(len(places)):
        for j in range(len(places)):
            block[i, j] = gram[places[i], places[j]]
    return block


@kernel
def _combined(weights: np.ndarray, columns: np.ndarray, places: np.ndarray) -> np.ndarray:
    total = np.zeros(columns.shape[1], np.float32)
    for i in range(len(places)):
        if weights[i] != 0.0:
            weight = np.float32(weights[i])
            column = columns[places[i]]
            for row in range(len(total)):
                total[row] += weight * column[row]
    return total


@kernel
def _covariances(columns: np.ndarray, places: np.ndarray, target: np.ndarray) -> np.ndarray:
    covariances = np.empty(len(places))
    for i in range(len(places)):
        covariances[i] = np.dot(columns[places[i]], target) / len(target)
    return covariances


@kernel
def _gaussian_score(residual: np.ndarray) -> float:
    """The log likelihood up to a constant: -n/2 ln(RSS / n)."""
    return -len(residual) / 2 * math.log(max(float(np.dot(residual, residual)) / len(residual), 1e-8))


@kernel
def _shape_gain(histogram: Histogram, residual: np.ndarray) -> float:
    """Overwrites `residual`."""
    return max(len(residual) * negentropy(histogram, residual) - SHAPE_COST, 0.0)


@kernel
def _joint_columns(
    columns: np.ndarray, paired: np.ndarray, owners: np.ndarray, fitted: np.ndarray, residual: np.ndarray
) -> np.ndarray:
    """Products of two parents' `paired` columns that correlate with the residual, and powers of the squashed fit."""
    size, rows = len(paired), len(residual)
    # The last parent's columns have no later partner.
    last_start = size - 1
    while last_start and owners[last_start - 1] == owners[-1]:
        last_start -= 1
    weighted = np.empty((last_start, rows), np.float32)
    for i in range(len(weighted)):
        product, column = weighted[i], columns[paired[i]]
        for row in range(rows):
            product[row] = column[row] * residual[row]
    # alignment[i, j] = Σ_rows residual · column i · column j
    alignment = inner_products(weighted, np.arange(len(weighted)), columns, paired, variable_bool(True))
    least = 2 * math.sqrt(np.dot(residual, residual))  # two standard errors
    joint = np.empty((_PRODUCTS + _INDEX_CURVES, rows), np.float32)
    count = 0
    while count < _PRODUCTS:
        first, second = -1, -1
        most = least
        for i in range(len(weighted)):
            for j in range(i + 1, size):
                if abs(alignment[i, j]) > most and owners[i] != owners[j]:
                    first, second = i, j
                    most = abs(alignment[i, j])
        if first < 0:
            break
        alignment[first, second] = 0.0
        product = joint[count]
        left, right = columns[paired[first]], columns[paired[second]]
        for row in range(rows):
            product[row] = left[row] * right[row]
        count += 1
    scale = np.float32(1 / (math.sqrt(np.dot(fitted, fitted) / rows) + 1e-6))
    line, square, cube = joint[count], joint[count + 1], joint[count + 2]
    for row in range(rows):
        # A Padé approximation of tanh, which vectorises.
        z = min(max(fitted[row] * scale, np.float32(-3)), np.float32(3))
        line[row] = z * (np.float32(27) + z * z) / (np.float32(27) + np.float32(9) * z * z)
        square[row] = line[row] * line[row]
        cube[row] = square[row] * line[row]
    means = np.dot(joint[: count + _INDEX_CURVES], np.full(rows, 1 / rows, np.float32))
    for k in range(len(means)):
        column = joint[k]
        mean = means[k]
        for row in range(rows):
            column[row] -= mean
    return joint[: len(means)]


@kernel
def _heteroskedastic_score(model: Regressions, residual: np.ndarray, places: np.ndarray) -> float:
    """For residual = scale · noise, with the scale regressed on those columns: the noise's score, less Σ ln scale."""
    rows = len(residual)
    magnitude = np.abs(residual)
    magnitude = magnitude * np.float32(rows / (np.dot(magnitude, np.ones(rows, np.float32)) + 1e-9)) - np.float32(1)
    gram = _block(model.gram, places, variable_int(0))
    cross = _covariances(model.columns, places, magnitude)
    variance = float(np.dot(magnitude, magnitude)) / rows
    weights, taken = select_columns(gram, cross, variance, variable_int(0), float(rows), model.optional_cost)
    if not taken:
        return -math.inf
    # exp(arcsinh(x)): linear where noise is large, and smoothly kept positive where it is small.
    scale = _combined(weights, model.columns, places)
    scale = np.maximum(scale + np.sqrt(scale * scale + np.float32(1)), np.float32(1e-4))
    log_scale = 0.0
    for first in range(0, rows, 16):  # a logarithm costs far more than a product
        product = 1.0
        for row in range(first, min(first + 16, rows)):
            product *= scale[row]
        log_scale += math.log(product)
    scaled = residual / scale
    cost = (taken + 1) * model.optional_cost
    return _gaussian_score(scaled) + _shape_gain(model.histogram, scaled) - log_scale - cost


@kernel
def numeric_score(model: Regressions, child: int, parents: np.ndarray) -> tuple[float, float, int]:
    """The score; the score with homoskedastic Gaussian residuals; and the number of nonlinear terms."""
    place = model.start[child]
    target = model.columns[place]
    dither = model.dither[child]
    rows = model.columns.shape[1]
    if not len(parents):
        gaussian = _gaussian_score(target)
        return gaussian + _shape_gain(model.histogram, target + dither), gaussian, 0
    first = model.start[parents]
    own_width = model.own_width[parents]
    width = model.width[parents]
    forced = own_width.sum()
    if 3 * forced > rows:
        return UNAFFORDABLE * len(parents), UNAFFORDABLE * len(parents), 0
    # Every parent's linear terms come first, since they are always included; then the spline terms.
    first_curve = first + own_width
    places = _spans(np.concatenate((first, first_curve)), np.concatenate((first_curve, first + width)))
    size = len(places)
    cross = model.gram[place][places]
    gram = _block(model.gram, places, variable_int(0))
    additive_weights, _ = select_columns(gram, cross, 1.0, forced, float(rows), model.optional_cost)
    additive = _combined(additive_weights, model.columns, places)

    paired = _spans(first, first + np.minimum(width, _PAIRED_COLUMNS))
    owners = np.searchsorted(first, paired, side="right")
    joint = _joint_columns(model.columns, paired, owners, additive, target - additive)
    all_joint = np.arange(len(joint))
    # With the parents' columns X and the joint columns J, the Gram matrix grows to [[X Xᵀ, X Jᵀ], [J Xᵀ, J Jᵀ]] / rows.
    gram = _block(model.gram, places, len(joint))
    overlap = inner_products(joint, all_joint, model.columns, places, variable_bool(False))
    among = inner_products(joint, all_joint, joint, all_joint, variable_bool(True))
    for i in range(len(joint)):
        for j in range(size):
            gram[size + i, j] = gram[j, size + i] = overlap[i, j] / rows
        for j in range(i, len(joint)):
            gram[size + i, size + j] = gram[size + j, size + i] = among[i, j] / rows
    cross = np.concatenate((cross, _covariances(joint, all_joint, target)))
    weights, taken = select_columns(gram, cross, 1.0, forced, float(rows), model.optional_cost)
    additive_part = _combined(weights, model.columns, places)
    joint_part = _combined(weights[size:], joint, all_joint)
    residual = target - additive_part - joint_part

    cost = forced * model.column_cost + taken * model.optional_cost
    cost += _ROUGH_GAIN * rows * len(parents) * min(taken / _ROUGH_COLUMNS, 1.0)
    gaussian = _gaussian_score(residual)
    best = gaussian + _shape_gain(model.histogram, residual + dither)
    if not model.is_tied[child]:  # a variance that shrinks to 0 at tied values would inflate the likelihood
        best = max(best, _heteroskedastic_score(model, residual, paired) - _HETEROSKEDASTIC_COST * rows)
    return best - cost, gaussian - cost, taken
