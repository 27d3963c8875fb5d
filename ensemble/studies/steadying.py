"""Removing what drives every column of a series at once: unit levels, seasons, trends and unit roots."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from ..text import listed
from .clock import Clock
from .levels import unit_means

_ALPHA = 0.002  # for all columns together; removing what is not there costs a few rows' worth of evidence
_HARMONICS = 6
_FEWEST_CYCLES = 3
_SHORTEST_TESTED = 30  # steps of one unit; in fewer, a unit root cannot be told from a level
_MOST_MEMORY = 0.9


@dataclass(frozen=True, eq=False)
class Series:
    """Rows in order of unit and time."""

    names: Sequence[str]
    units: np.ndarray
    clock: Clock

    def earlier(self, lag: int) -> np.ndarray:
        """For each row the row `lag` steps before it in its unit, or -1."""
        # One rising number for each (unit, step), with units so far apart that no lag reaches the one before.
        stride = 2 * int(self.clock.steps.max()) + 2 + lag
        moments = self.units * stride + self.clock.steps
        place = np.minimum(np.searchsorted(moments, moments - lag), len(moments) - 1)
        return np.where(moments[place] == moments - lag, place, -1)

    def shifted(self, values: np.ndarray, lag: int) -> np.ndarray:
        place = self.earlier(lag)
        return np.where(place >= 0, values[..., place], np.nan)

    def centred(self, values: np.ndarray) -> np.ndarray:
        return values - unit_means(values, self.units)[:, self.units]


def _residuals(regressors: np.ndarray, values: np.ndarray) -> np.ndarray:
    design = np.vstack([np.ones(len(values)), regressors]).T
    known = ~(np.isnan(values) | np.isnan(design).any(axis=1))
    return values - design @ np.linalg.lstsq(design[known], values[known])[0]


def _p_value(series: Series, values: np.ndarray, regressors: np.ndarray, given: np.ndarray) -> float:
    """An F test of the regressors. The column's own past is held fixed, since memory alone mimics a trend."""
    given = np.vstack([given, series.shifted(values, 1), series.shifted(values, 2)])
    restricted = _residuals(given, values)
    full = _residuals(np.vstack([given, regressors]), values)
    freedom = np.count_nonzero(~np.isnan(full)) - len(given) - len(regressors) - 1
    if freedom < 5:
        return 1.0
    # F = (RSS_restricted / RSS_full - 1) * freedom / regressors
    ratio = (np.nansum(restricted**2) / (np.nansum(full**2) + 1e-12) - 1) * freedom / len(regressors)
    return float(stats.f.sf(ratio, len(regressors), freedom))


