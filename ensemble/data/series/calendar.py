"""Columns that the time alone decides, such as the hour, the weekday or a counter."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..designs.levels import as_numeric
from ..tables.table import Variable
from .timeline import Timeline

_TESTED_ROWS = 20_000
_LONGEST_PERIOD, _FEWEST_CYCLES = 200, 3  # without dates


def _cycles(timeline: Timeline) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each cycle that may matter: every row's phase, and the number of its turn."""
    clock = timeline.clock
    if clock.stamps is None or not clock.pace.unit:
        for period in range(2, min(_LONGEST_PERIOD, (timeline.steps.max() + 1) // _FEWEST_CYCLES) + 1):
            yield timeline.steps % period, timeline.steps // period
        return
    dates = pd.DatetimeIndex(clock.stamps)
    days = dates.to_numpy("datetime64[D]").astype(int)
    minutes = np.asarray(60 * dates.hour + dates.minute)
    yield np.asarray(1440 * dates.day_of_week) + minutes, days // 7
    yield minutes, days
    yield np.asarray(dates.day), np.asarray(12 * dates.year + dates.month)
    yield np.asarray(dates.month), np.asarray(dates.year)


def _repeats(values: np.ndarray, phase: np.ndarray, turn: np.ndarray) -> bool:
    """Whether each phase has one value, and most rows have a phase that came round again."""
    example = np.zeros(phase.max() + 1, int)
    example[phase] = np.arange(len(phase))
    if (values != values[example[phase]]).any():
        return False
    has_recurred = np.bincount(phase, turn != turn[example[phase]]) > 0
    is_unusual = values != pd.Series(values).mode()[0]  # the commonest value alone would repeat in any rare event
    return bool(is_unusual.any() and has_recurred[phase[is_unusual]].mean() > 0.8)


def _counters(timeline: Timeline) -> list[np.ndarray]:
    """Numbers that rise with the time, but perhaps do not come round in this table."""
    clock = timeline.clock
    if clock.stamps is None or not clock.pace.unit:
        return [clock.positions]
    dates = pd.DatetimeIndex(clock.stamps)
    parts = (dates.year, dates.quarter, dates.month, dates.isocalendar().week, dates.day_of_year, dates.day)
    return [clock.positions, *(np.asarray(part, float) for part in parts)]


def _counts(numbers: np.ndarray, counter: np.ndarray) -> bool:
    """Any switch that is thrown on a first of the month would match a counter with two values."""
    return len(np.unique(counter)) > 2 and np.ptp(numbers) > 0 and np.corrcoef(numbers, counter)[0, 1] > 1 - 1e-7


def follows_the_calendar(timeline: Timeline, column: Variable, values: np.ndarray) -> bool:
    known = np.flatnonzero(~np.isnan(values))[-_TESTED_ROWS:]
    timeline = timeline.of_rows(known)
    quantity = as_numeric(column, values[known])
    if quantity and any(_counts(quantity[1], counter) for counter in _counters(timeline)):
        return True
    has_few_values = 2 * len(np.unique(values[known])) <= len(known)
    return has_few_values and any(_repeats(values[known], phase, turn) for phase, turn in _cycles(timeline))
