"""Removing what drives every column of a series at once: unit levels, seasons, trends and unit roots."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from ..text import listed
from .clock import Clock
from .levels import unit_means

_LEVEL = 0.002  # for all columns together; removing what is not there costs a few rows' worth of evidence
_HARMONICS, _FEWEST_CYCLES = 6, 3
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
        moments = self.units * (2 * int(self.clock.steps.max()) + 2 + lag) + self.clock.steps
        place = np.minimum(np.searchsorted(moments, moments - lag), len(moments) - 1)
        return np.where(moments[place] == moments - lag, place, -1)

    def shifted(self, values: np.ndarray, lag: int) -> np.ndarray:
        return np.where((place := self.earlier(lag)) >= 0, values[..., place], np.nan)

    def centred(self, values: np.ndarray) -> np.ndarray:
        return values - unit_means(values, self.units)[:, self.units]


def _left_by(regressors: np.ndarray, values: np.ndarray) -> np.ndarray:
    design = np.vstack([np.ones(len(values)), regressors]).T
    known = ~(np.isnan(values) | np.isnan(design).any(axis=1))
    return values - design @ np.linalg.lstsq(design[known], values[known])[0]


def _p_value(series: Series, values: np.ndarray, regressors: np.ndarray, given: np.ndarray) -> float:
    """An F test of the regressors. The column's own past is held fixed, since memory alone mimics a trend."""
    given = np.vstack([given, series.shifted(values, 1), series.shifted(values, 2)])
    without, within = (_left_by(own, values) for own in (given, np.vstack([given, regressors])))
    freedom = np.count_nonzero(~np.isnan(within)) - len(given) - len(regressors) - 1
    if freedom < 5:
        return 1.0
    ratio = (np.nansum(without**2) / (np.nansum(within**2) + 1e-12) - 1) * freedom / len(regressors)
    return float(stats.f.sf(ratio, len(regressors), freedom))