def _waves(steps: np.ndarray, period: float) -> np.ndarray:
    """Cosines and sines of 2 pi k step / period for the first harmonics k, as waves x rows."""
    harmonics = np.arange(1, min(_HARMONICS, int(period // 2)) + 1)
    phases = 2 * np.pi / period * harmonics[:, None] * steps
    waves = np.vstack([np.cos(phases), np.sin(phases)])
    return waves[waves.std(axis=1) > 1e-6]


def _likely_periods(series: Series, values: np.ndarray) -> list[float]:
    """Without a calendar: the usual cycles of months, days and hours, and the highest peak of the spectrum."""
    steps = series.clock.steps
    changes = np.nan_to_num(values - series.shifted(values, 1))
    length = int(steps.max()) + 1
    if length > 50 * len(steps):
        return []
    # Padded to 8 times the length, so that bin k has the period 8 * length / k.
    by_step = (np.bincount(steps, change / (change.std() + 1e-9)) for change in changes)
    spectra = [np.fft.rfft(signal, 8 * length) for signal in by_step]
    power = (np.abs(spectra) ** 2).sum(axis=0)
    lowest = 8 * 2 * _FEWEST_CYCLES
    peak = 8 * length / (lowest + int(np.argmax(power[lowest:]))) if len(power) > lowest else 0.0
    is_nearly_whole = abs(peak - round(peak)) < peak**2 / length / 4
    return [4, 7, 12, 24, 52, 365.25, round(peak) if is_nearly_whole else peak]


def _seasons(series: Series, values: np.ndarray) -> tuple[list[float], np.ndarray]:
    steps = series.clock.steps
    found: list[float] = []
    periods = series.clock.periods if series.clock.pace else _likely_periods(series, values)
    # A peak was picked among all frequencies, which its test must pay for.
    alpha = _ALPHA / len(values) / (1 if series.clock.pace else len(np.unique(steps)))
    periods = [period for period in periods if 2 <= period <= (steps.max() + 1) / _FEWEST_CYCLES]
    waves: np.ndarray = np.empty((0, len(steps)))
    while periods:
        given = np.vstack([steps / steps.max(), waves])
        p_values = []
        for period in periods:
            season = _waves(steps, period)
            p_values.append(min(_p_value(series, column, season, given) for column in values))
        if min(p_values) > alpha:
            break
        found.append(periods.pop(int(np.argmin(p_values))))
        waves = np.vstack([waves, _waves(steps, found[-1])])
    return found, waves


def _unit_roots(series: Series, values: np.ndarray) -> np.ndarray:
    """The columns that wander, by the augmented Dickey-Fuller test (Said and Dickey 1984) with a trend."""
    from statsmodels.tsa.stattools import adfuller

    p_values = np.zeros(len(values))
    longest_units = np.argsort(-np.bincount(series.units), kind="stable")[:10]
    for place, column in enumerate(values):
        found = []
        for unit in longest_units:
            known = column[(series.units == unit) & ~np.isnan(column)]
            if len(known) >= _SHORTEST_TESTED and np.ptp(known):
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")  # of a series that its trend fits exactly
                    found.append(adfuller(known, maxlag=1, regression="ct", autolag=None)[1])
        p_values[place] = stats.combine_pvalues(np.clip(found, 1e-12, 1)).pvalue if found else 0.0
    # One test errs often. Where most columns wander the doubtful ones do too, and where few do they do not.
    most_wander = np.mean(p_values > 0.1) > 0.5
    return p_values > (0.001 if most_wander else 0.4)


def _without_unit_levels(series: Series, values: np.ndarray) -> np.ndarray:
    """A unit's mean holds its level, and also the mean of its shocks. Removing both makes the past look like a negative
    cause (Nickell 1981), so a random draw with the covariance of the second is put back."""
    centred = series.centred(values)
    sizes = np.bincount(series.units)
    now = np.nan_to_num(centred)
    before = np.nan_to_num(series.shifted(centred, 1))
    has_past = series.earlier(1) >= 0
    share = len(sizes) / len(series.units)  # 1 / T, where a unit has T steps on average
    lag_0 = now @ now.T / now.shape[1]
    lag_1 = now @ before.T / max(has_past.sum(), 1)
    # `lost` is the covariance of a mean of T steps of x_t = A x_(t-1) + noise, which centring took from both lags.
    # It is the fixed point of these equations, in which each matrix is quantities x quantities and A is `memory`:
    #   A = (lag_1 + lost) (lag_0 + lost)^-1
    #   S = I / 2 + sum_(0 < k < T) (1 - k / T) A^k
    #   lost = (S (lag_0 + lost) + (lag_0 + lost) S') / T
    identity = np.eye(len(values))
    lost = np.zeros_like(lag_0)
    for _ in range(8):
        memory = (lag_1 + lost) @ np.linalg.pinv(lag_0 + lost)
        memory *= min(1.0, _MOST_MEMORY / (np.abs(np.linalg.eigvals(memory)).max() + 1e-9))
        length = round(1 / share)
        power = identity
        total = identity / 2
        for lag in range(1, min(length, 100)):
            power = power @ memory
            total = total + (1 - lag / length) * power
        lost = share * (total @ (lag_0 + lost) + (lag_0 + lost) @ total.T)
    variances, axes = np.linalg.eigh(lost)
    draws = np.random.default_rng(0).normal(size=(len(values), len(sizes)))
    if len(sizes) > len(values):  # whitened, so that chance adds no covariance of its own
        draws = np.linalg.qr(draws.T)[0].T * len(sizes) ** 0.5
    # Quantities x units, with covariance lost * T / size for a unit of that size.
    levels = (axes * np.sqrt(np.maximum(variances, 0))) @ draws / np.sqrt(sizes * share)
    return centred + levels[:, series.units]


def steadied(series: Series, values: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Quantities x rows, and what was done in words. A regressor is removed from every column, which leaves the
    links among them as they were (Frisch and Waugh 1933)."""
    is_panel = bool(series.units.any())
    done = []
    line = (series.clock.steps / series.clock.steps.max())[None]
    periods, waves = _seasons(series, series.centred(values))
    if periods:
        done.append("removed a season of " + " and one of ".join(f"{period:.4g} steps" for period in periods))
    wandering = _unit_roots(series, np.array([_residuals(waves, column) for column in values]))
    if wandering.any():
        values = np.where(wandering[:, None], values - series.shifted(values, 1), values)
        names = [name for name, wanders in zip(series.names, wandering) if wanders]
        done.append(f"took the change per step in place of {listed(names)}, which wander and do not return to a level")
    centred = series.centred(values)
    regressors = waves
    if min(_p_value(series, column, line, waves) for column in centred) < _ALPHA * 5 / len(values):
        regressors = np.vstack([waves, line])
        done.append("removed a straight trend")
    if len(regressors):
        values = np.array([_residuals(series.centred(regressors), column) for column in centred])
    if is_panel:
        values = _without_unit_levels(series, values)
        done.append("removed each unit's own level")
    return values, done
