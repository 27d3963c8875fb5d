"""Choosing the step length. Observations that are much finer than the process, or unevenly spaced, are averaged."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...stats.scaling import z_scores
from ..designs.clock import DAY, Clock, StepLength
from ..designs.levels import as_numeric, is_flat, rescaled, unit_means, unit_modes
from ..tables.table import Role, Table
from .regression import innovations
from .timeline import Timeline

_USUAL_SECONDS = (
    *(count * unit for unit in (1, 60) for count in (1, 2, 5, 10, 15, 30)),
    *(hours * 3600 for hours in (1, 2, 3, 6, 12)),
    *(days * DAY for days in (1, 2, 3, 7, 14, 28)),
)
_USUAL_COUNTS = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100, 200, 500, 1000)
_LEAST_AVERAGED = 3  # observations; averaging fewer gains too little for the detail that it loses
_FEWEST_STEPS, _FEWEST_IN_A_UNIT = 240, 30
_SMOOTH = 0.7  # the autocorrelation that a typical column must still have after one step
_ENOUGH = 0.5  # the share of the largest dependence at any step length that the chosen one must show
_WEAK = 0.25  # observations are averaged only if they show less than this share
_TESTED_STEPS, _TESTED_LAGS, _TESTED_COLUMNS = 5000, 8, 100
_FILLED = 0.9  # the share of steps that hold an observation, where times are uneven


def binned(timeline: Timeline, per_step: float) -> tuple[Timeline, np.ndarray]:
    """The steps that hold an observation, and the step of each observation. Steps are aligned with the calendar."""
    clock = timeline.clock
    steps = np.floor((clock.positions + clock.phase(per_step)) / per_step + 1e-9).astype(np.int64)
    is_first = np.r_[True, (np.diff(steps) != 0) | (np.diff(timeline.units) != 0)]
    stamps = None if clock.stamps is None else clock.stamps[is_first]
    pace = replace(clock.pace, length=clock.pace.length * per_step)
    coarse = Timeline(timeline.units[is_first], Clock(steps[is_first] - steps.min(), pace, stamps))
    return coarse, np.cumsum(is_first) - 1


def averaged(table: Table, places: np.ndarray) -> Table:
    """A numeric column gets its mean in each step, and a categorical one its mode."""
    pairs = []
    for column, values in zip(table.columns, table.values):
        quantity = None if column.role is Role.CONTEXT else as_numeric(column, values)
        if quantity is not None:
            numeric, numbers = quantity
            means = unit_means(numbers[None], places)[0]
            pairs.append((numeric, means) if is_flat(means, numbers) else rescaled(numeric, means))
        else:
            pairs.append((column, unit_modes(column, values, places)))
    return Table.of(pairs, table.structure, table.set_aside, table.notices)


def as_asked(step: int | str, pace: StepLength) -> float:
    """The number of observations in a step that the user gave as a count or as a duration."""
    if isinstance(step, int):
        return float(step)
    if not pace.seconds:
        raise InputError(f"a step of {step} needs dates or times in --time; give a number of rows instead")
    observations = pd.Timedelta(step).total_seconds() / pace.seconds
    if pace.unit != "second":  # months differ in length, and working days skip the weekends
        observations = round(observations)
    if observations < 1 - 1e-9:
        raise InputError(f"a step of {step} is shorter than the {pace.in_words()} between observations")
    return float(observations)


def _usual_lengths(pace: StepLength) -> list[float]:
    """The customary step lengths above one observation, counted in observations."""
    if pace.unit == "second":
        return [seconds / pace.length for seconds in _USUAL_SECONDS if seconds > pace.length]
    if pace.unit:
        counts = (3, 12) if pace.unit == "month" else (5, 20)
        return [count / pace.length for count in counts if count > pace.length]
    return list(_USUAL_COUNTS)


def usual_length(pace: StepLength, length: float) -> float:
    """The customary step length that is nearest to this many observations, and no less than one."""
    usual = [1.0, *_usual_lengths(pace)] if pace.unit else [max(round(length), 1)]
    return min(usual, key=lambda candidate: abs(math.log(candidate / length)))


def grid_for(timeline: Timeline) -> float:
    """The shortest step that leaves few empty. That is 1 for even times, unless units take turns."""
    intervals = np.diff(timeline.clock.positions)[np.diff(timeline.units) == 0]
    intervals = intervals[intervals > 0]
    if not len(intervals) or (timeline.clock.is_even and np.mean(intervals == 1) >= 1 / 3):
        return 1.0
    if timeline.clock.is_even and np.mean(intervals == np.median(intervals)) > _FILLED / 2:
        return float(np.median(intervals))
    needed = float(np.quantile(intervals, _FILLED))
    usual = [length for length in _usual_lengths(timeline.clock.pace) if 0.9 * needed <= length <= 1.5 * needed]
    return usual[0] if usual and timeline.clock.pace.unit else needed


def _dependence(timeline: Timeline, values: np.ndarray) -> float:
    """The mean over columns of the largest squared correlation with another's innovation, beyond that of chance."""
    recent = slice(-_TESTED_STEPS, None)
    timeline = timeline.of_rows(recent)
    shocks = z_scores(innovations(timeline, timeline.centred(values[:, recent]), 3), limit=4)
    size, count = shocks.shape
    best = np.zeros(size)
    for lag in range(_TESTED_LAGS + 1):
        squares = (np.nan_to_num(timeline.shifted(shocks, lag)) @ shocks.T / count) ** 2 * (1 - np.eye(size))
        best = np.maximum(best, np.maximum(squares.max(axis=0), squares.max(axis=1)))
    by_chance = 2 * math.log(20 * size * _TESTED_LAGS) / count
    return float(np.maximum(best - by_chance, 0).mean())


def _candidates(timeline: Timeline, values: np.ndarray, finest: float) -> Iterator[tuple[float, float]]:
    """Each length at which the series is still long and smooth, with the dependence that it shows."""
    usual = [length for length in _usual_lengths(timeline.clock.pace) if length >= _LEAST_AVERAGED * finest]
    for length in (finest, *(length for length in usual if length % 1 == 0 or not timeline.clock.is_even)):
        coarse, places = binned(timeline, length)
        if len(coarse) < _FEWEST_STEPS or coarse.longest < _FEWEST_IN_A_UNIT:
            return
        means = unit_means(values, places)
        scores = z_scores(coarse.centred(means))
        autocorrelation = np.nanmean(scores * coarse.shifted(scores, 1), axis=1)
        if length > finest and np.median(autocorrelation) < _SMOOTH:
            return
        yield length, _dependence(coarse, means)


def chosen_length(timeline: Timeline, values: np.ndarray) -> float:
    """The shortest step, in observations, that shows enough of the dependence among the variables."""
    finest = grid_for(timeline)
    shown = dict(_candidates(timeline, values[:_TESTED_COLUMNS], finest)) if len(values) > 1 else {}
    most = max(shown.values(), default=0.0)
    if not most or shown[finest] >= _WEAK * most:
        return finest
    return next(length for length, dependence in shown.items() if dependence >= _ENOUGH * most)