def _waves(steps: np.ndarray, period: float) -> np.ndarray:
    phases = 2 * np.pi / period * np.arange(1, min(_HARMONICS, int(period // 2)) + 1)[:, None] * steps
    waves = np.vstack([np.cos(phases), np.sin(phases)])
    return waves[waves.std(axis=1) > 1e-6]


def _likely_periods(series: Series, values: np.ndarray) -> list[float]:
    """Without a calendar: the usual cycles of months, days and hours, and the highest peak of the spectrum."""
    steps = series.clock.steps
    changes = np.nan_to_num(values - series.shifted(values, 1))
    length = int(steps.max()) + 1
    if length > 50 * len(steps):
        return []
    spectra = [np.fft.rfft(np.bincount(steps, own / (own.std() + 1e-9)), 8 * length) for own in changes]
    power = (np.abs(spectra) ** 2).sum(axis=0)
    lowest = 8 * 2 * _FEWEST_CYCLES
    peak = 8 * length / (lowest + int(np.argmax(power[lowest:]))) if len(power) > lowest else 0.0
    return [4, 7, 12, 24, 52, 365.25, round(peak) if abs(peak - round(peak)) < peak**2 / length / 4 else peak]


def _seasons(series: Series, values: np.ndarray) -> tuple[list[float], np.ndarray]:
    steps, found = series.clock.steps, list[float]()
    periods = series.clock.periods if series.clock.pace else _likely_periods(series, values)
    # A peak was picked among all frequencies, which its test must pay for.
    level = _LEVEL / len(values) / (1 if series.clock.pace else len(np.unique(steps)))
    periods = [own for own in periods if 2 <= own <= (steps.max() + 1) / _FEWEST_CYCLES]
    waves: np.ndarray = np.empty((0, len(steps)))
    while periods:
        given = np.vstack([steps / steps.max(), waves])
        chances = [min(_p_value(series, own, _waves(steps, period), given) for own in values) for period in periods]
        if min(chances) > level:
            break
        found.append(periods.pop(int(np.argmin(chances))))
        waves = np.vstack([waves, _waves(steps, found[-1])])
    return found, waves


def _unit_roots(series: Series, values: np.ndarray) -> np.ndarray:
    """The columns that wander, by the augmented Dickey-Fuller test (Said and Dickey 1984) with a trend."""
    from statsmodels.tsa.stattools import adfuller

    chances = np.zeros(len(values))
    for place, own in enumerate(values):
        found = []
        for unit in np.argsort(-np.bincount(series.units), kind="stable")[:10]:
            known = own[(series.units == unit) & ~np.isnan(own)]
            if len(known) >= _SHORTEST_TESTED and np.ptp(known):
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")  # of a series that its trend fits exactly
                    found.append(adfuller(known, maxlag=1, regression="ct", autolag=None)[1])
        chances[place] = stats.combine_pvalues(np.clip(found, 1e-12, 1)).pvalue if found else 0.0
    # One test errs often. Where most columns wander the doubtful ones do too, and where few do they do not.
    return chances > (0.001 if np.mean(chances > 0.1) > 0.5 else 0.4)


def _without_unit_levels(series: Series, values: np.ndarray) -> np.ndarray:
    """A unit's mean holds its level, and also the mean of its shocks. Removing both makes the past look like a negative
    cause (Nickell 1981), so a random draw with the covariance of the second is put back."""
    centred, sizes = series.centred(values), np.bincount(series.units)
    now, before = np.nan_to_num(centred), np.nan_to_num(series.shifted(centred, 1))
    has_past, share = series.earlier(1) >= 0, len(sizes) / len(series.units)
    lag_0, lag_1 = now @ now.T / now.shape[1], now @ before.T / max(has_past.sum(), 1)
    identity, lost = np.eye(len(values)), np.zeros_like(lag_0)
    for _ in range(8):
        memory = (lag_1 + lost) @ np.linalg.pinv(lag_0 + lost)
        memory *= min(1.0, _MOST_MEMORY / (np.abs(np.linalg.eigvals(memory)).max() + 1e-9))
        # The covariance of a mean of T steps of a first-order vector autoregression.
        length, power, total = round(1 / share), identity, identity / 2
        for lag in range(1, min(length, 100)):
            power = power @ memory
            total = total + (1 - lag / length) * power
        lost = share * (total @ (lag_0 + lost) + (lag_0 + lost) @ total.T)
    spread, axes = np.linalg.eigh(lost)
    draws = np.random.default_rng(0).normal(size=(len(values), len(sizes)))
    if len(sizes) > len(values):  # whitened, so that chance adds no covariance of its own
        draws = np.linalg.qr(draws.T)[0].T * len(sizes) ** 0.5
    levels = (axes * np.sqrt(np.maximum(spread, 0))) @ draws / np.sqrt(sizes * share)
    return centred + levels[:, series.units]


def steadied(series: Series, values: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Quantities x rows, and what was done in words. A regressor is removed from every column, which leaves the
    links among them as they were (Frisch and Waugh 1933)."""
    is_panel, done = bool(series.units.any()), []
    line = (series.clock.steps / series.clock.steps.max())[None]
    periods, waves = _seasons(series, series.centred(values))
    if periods:
        done.append("removed a season of " + " and one of ".join(f"{period:.4g} steps" for period in periods))
    wandering = _unit_roots(series, np.array([_left_by(waves, own) for own in values]))
    if wandering.any():
        values = np.where(wandering[:, None], values - series.shifted(values, 1), values)
        names = [name for name, own in zip(series.names, wandering) if own]
        done.append(f"took the change per step in place of {listed(names)}, which wander and do not return to a level")
    centred, regressors = series.centred(values), waves
    if min(_p_value(series, own, line, waves) for own in centred) < _LEVEL * 5 / len(values):
        regressors = np.vstack([waves, line])
        done.append("removed a straight trend")
    if len(regressors):
        values = np.array([_left_by(series.centred(regressors), own) for own in centred])
    if is_panel:
        values = _without_unit_levels(series, values)
        done.append("removed each unit's own level")
    return values, done
