"""Least squares on a Gram matrix, by a Cholesky factor that is kept between calls.

Successive scores and tests mostly differ in their last variable. The factor is therefore a stack of
columns, and only the rows after the first difference are computed again. Each column also keeps its row when it leaves
the stack, since it soon returns above mostly the same columns.
"""

import math
from typing import NamedTuple

import numpy as np

from .compiling import inner_kernel, summing_inner_kernel, variable_int

# A column with less unexplained variance than this is a function of those before it.
SINGULAR = 1e-9
MAX_COLUMNS = 400
_MANY_COLUMNS = 6


class Gram(NamedTuple):
    matrix: np.ndarray
    diagonal: np.ndarray
    start: np.ndarray  # each variable's first column
    own_width: np.ndarray  # its columns as an effect
    width: np.ndarray  # its columns as a cause
    factor: np.ndarray  # a row for each column of `matrix`, with an entry for each column below it on the stack
    below: np.ndarray  # the columns that those entries belong to; -1 ends them
    variance: np.ndarray  # of each stacked column, given those before it
    inverse_root: np.ndarray
    stack: np.ndarray  # the last cell holds the number of valid rows


def new_gram(matrix: np.ndarray, start: np.ndarray, own_width: np.ndarray, width: np.ndarray) -> Gram:
    size = min(len(matrix), MAX_COLUMNS)
    below = np.empty((len(matrix), size), np.int32)
    below[:, 0] = -1
    return Gram(
        matrix,
        matrix.diagonal().copy(),
        start,
        own_width,
        width,
        np.empty((len(matrix), size)),
        below,
        np.empty(size),
        np.empty(size),
        np.zeros(size + 1, np.int64),
    )


@summing_inner_kernel
def _dot(left: np.ndarray, right: np.ndarray, size: int) -> float:
    total = 0.0
    for i in range(size):
        total += left[i] * right[i]
    return total


@inner_kernel
def _fill_row(gram: Gram, column: int, depth: int) -> None:
    """Its row of the factor L of G, at depth d: L[d, i] = (G[d, i] - Σ_j<i L[i, j] L[d, j]) / L[i, i]."""
    row, below, stack = gram.factor[column], gram.below[column], gram.stack
    kept = 0
    while kept < depth and below[kept] == stack[kept]:
        kept += 1
    for i in range(kept, depth):
        row[i] = (gram.matrix[column, stack[i]] - _dot(gram.factor[stack[i]], row, i)) * gram.inverse_root[i]
        below[i], below[i + 1] = stack[i], -1


@inner_kernel
def loading(gram: Gram, upper: int, lower: int) -> float:
    """The factor's entry for two places on the stack."""
    return gram.factor[gram.stack[upper], lower]


@inner_kernel
def push_columns(gram: Gram, depth: int, first: int, count: int) -> int:
    """Stack `count` columns at `depth`. Returns the new depth, or -1 if they do not fit."""
    stack = gram.stack
    if depth < 0 or depth + count > len(gram.variance):
        return -1
    for column in range(first, first + count):
        if depth >= stack[-1] or stack[depth] != column:
            _fill_row(gram, column, depth)
            # L[d, d]² = G[d, d] - Σ_i<d L[d, i]²
            left = gram.diagonal[column] - _dot(gram.factor[column], gram.factor[column], depth)
            gram.variance[depth] = max(left, SINGULAR)
            gram.inverse_root[depth] = 1.0 / math.sqrt(left) if left > SINGULAR else 0.0
            stack[depth] = column
            stack[-1] = depth + 1
        depth += 1
    return depth


@inner_kernel
def push_causes(gram: Gram, variables: np.ndarray, count: int) -> int:
    """Categories with many levels go first, where their costly rows change least often."""
    depth = variable_int(0)
    for are_many in (True, False):
        for variable in variables[:count]:
            if (gram.own_width[variable] > _MANY_COLUMNS) == are_many:
                depth = push_columns(gram, depth, gram.start[variable], gram.width[variable])
    return depth


@inner_kernel
def unexplained(gram: Gram, depth: int, variable: int) -> tuple[float, int]:
    """Log determinant and rank of a variable's covariance given the stack. Rank -1: no room."""
    top = push_columns(gram, depth, gram.start[variable], gram.own_width[variable])
    if top < 0:
        return 0.0, -1
    log_determinant = 0.0
    rank = 0
    for i in range(depth, top):
        log_determinant += math.log(gram.variance[i])
        rank += int(gram.inverse_root[i] > 0.0)
    return log_determinant, rank


@inner_kernel
def fill_residual(gram: Gram, depth: int, features: np.ndarray, out: np.ndarray, weights: np.ndarray) -> None:
    """Residual of the column stacked at `depth` on the columns below it."""
    for row in range(len(out)):
        out[row] = features[gram.stack[depth], row]
    # Back substitution: Lᵀ weights = L[depth, :depth], for the factor L of the columns below.
    for i in range(depth - 1, -1, -1):
        value = loading(gram, depth, i)
        for j in range(i + 1, depth):
            value -= loading(gram, j, i) * weights[j]
        weights[i] = value * gram.inverse_root[i]
        weight = np.float32(weights[i])
        column = gram.stack[i]
        for row in range(len(out)):
            out[row] -= weight * features[column, row]


@inner_kernel
def variances_with_each(gram: Gram, depth: int, columns: np.ndarray, work: np.ndarray) -> float:
    """The variance of the last of `columns` given the stack. `work[-1, c]` gets that given `columns[c]` as well."""
    count = len(columns)
    target = columns[-1]
    # Given the stack, left[c] = var(c) and cross[c] = cov(c, target). work[i, c] is entry i of c's row of the factor.
    left = work[-1]
    cross = work[-2]
    for c in range(count):
        left[c] = gram.diagonal[columns[c]]
        cross[c] = gram.matrix[target, columns[c]]
    for i in range(depth):
        row = work[i]
        source = gram.matrix[gram.stack[i]]
        scale = gram.inverse_root[i]
        for c in range(count):
            row[c] = source[columns[c]]
        for j in range(i):
            overlap = loading(gram, i, j)
            earlier = work[j]
            for c in range(count):
                row[c] -= overlap * earlier[c]
        target_loading = row[count - 1] * scale
        for c in range(count):
            row[c] *= scale
            left[c] -= row[c] * row[c]
            cross[c] -= row[c] * target_loading
    variance = left[count - 1]
    for c in range(count):
        # var(target | c) = var(target) - cov(c, target)² / var(c)
        explained = cross[c] * cross[c] / left[c] if left[c] > SINGULAR else 0.0
        left[c] = max(variance - explained, SINGULAR)
    return max(variance, SINGULAR)
