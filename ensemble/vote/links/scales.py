"""One series on several scales of time and of value."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...data.designs.levels import unit_means
from ...data.series.detrending import without_trend_and_seasons
from ...data.series.scale import binned
from ...data.series.table import History, Steps
from ...data.series.timeline import Timeline
from ...data.series.unrolling import numbers_of
from ...data.tables.table import Role
from ...stats.scaling import normal_scores, z_scores

_WIDEST = 6.0  # standard deviations


@dataclass(frozen=True, eq=False)
class Trace:
    timeline: Timeline
    values: np.ndarray  # variables x rows, without missing values

    @classmethod
    def of(cls, timeline: Timeline, values: np.ndarray) -> "Trace":
        filled = pd.DataFrame(values.T).interpolate(limit=2, limit_area="inside").to_numpy().T
        return cls(timeline, z_scores(filled, _WIDEST))

    def ranked(self) -> "Trace":
        return Trace.of(self.timeline, np.array([normal_scores(column.round(9)) for column in self.values]))

    def changes(self, span: int = 1) -> "Trace":
        changes = self.values - self.timeline.shifted(self.values, span)
        return Trace(self.timeline, z_scores(changes, _WIDEST))


def _numbers(steps: Steps, names: list[str]) -> np.ndarray:
    measured = [steps.table.variables[place] for place in steps.measured]
    return numbers_of(steps)[[measured.index(name) for name in names]]


def detrended_trace(history: History) -> Trace:
    """The detrended series that the experts see, less the mean of each context."""
    steps = history.detrended
    values = numbers_of(steps)
    if any(column.role is Role.CONTEXT for column in steps.table.columns):
        for regime in history.regimes.values():
            values[:, regime] = values[:, regime] - pd.DataFrame(values[:, regime].T).mean().to_numpy()[:, None]
    return Trace.of(steps.timeline, values)


def observed_trace(history: History) -> Trace:
    """The observations in each step, with their trends, their seasons and the units' levels."""
    timeline, places = binned(history.observations.timeline, history.plan.readings_per_step)
    return Trace.of(timeline, unit_means(_numbers(history.observations, list(history.plan.lags)), places))


def level_trace(history: History, share_of_a_step: float) -> Trace:
    """The seasonally adjusted observations, not differenced, averaged over a fraction or a multiple of a step."""
    plan = history.plan
    timeline, places = binned(history.observations.timeline, plan.readings_per_step * share_of_a_step)
    values = unit_means(_numbers(history.observations, list(plan.lags)), places)
    seasons = tuple(replace(season, period=season.period / share_of_a_step) for season in plan.detrending.seasons)
    return Trace.of(timeline, without_trend_and_seasons(timeline, values, replace(plan.detrending, seasons=seasons)))
