"""Forward selection of regression columns, on their Gram matrix."""

import math

import numpy as np

from .compiling import kernel
from .gram import SINGULAR


@kernel
def select_columns(
    gram: np.ndarray, cross: np.ndarray, variance: float, forced: int, rows: float, cost: float
) -> tuple[np.ndarray, int]:
    """Take the first `forced` columns, then the best of the rest while one gains over `cost` nats.

    Returns the least-squares weights of all columns, and how many optional ones were taken.
    """
    # A Cholesky factor, taken x size, grows by a row for each column taken. Given those columns, `left` is each
    # column's variance, `cross` its covariance with the target, and `variance` the target's.
    size = len(cross)
    factor = np.empty((size, size))
    chosen = np.empty(size, np.int64)
    projections = np.empty(size)
    left = np.empty(size)
    cross = cross.copy()
    for column in range(size):
        left[column] = gram[column, column]
    taken = optional = 0
    for step in range(size):
        best = step
        if step >= forced:
            # A column gains -m/2 ln(1 - explained / variance) nats, for m = rows - taken. At `most` that equals `cost`.
            best = -1
            most = variance * -math.expm1(-2.0 * cost / max(rows - taken, 1.0))
            for column in range(forced, size):
                if left[column] > 1e-4 * gram[column, column] + SINGULAR:
                    explained = cross[column] ** 2 / left[column]
                    if explained > most:
                        best, most = column, explained
            if best < 0 or 4 * taken > rows or variance < SINGULAR:
                break
            optional += 1
        elif left[best] <= SINGULAR:
            continue
        root = math.sqrt(left[best])
        for column in range(size):
            factor[taken, column] = gram[best, column]
        for earlier in range(taken):
            overlap = factor[earlier, best]
            for column in range(size):
                factor[taken, column] -= overlap * factor[earlier, column]
        projections[taken] = cross[best] / root
        chosen[taken] = best
        for column in range(size):
            factor[taken, column] /= root
            left[column] -= factor[taken, column] ** 2
            cross[column] -= factor[taken, column] * projections[taken]
        variance -= projections[taken] ** 2
        taken += 1
    weights = np.zeros(size)
    for i in range(taken - 1, -1, -1):
        value = projections[i]
        for j in range(i + 1, taken):
            value -= factor[i, chosen[j]] * weights[chosen[j]]
        weights[chosen[i]] = value / factor[i, chosen[i]]
    return weights, optional
