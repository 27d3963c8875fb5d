"""Removing what drives every column of a series at once: unit levels, shared shocks, seasons, trends and unit roots."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from ...text import listed
from .panels import is_shared, shares_shocks, without_shared_shocks, without_unit_levels
from .plan import Detrending, Season
from .regression import p_value_of, residuals
from .roots import moving_together, wandering
from .seasons import find_seasons, waves_of
from .timeline import Timeline

_ALPHA = 0.01
_MEMORY = 2
_HEAPED = 0.1  # the share of rows that hold one and the same value
_FEW_VALUES = 10  # with no more, the other values are heaps too
_NOTICEABLE = 0.03  # of such a column's variance
_WIDEST_SPREAD = 0.2  # standard deviations, which takes under half a percent from a slope


def _line(timeline: Timeline) -> np.ndarray:
    return (timeline.steps / timeline.steps.max())[None]


def _regressors(timeline: Timeline, detrending: Detrending) -> np.ndarray:
    line = _line(timeline)[: int(detrending.has_trend)]
    return timeline.centred(np.vstack([waves_of(timeline, detrending.seasons), line]))


def _has_two_values(column: np.ndarray) -> bool:
    return len(np.unique(column[~np.isnan(column)])) <= 2


def _follows(timeline: Timeline, values: np.ndarray, regressors: np.ndarray) -> bool:
    """Clearly, and by enough to matter."""
    column = timeline.centred(values[None])[0]
    memory = 0 if _has_two_values(values) else _MEMORY  # a switch that stays on is all memory
    is_noticeable = np.nanvar(residuals(regressors, column)) < (1 - _NOTICEABLE) * np.nanvar(column)
    return bool(is_noticeable) and p_value_of(timeline, column, regressors, regressors[:0], memory) < _ALPHA


def _without(timeline: Timeline, values: np.ndarray, regressors: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Of one column. What is removed would put a heap of equal values in the clock's order, alike in all such columns.

    So the heap stays as it is, unless its size follows the regressors. It is then spread over its rounding.
    """
    column = timeline.centred(values[None])[0]
    rounded = np.round(values, 5)
    distinct, counts = np.unique(rounded[~np.isnan(values)], return_counts=True)
    if len(distinct) < 2 or counts.max() - 1 < _HEAPED * counts.sum():
        return residuals(regressors, column)
    commonest = distinct[counts.argmax()]
    is_heaped = rounded == commonest
    if _follows(timeline, np.where(np.isnan(values), np.nan, is_heaped), regressors):
        width = min(np.partition(np.abs(distinct - commonest), 1)[1], _WIDEST_SPREAD * np.nanstd(column))
        return residuals(regressors, column) + width * rng.uniform(-0.5, 0.5, len(column))
    if len(distinct) <= _FEW_VALUES and not _follows(timeline, values, regressors):
        return column
    others = np.where(is_heaped, np.nan, column)
    return np.where(is_heaped, column, residuals(regressors, others) + np.nanmean(others))


def without_cycles(timeline: Timeline, values: np.ndarray, detrending: Detrending) -> np.ndarray:
    """Quantities x rows, around 0. A regressor is removed from every column, which leaves the links among them as they
    were (Frisch and Waugh 1933)."""
    if detrending.has_shared_shocks:
        return without_shared_shocks(timeline, values)
    if not (detrending.seasons or detrending.has_trend):
        return timeline.centred(values)
    regressors = _regressors(timeline, detrending)
    rng = np.random.default_rng(0)
    return np.array([_without(timeline, column, regressors, rng) for column in values])


def _differenced(timeline: Timeline, names: Sequence[str], values: np.ndarray, detrending: Detrending) -> np.ndarray:
    return np.where(np.isin(names, detrending.differenced)[:, None], timeline.changes(values), values)


def choose_detrending(timeline: Timeline, names: Sequence[str], values: np.ndarray) -> Detrending:
    """No more than tests find in the quantities x rows."""
    if timeline.is_panel and shares_shocks(timeline, values):
        detrending = Detrending(has_shared_shocks=True)
    else:
        detrending = Detrending(find_seasons(timeline, timeline.centred(values)))
    levels = without_cycles(timeline, values, detrending)
    wanders = wandering(timeline, levels) & ~np.array([_has_two_values(column) for column in values])
    if wanders.sum() > 1:
        wanders[wanders] = ~moving_together(timeline, levels[wanders])
    detrending = replace(detrending, differenced=tuple(compress(names, wanders)))
    if detrending.has_shared_shocks:
        return detrending
    waves = waves_of(timeline, detrending.seasons)
    centred = timeline.centred(_differenced(timeline, names, values, detrending))
    p_value = min(p_value_of(timeline, column, _line(timeline), waves, _MEMORY) for column in centred)
    return replace(detrending, has_trend=p_value < _ALPHA / len(values))


def follows_the_clock(timeline: Timeline, indicator: np.ndarray, detrending: Detrending) -> bool:
    """If so, its effects on the other columns would be removed from them in part, unless it is detrended too."""
    if detrending.has_shared_shocks:
        return is_shared(timeline, indicator[None])[0] or shares_shocks(timeline, indicator[None])
    if not (detrending.seasons or detrending.has_trend):
        return False
    return _follows(timeline, indicator, _regressors(timeline, detrending))


def detrended(timeline: Timeline, names: Sequence[str], values: np.ndarray, detrending: Detrending) -> np.ndarray:
    """Quantities x rows. Each keeps its mean."""
    values = _differenced(timeline, names, values, detrending)
    swings = without_cycles(timeline, values, detrending)
    if timeline.is_panel:
        moves = np.nanvar(swings, axis=1) > 1e-9 * np.nanvar(values, axis=1)
        if moves.any():
            swings[moves] = without_unit_levels(timeline, swings[moves])
    return swings + np.nanmean(values, axis=1, keepdims=True)


def _in_words(season: Season) -> str:
    return "the weekend's own daily shape" if season.is_of_weekends else f"a season of {season.period:.4g} steps"


def detrending_in_words(detrending: Detrending, is_panel: bool) -> list[str]:
    done = []
    if detrending.seasons:
        done.append("removed " + " and ".join(map(_in_words, detrending.seasons)))
    if detrending.has_shared_shocks:
        done.append("removed the shocks that all units share at each step")
    if detrending.differenced:
        done.append(f"took the change per step in place of {listed(detrending.differenced)}")
    if detrending.has_trend:
        done.append("removed a straight trend")
    if is_panel:
        done.append("removed each unit's own level")
    return done
