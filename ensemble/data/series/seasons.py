"""Seasonality: the cycles of the calendar, and other periods that repeat many times."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import scipy

from ..designs.clock import DAY
from .plan import Season
from .regression import p_value_of
from .timeline import Timeline

_ALPHA = 0.002  # for all columns together; removing a spurious season costs only a few degrees of freedom
_FIRST_HARMONICS, _MOST_HARMONICS = 6, 24
_USUAL_PERIODS = (4, 7, 12, 24, 52, 365.25)  # of quarters, days, months and hours that came without dates
_CYCLES_OF_CALENDAR, _CYCLES_OF_USUAL, _CYCLES_OF_OTHER = 2, 3, 10
_OWN_LAGS = 3
_NEIGHBOURS, _ALPHA_OF_POWER = 15, 0.01
_CLEAR = 1e-8
_TESTED_ROWS, _TESTED_COLUMNS = 5000, 100


def _waves(timeline: Timeline, season: Season, first: int = 1) -> np.ndarray:
    """Cosines and sines of 2 pi k step / period for the harmonics k, as waves x rows."""
    harmonics = np.arange(first, min(season.harmonics, int(season.period // 2)) + 1)
    phases = 2 * np.pi / season.period * harmonics[:, None] * timeline.steps
    waves = np.vstack([np.cos(phases), np.sin(phases)])
    if season.is_of_weekends:
        waves = np.vstack([waves, np.ones(len(timeline))]) * timeline.clock.is_weekend
    return waves[waves.std(axis=1) > 1e-6]


def waves_of(timeline: Timeline, seasons: Iterable[Season]) -> np.ndarray:
    return np.vstack([np.empty((0, len(timeline))), *(_waves(timeline, season) for season in seasons)])


def _highest_peak(timeline: Timeline, values: np.ndarray) -> Iterator[float]:
    """The period with the most power in the columns' changes, among those that fit in many times."""
    length = int(timeline.steps.max()) + 1
    # Padded to 8 times the length, so that bin k has the period 8 * length / k.
    lowest = 8 * _CYCLES_OF_OTHER
    if length > 50 * len(timeline) or 4 * length <= lowest:
        return
    changes = np.nan_to_num(timeline.changes(values))
    by_step = (np.bincount(timeline.steps, change / (change.std() + 1e-9)) for change in changes)
    power = np.sum([np.abs(np.fft.rfft(signal, 8 * length)) ** 2 for signal in by_step], axis=0)
    peak = 8 * length / (lowest + int(np.argmax(power[lowest:])))
    yield round(peak) if abs(peak - round(peak)) < peak**2 / length / 4 else peak


def _stands_out(timeline: Timeline, values: np.ndarray, period: float, tests: float) -> bool:
    """Whether a period has far more power than the frequencies around it, which autocorrelation cannot explain.

    For a smooth spectrum, the power at one frequency over the mean of m others is F(2, 2m).
    """
    length = int(timeline.steps.max()) + 1
    cycles = length / period
    around = cycles + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)  # in cycles over the whole length
    is_no_harmonic = np.abs(around - cycles * np.round(around / cycles)) > 0.75
    others = around[is_no_harmonic & (around > 0.5) & (around < length / 2)]
    waves = np.exp(2j * np.pi * np.outer(timeline.steps, np.r_[cycles, others] / length))
    power = np.abs(np.nan_to_num(timeline.changes(values)) @ waves) ** 2
    ratio = np.max(power[:, 0] * len(others) / (power[:, 1:].sum(axis=1) + 1e-12))
    return bool(scipy.stats.f.sf(ratio, 2, 2 * len(others)) * len(values) * tests < _ALPHA_OF_POWER)


def _candidates(timeline: Timeline, values: np.ndarray) -> dict[Season, float]:
    """The seasons to test, each with its Bonferroni factor, since a peak was picked among all frequencies."""
    pace = timeline.clock.pace
    length = timeline.steps.max() + 1
    if pace.unit:
        periods = {period: 1.0 for period in pace.periods if length >= _CYCLES_OF_CALENDAR * period}
    else:
        periods = {period: 1.0 for period in _USUAL_PERIODS if length >= _CYCLES_OF_USUAL * period}
        periods = dict.fromkeys(_highest_peak(timeline, values), float(length)) | periods
        periods = {period: tests for period, tests in periods.items() if _stands_out(timeline, values, period, tests)}
    found = {Season(period, _FIRST_HARMONICS): tests for period, tests in periods.items() if period >= 2}
    if pace.unit == "second" and 2 * pace.length <= DAY and length * pace.length >= _CYCLES_OF_CALENDAR * 7 * DAY:
        found[Season(DAY / pace.length, _FIRST_HARMONICS, is_of_weekends=True)] = 1.0
    return found


class _Search:
    def __init__(self, timeline: Timeline, values: np.ndarray) -> None:
        self._timeline = timeline
        self._values = values
        self.found: list[Season] = []

    def p_value(self, waves: np.ndarray, season: Season) -> float:
        """The smallest p-value of any column, Bonferroni-corrected, given a trend and the seasons found so far."""
        if not len(waves):
            return 1.0
        # Rows are kept whole, so the last ones must span some cycles.
        rows = slice(-max(_TESTED_ROWS, round(4 * season.period)), None)
        timeline = self._timeline
        given = np.vstack([timeline.steps / timeline.steps.max(), waves_of(timeline, self.found)])[:, rows]
        recent = timeline.of_rows(rows)
        tests = [p_value_of(recent, column[rows], waves[:, rows], given, _OWN_LAGS) for column in self._values]
        return min(tests) * len(tests)

    def add(self, season: Season) -> None:
        """A sharp shape, such as office hours, gets more harmonics."""
        self.found.append(season)
        while season.harmonics < min(_MOST_HARMONICS, season.period // 2):
            finer = replace(season, harmonics=2 * season.harmonics)
            if self.p_value(_waves(self._timeline, finer, season.harmonics + 1), season) > _ALPHA:
                return
            season = self.found[-1] = finer


def find_seasons(timeline: Timeline, values: np.ndarray) -> tuple[Season, ...]:
    """The significant seasons of `values` (variables x rows), from which unit means have been removed."""
    search = _Search(timeline, values[:_TESTED_COLUMNS])
    candidates = _candidates(timeline, values[:_TESTED_COLUMNS])
    # Among clear seasons, a day comes before the week that holds it. Without dates, 24 steps come before their half.
    order = 1 if timeline.clock.pace.unit else -1
    while candidates:
        p_values = {
            season: tests * search.p_value(_waves(timeline, season), season) for season, tests in candidates.items()
        }
        clearest = min(candidates, key=lambda season: (max(p_values[season], _CLEAR), order * season.period))
        if p_values[clearest] > _ALPHA:
            break
        del candidates[clearest]
        search.add(clearest)
    return tuple(search.found)
