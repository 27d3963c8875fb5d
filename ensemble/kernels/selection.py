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
    size = len(cross)
    factor, chosen, projections = np.empty((size, size)), np.empty(size, np.int64), np.empty(size)
    left, cross = np.empty(size), cross.copy()
    for column in range(size):
        left[column] = gram[column, column]
    taken = optional = 0
    for step in range(size):
        best = step
        if step >= forced:
            best, most = -1, variance * -math.expm1(-2.0 * cost / max(rows - taken, 1.0))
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
        projections[taken], chosen[taken] = cross[best] / root, best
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
