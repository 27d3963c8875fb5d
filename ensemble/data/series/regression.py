"""Least squares on series with missing values. Regressors are stacked as rows."""

import numpy as np
import scipy

from .timeline import Timeline

_FEWEST_FREEDOM = 5


def residuals(regressors: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The residuals of one column, regressed on a constant and the regressors.

    This is not `least_squares`, whose normal equations square the condition number, which is already huge for harmonics
    over part of their cycle. Also, runs of format 2 know their table by a hash of exactly these numbers.
    """
    design = np.vstack([np.ones(len(values)), regressors]).T
    known = ~(np.isnan(values) | np.isnan(design).any(axis=1))
    return values - design @ np.linalg.lstsq(design[known], values[known])[0]


def p_value_of(timeline: Timeline, values: np.ndarray, regressors: np.ndarray, given: np.ndarray, lags: int) -> float:
    """An F test of the regressors, given `lags` own lags, since autocorrelation alone can mimic a trend."""
    given = np.vstack([given, *(timeline.shifted(values, lag) for lag in range(1, lags + 1))])
    restricted = residuals(given, values)
    full = residuals(np.vstack([given, regressors]), values)
    freedom = np.count_nonzero(~np.isnan(full)) - len(given) - len(regressors) - 1
    if freedom < _FEWEST_FREEDOM or not len(regressors):
        return 1.0
    # F = (RSS_restricted / RSS_full - 1) * freedom / regressors
    ratio = (np.nansum(restricted**2) / (np.nansum(full**2) + 1e-12) - 1) * freedom / len(regressors)
    return float(scipy.stats.f.sf(ratio, len(regressors), freedom))


def innovations(timeline: Timeline, values: np.ndarray, lags: int) -> np.ndarray:
    """The residuals of each column's autoregression of order `lags`, as variables x rows."""
    past = np.array([timeline.shifted(values, lag) for lag in range(1, lags + 1)])
    return np.array([residuals(past[:, place], column) for place, column in enumerate(values)])
