"""How runs of formats 1 and 2 prepared their table. They know it by its hash, so no value may change."""

import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import compress

import numpy as np
import pandas as pd
import scipy

from ...data.designs.options import DesignOptions
from ...data.reading import Preparation
from ...data.series.panels import with_typical_means
from ...data.series.plan import Detrending, Season, SeriesPlan
from ...data.series.quantities import Quantities
from ...data.series.regression import p_value_of, residuals
from ...data.series.table import History, SeriesTable, Steps
from ...data.series.timeline import Timeline
from ...data.series.unrolling import laid_out
from ...data.tables.options import TableOptions
from ...data.tables.value_labels import VALUE_LABELS, as_labels
from ...text import in_name_order
from ..results.record import Provenance

_ALPHA = 0.002
_HARMONICS = 6
_FEWEST_CYCLES = 3
_SHORTEST_TESTED = 30
_MEMORY = 2


def _waves(steps: np.ndarray, period: float) -> np.ndarray:
    """Cosines and sines of 2 pi k step / period for the first harmonics k, as waves x rows."""
    harmonics = np.arange(1, min(_HARMONICS, int(period // 2)) + 1)
    phases = 2 * np.pi / period * harmonics[:, None] * steps
    waves = np.vstack([np.cos(phases), np.sin(phases)])
    return waves[waves.std(axis=1) > 1e-6]


def _likely_periods(series: Timeline, values: np.ndarray) -> list[float]:
    """Without a calendar: the usual cycles of months, days and hours, and the highest peak of the spectrum."""
    steps = series.steps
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


def _seasons(series: Timeline, values: np.ndarray) -> tuple[list[float], np.ndarray]:
    steps = series.steps
    found: list[float] = []
    periods = series.clock.pace.periods if series.clock.pace.unit else _likely_periods(series, values)
    # A peak was picked among all frequencies, which its test must pay for.
    alpha = _ALPHA / len(values) / (1 if series.clock.pace.unit else len(np.unique(steps)))
    periods = [period for period in periods if 2 <= period <= (steps.max() + 1) / _FEWEST_CYCLES]
    waves: np.ndarray = np.empty((0, len(steps)))
    while periods:
        given = np.vstack([steps / steps.max(), waves])
        p_values = []
        for period in periods:
            season = _waves(steps, period)
            p_values.append(min(p_value_of(series, column, season, given, _MEMORY) for column in values))
        if min(p_values) > alpha:
            break
        found.append(periods.pop(int(np.argmin(p_values))))
        waves = np.vstack([waves, _waves(steps, found[-1])])
    return found, waves


def _unit_roots(series: Timeline, values: np.ndarray) -> np.ndarray:
    """The columns with a unit root, by the augmented Dickey-Fuller test (Said and Dickey 1984) with a trend."""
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
        p_values[place] = scipy.stats.combine_pvalues(np.clip(found, 1e-12, 1)).pvalue if found else 0.0
    # One test errs often. So a doubtful column is treated as most of the others are.
    most_wander = np.mean(p_values > 0.1) > 0.5
    return p_values > (0.001 if most_wander else 0.4)


def _detrended(series: Timeline, names: Sequence[str], values: np.ndarray) -> tuple[np.ndarray, Detrending]:
    """Quantities x rows, and what was done."""
    if not names:
        return values, Detrending()
    line = (series.steps / series.steps.max())[None]
    periods, waves = _seasons(series, series.centred(values))
    has_unit_root = _unit_roots(series, np.array([residuals(waves, column) for column in values]))
    values = np.where(has_unit_root[:, None], series.changes(values), values)
    centred = series.centred(values)
    has_trend = min(p_value_of(series, column, line, waves, _MEMORY) for column in centred) < _ALPHA * 5 / len(values)
    regressors = np.vstack([waves, line]) if has_trend else waves
    if len(regressors):
        values = np.array([residuals(series.centred(regressors), column) for column in centred])
    if series.is_panel:
        values = with_typical_means(series, values)
    seasons = tuple(Season(period, _HARMONICS) for period in periods)
    return values, Detrending(seasons, tuple(compress(names, has_unit_root)), has_trend)


class _Series(SeriesTable):
    follows_its_plan = False

    @property
    def source_hash(self) -> str:
        return self.data_hash


def _unrolled(lags: Mapping[str, tuple[int, ...]], observations: Steps, _: DesignOptions) -> SeriesTable:
    quantities = Quantities.of(observations)
    values, detrending = _detrended(observations.timeline, quantities.names, quantities.values)
    plan = SeriesPlan(
        1.0, observations.timeline.clock.pace, detrending, {name: lags[name] for name in in_name_order(lags)}
    )
    return _Series(**vars(laid_out(History(observations, quantities.replaced(values, detrending), plan))))


def _with_labels(frame: pd.DataFrame, options: TableOptions) -> pd.DataFrame:
    """Stata's and SPSS's labels were read in place of their codes."""
    if VALUE_LABELS not in frame.attrs:
        return frame
    named = [name for name in frame.columns if name not in options.continuous]
    frame = frame.assign(**{name: as_labels(frame[name], name in options.ordinal) for name in named})
    del frame.attrs[VALUE_LABELS]
    return frame


def made(run: Provenance) -> bool:
    """Whether those formats made its table. The version does not tell, since saving a run again raises that."""
    return "steady" not in run.settings


def as_then(frame: pd.DataFrame, options: TableOptions, run: Provenance) -> tuple[pd.DataFrame, Preparation]:
    unroll = partial(_unrolled, run.design.lags)
    return _with_labels(frame, options), Preparation(unroll, keeps_incidents=False, may_scale_weights=False)
