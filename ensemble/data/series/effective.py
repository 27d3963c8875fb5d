"""The effective number of rows behind a correlation of two series (Bartlett 1935; Dutilleul 1993).

If u and v are independent z-scores, Var(Σ u v) = Σ over all pairs of rows (r, s) of Cov(u_r, u_s) Cov(v_r, v_s).
Pairs of rows share a covariance if they are equally far apart in time, and both of one unit or of different units.
"""

import math

import numpy as np
import scipy

from .timeline import Timeline

_MOST_CELLS = 40_000  # units x steps; beyond that, neighbouring steps are merged


def _lagged_products(sums: np.ndarray) -> np.ndarray:
    """From columns x units x steps, the sum over units and steps t of x_t x_(t+h), as columns x lags h."""
    steps = sums.shape[-1]
    length = scipy.fft.next_fast_len(2 * steps, real=True)
    power = (np.abs(scipy.fft.rfft(sums, length)) ** 2).sum(axis=1)
    return scipy.fft.irfft(power, length)[:, :steps]


def _products_by_class(timeline: Timeline, values: np.ndarray) -> np.ndarray:
    """Columns x (of one unit, across units) x lags: the sum of x_r x_s over such ordered pairs of different rows."""
    units = int(timeline.units.max()) + 1
    width = math.ceil((timeline.steps.max() + 1) / max(_MOST_CELLS // units, 1))
    steps = timeline.steps // width
    count = int(steps.max()) + 1
    cells = timeline.units * count + steps
    sums = np.array([np.bincount(cells, column, units * count) for column in values]).reshape(-1, units, count)
    of_one_unit = _lagged_products(sums)
    across_units = _lagged_products(sums.sum(axis=1, keepdims=True)) - of_one_unit
    of_one_unit[:, 0] -= np.vecdot(values, values)
    both_orders = np.where(np.arange(count) > 0, 2, 1)
    return np.stack([of_one_unit, across_units], axis=1) * both_orders


def effective_rows(timeline: Timeline, scores: np.ndarray, reach: float = math.inf) -> np.ndarray:
    """From z-scores (columns x rows), the number of independent rows that each pair of columns is worth.

    Lags count less and less up to `reach`, a share of the whole time, as in Newey and West (1987).
    """
    rows = len(timeline)
    products = _products_by_class(timeline, np.vstack([np.ones(rows), scores]))
    pairs, products = products[0].round(), products[1:]
    taper = np.maximum(1 - np.linspace(0, 1, pairs.shape[1]) / reach, 0)
    weighted = (products * np.sqrt(taper / np.maximum(pairs, 1)))[:, pairs > 0]
    variance = rows + np.maximum(weighted @ weighted.T, 0)
    return 1 + rows * (rows - 1) / variance


def z_of_correlation(squared: np.ndarray, rows: np.ndarray, tested: int = 1) -> np.ndarray:
    """The F test of R² with `tested` regressors in so many rows, as the normal score of a two-sided test."""
    freedom = np.maximum(rows - 1 - tested, 0.1)
    # The tail of F is an incomplete beta function. Where that underflows, the likelihood ratio stands in.
    unexplained = np.clip(1 - squared, 1e-9, 1)
    tail = scipy.special.betainc(freedom / 2, tested / 2, unexplained)
    return np.where(tail > 1e-300, -scipy.special.ndtri(tail / 2), np.sqrt(-freedom * np.log(unexplained)))
