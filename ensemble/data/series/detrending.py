"""Removing what all columns of a series share: unit and time fixed effects, seasonality, trends and unit roots."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from zlib import crc32

import numpy as np

from ...text import listed
from .panels import is_shared, shares_shocks, without_shared_shocks, without_unit_levels
from .plan import Detrending, Season
from .regression import p_value_of, residuals
from .roots import has_unit_root, is_cointegrated
from .seasons import find_seasons, waves_of
from .timeline import Timeline

_ALPHA = 0.01
_OWN_LAGS = 2
_POINT_MASS = 0.1  # the share of rows that one value must hold to count as a point mass
_FEW_VALUES = 10  # in a column with no more distinct values, the others are point masses too
_NOTICEABLE = 0.03  # of such a column's variance
_WIDEST_SPREAD = 0.2  # standard deviations; such jitter attenuates a slope by under half a percent


def _line(timeline: Timeline) -> np.ndarray:
    return (timeline.steps / timeline.steps.max())[None]


def _regressors(timeline: Timeline, detrending: Detrending) -> np.ndarray:
    line = _line(timeline)[: int(detrending.has_trend)]
    return timeline.centred(np.vstack([waves_of(timeline, detrending.seasons), line]))


def _has_two_values(column: np.ndarray) -> bool:
    return len(np.unique(column[~np.isnan(column)])) <= 2


def _follows(timeline: Timeline, values: np.ndarray, regressors: np.ndarray) -> bool:
    """Whether the regressors explain a column significantly, and by enough to matter."""
    column = timeline.centred(values[None])[0]
    own_lags = 0 if _has_two_values(values) else _OWN_LAGS  # own lags would explain a step function fully
    is_noticeable = np.nanvar(residuals(regressors, column)) < (1 - _NOTICEABLE) * np.nanvar(column)
    return bool(is_noticeable) and p_value_of(timeline, column, regressors, regressors[:0], own_lags) < _ALPHA


def _without(timeline: Timeline, values: np.ndarray, regressors: np.ndarray) -> np.ndarray:
    """Detrend one column. That would turn tied values into a function of time, alike in all columns with ties.

    So a point mass is left as it is, unless its share follows the regressors. Then it is jittered over its rounding.
    """
    column = timeline.centred(values[None])[0]
    rounded = np.round(values, 5)
    distinct, counts = np.unique(rounded[~np.isnan(values)], return_counts=True)
    if len(distinct) < 2 or counts.max() - 1 < _POINT_MASS * counts.sum():
        return residuals(regressors, column)
    mode = distinct[counts.argmax()]
    is_mode = rounded == mode
    if _follows(timeline, np.where(np.isnan(values), np.nan, is_mode), regressors):
        width = min(np.partition(np.abs(distinct - mode), 1)[1], _WIDEST_SPREAD * np.nanstd(column))
        rng = np.random.default_rng(crc32(rounded.tobytes()))  # its own, whatever the order of the columns
        return residuals(regressors, column) + width * rng.uniform(-0.5, 0.5, len(column))
    if len(distinct) <= _FEW_VALUES and not _follows(timeline, values, regressors):
        return column
    others = np.where(is_mode, np.nan, column)
    return np.where(is_mode, column, residuals(regressors, others) + np.nanmean(others))


def without_trend_and_seasons(timeline: Timeline, values: np.ndarray, detrending: Detrending) -> np.ndarray:
    """The centred, detrended values, as variables x rows.

    Each regressor is removed from every column, which leaves the slopes among them unchanged (Frisch and Waugh 1933).
    """
    if detrending.has_shared_shocks:
        return without_shared_shocks(timeline, values)
    if not (detrending.seasons or detrending.has_trend):
        return timeline.centred(values)
    regressors = _regressors(timeline, detrending)
    return np.array([_without(timeline, column, regressors) for column in values])


def _differenced(timeline: Timeline, names: Sequence[str], values: np.ndarray, detrending: Detrending) -> np.ndarray:
    return np.where(np.isin(names, detrending.differenced)[:, None], timeline.changes(values), values)


def choose_detrending(timeline: Timeline, names: Sequence[str], values: np.ndarray) -> Detrending:
    """Choose only the kinds of detrending that tests call for. `values` is variables x rows."""
    if timeline.is_panel and shares_shocks(timeline, values):
        detrending = Detrending(has_shared_shocks=True)
    else:
        detrending = Detrending(find_seasons(timeline, timeline.centred(values)))
    levels = without_trend_and_seasons(timeline, values, detrending)
    is_differenced = has_unit_root(timeline, levels) & ~np.array([_has_two_values(column) for column in values])
    if is_differenced.sum() > 1:
        is_differenced[is_differenced] = ~is_cointegrated(timeline, levels[is_differenced])
    detrending = replace(detrending, differenced=tuple(compress(names, is_differenced)))
    if detrending.has_shared_shocks:
        return detrending
    waves = waves_of(timeline, detrending.seasons)
    centred = timeline.centred(_differenced(timeline, names, values, detrending))
    p_value = min(p_value_of(timeline, column, _line(timeline), waves, _OWN_LAGS) for column in centred)
    return replace(detrending, has_trend=p_value < _ALPHA / len(values))


def follows_time(timeline: Timeline, indicator: np.ndarray, detrending: Detrending) -> bool:
    """Whether a binary column follows what detrending removes. Unless it is detrended too, its effects are biased."""
    if detrending.has_shared_shocks:
        return is_shared(timeline, indicator[None])[0] or shares_shocks(timeline, indicator[None])
    if not (detrending.seasons or detrending.has_trend):
        return False
    return _follows(timeline, indicator, _regressors(timeline, detrending))


def detrended(timeline: Timeline, names: Sequence[str], values: np.ndarray, detrending: Detrending) -> np.ndarray:
    """The detrended values, as variables x rows. Each variable keeps its mean."""
    values = _differenced(timeline, names, values, detrending)
    deviations = without_trend_and_seasons(timeline, values, detrending)
    if timeline.is_panel:
        moves = np.nanvar(deviations, axis=1) > 1e-9 * np.nanvar(values, axis=1)
        if moves.any():
            deviations[moves] = without_unit_levels(timeline, deviations[moves])
    return deviations + np.nanmean(values, axis=1, keepdims=True)


def _in_words(season: Season) -> str:
    if season.is_of_weekends:
        return "a separate daily cycle for weekends"
    return f"a seasonal cycle of {season.period:.4g} steps"


def detrending_in_words(detrending: Detrending, is_panel: bool) -> list[str]:
    done = []
    if detrending.seasons:
        done.append("removed " + " and ".join(map(_in_words, detrending.seasons)))
    if detrending.has_shared_shocks:
        done.append("removed time fixed effects (shocks common to all units)")
    if detrending.differenced:
        done.append(f"took first differences of {listed(detrending.differenced)}")
    if detrending.has_trend:
        done.append("removed a linear trend")
    if is_panel:
        done.append("removed unit fixed effects")
    return done
