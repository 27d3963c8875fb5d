"""Tests for unit roots and for cointegration."""

import warnings

import numpy as np
import scipy

from .regression import residuals
from .timeline import Timeline

_SHORTEST_TESTED = 30  # steps of one unit; in fewer, a unit root cannot be told from a fixed effect
_TESTED_UNITS, _TESTED_STEPS = 10, 5000
_MOST_LAGS = 8
_MOST_PARTNERS = 3
_ALPHA = 0.01


def _p_of_unit_root(timeline: Timeline, column: np.ndarray) -> float:
    """The augmented Dickey-Fuller test (Said and Dickey 1984) with a trend, at the lag that BIC prefers."""
    from statsmodels.tsa.stattools import adfuller

    p_values = []
    for unit in np.argsort(-np.bincount(timeline.units), kind="stable")[:_TESTED_UNITS]:
        known = column[(timeline.units == unit) & ~np.isnan(column)][-_TESTED_STEPS:]
        if len(known) >= _SHORTEST_TESTED and np.ptp(known):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of a series that its trend fits exactly
                most = min(_MOST_LAGS, len(known) // 15)
                p_values.append(adfuller(known, maxlag=most, regression="ct", autolag="BIC")[1])
    if not p_values:
        return 0.0
    return float(scipy.stats.combine_pvalues(np.clip(np.nan_to_num(p_values), 1e-12, 1)).pvalue)


def has_unit_root(timeline: Timeline, values: np.ndarray) -> np.ndarray:
    """Marks the columns with a unit root. A single test often errs, so doubtful columns follow the majority."""
    p_values = np.array([_p_of_unit_root(timeline, column) for column in values])
    most_have_roots = np.mean(p_values > 0.1) > 0.5
    return p_values > (0.001 if most_have_roots else 0.4)


def _partners(change: np.ndarray, own: np.ndarray, others: np.ndarray) -> list[int]:
    """The fewest other columns that a column is cointegrated with, by the t-test of b in an error-correction model:

    change_t = b own_(t-1) + c' others_(t-1) + noise

    MacKinnon's (1994) p-values for Engle and Granger's test are slightly conservative for it.
    """
    from statsmodels.tsa.adfvalues import mackinnonp

    chosen: list[int] = []
    for _ in range(min(_MOST_PARTNERS, len(others))):
        # Candidates x rows: the change and the own level, after regressing on that candidate too.
        squares = (others**2).sum(axis=1, keepdims=True) + 1e-12
        changes = change - (others @ change)[:, None] / squares * others
        levels = own - (others @ own)[:, None] / squares * others
        correlations = (changes * levels).sum(axis=1) / np.sqrt(
            (changes**2).sum(axis=1) * (levels**2).sum(axis=1) + 1e-24
        )
        best = int(np.argmin(correlations))
        chosen.append(best)
        t = correlations[best] * np.sqrt(len(change) / max(1 - correlations[best] ** 2, 1e-12))
        if mackinnonp(t, "ct", len(chosen) + 1) * len(others) ** (len(chosen) + 1) < _ALPHA:
            return chosen
        change, own = changes[best], levels[best]
        others = others - np.outer(others @ others[best], others[best]) / squares[best]
    return []


def is_cointegrated(timeline: Timeline, values: np.ndarray) -> np.ndarray:
    """Marks the unit-root columns that are cointegrated. Differencing them would hide their error correction."""
    recent = slice(-_TESTED_STEPS, None)
    values = timeline.centred(values)[:, recent]
    timeline = timeline.of_rows(recent)
    before = timeline.shifted(values, 1)
    changes = values - before
    is_member = np.zeros(len(values), bool)
    for place, change in enumerate(changes if len(values) > 1 else ()):
        given = np.vstack([timeline.steps / timeline.steps.max(), timeline.shifted(change, 1)])
        rows = ~np.isnan(given).any(axis=0) & ~np.isnan(change)
        if rows.sum() < _SHORTEST_TESTED:
            continue
        levels = np.nan_to_num([residuals(given[:, rows], level[rows]) for level in before])
        others = np.delete(np.arange(len(values)), place)
        if partners := _partners(residuals(given[:, rows], change[rows]), levels[place], levels[others]):
            is_member[[place, *others[partners]]] = True
    return is_member
