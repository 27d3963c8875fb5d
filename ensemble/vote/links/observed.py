"""Tests of an edge that was found in a series' rows as observed, which allow for the memory of those rows."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy

from ...data.samples.views import with_numeric_columns
from ...data.series.detrending import without_trend_and_seasons
from ...data.series.effective import effective_rows, z_of_correlation
from ...data.series.plan import SeriesPlan
from ...data.series.scale import binned
from ...data.series.table import Steps
from ...data.tables.table import Role
from ...stats.curves import smooth_curves
from ...stats.least_squares import least_squares, with_intercept
from ...stats.scaling import z_scores

_MOST_ROWS = 20_000
_MOST_COLUMNS = 50  # from which the rows worth fitting are counted
_FEWEST_FITTED, _MOST_FITTED = 400, 10_000
_SPARE = 3  # rows that are fitted for each effective one
_CURVES = 4
_MOST_CATEGORIES = 12
_MEMORIES = (1, 3, 10)  # in steps, of the moving averages that stand for a cause's past
_ROWS_PER_TERM = 8
_FEWEST_TURNS = 3  # of a cycle
_REACH = 0.25  # of the time; over all lags, the residuals of a fitted cycle would seem to have no variance there
_WIDEST = 5.0  # standard deviations


class Tested(NamedTuple):
    """All three are z-scores."""

    in_levels: float  # of the association, at the effective number of rows
    expected: float  # of the changes from step to step, if the slope in the levels is an effect within a step
    seen: float  # of those changes, with the sign of that slope


def _orthonormal(terms: np.ndarray) -> np.ndarray:
    """Uncorrelated z-scores that span centred terms x rows."""
    return scipy.linalg.orth(terms.T, rcond=1e-4).T * np.sqrt(terms.shape[1])


class ObservedRows:
    """Variables are named by their places in the table of observations."""

    def __init__(self, observations: Steps, plan: SeriesPlan) -> None:
        self._steps, step_of_row = binned(observations.timeline, plan.readings_per_step)
        self._detrending = plan.detrending
        rows = np.sort(np.random.default_rng(0).permutation(observations.table.rows)[:_MOST_ROWS])
        self._table = with_numeric_columns(observations.table, also_codes=False)
        self._rows, self._all_steps = rows, step_of_row
        self._timeline = self._steps.of_rows(step_of_row[rows])
        self._terms: dict[int, np.ndarray] = {}
        self._pasts: dict[int, np.ndarray] = {}
        self._differences: dict[int, np.ndarray] = {}

    def _linear(self, place: int) -> np.ndarray:
        """Terms x all rows: the z-score, or an indicator of each common category but one."""
        values = self._table.values[place].astype(float)
        if not self._table.levels[place]:
            return z_scores(values[None], _WIDEST)
        commonest = pd.Series(values).value_counts().index[:_MOST_CATEGORIES]
        return z_scores(np.array([values == code for code in commonest[1:]], float))

    def worth_fitting(self) -> np.ndarray:
        """Marks a random few times as many rows as most pairs are worth. More would only add false edges, and time."""
        scores = np.array(
            [self._linear(place)[0, self._rows] for place in range(len(self._table.variables))[:_MOST_COLUMNS]]
        )
        effective = effective_rows(self._timeline, scores)[np.triu_indices(len(scores), 1)]
        count = _SPARE * np.quantile(effective, 0.9) * self._table.rows / len(self._rows)
        return np.random.default_rng(0).permutation(self._table.rows) < np.clip(count, _FEWEST_FITTED, _MOST_FITTED)

    def _curved(self, place: int) -> np.ndarray:
        """Terms x rows. The linear ones come first."""
        if place not in self._terms:
            linear = self._linear(place)[:, self._rows]
            is_curved = not self._table.levels[place] and np.ptp(linear) > 0
            self._terms[place] = np.vstack([linear, smooth_curves(linear[0], _CURVES)]) if is_curved else linear
        return self._terms[place]

    def _in_steps(self, place: int) -> np.ndarray:
        return np.bincount(self._all_steps, self._linear(place)[0]) / np.bincount(self._all_steps)

    def _past(self, place: int) -> np.ndarray:
        """Terms x rows: moving averages of the steps before each row."""
        if place not in self._pasts:
            values = self._in_steps(place)
            before = pd.Series(self._steps.shifted(values, 1)).fillna(pd.Series(values))
            means = [before.groupby(self._steps.units).ewm(span=span).mean().to_numpy() for span in _MEMORIES]
            self._pasts[place] = np.array(means)[:, self._all_steps[self._rows]]
        return self._pasts[place]

    @cached_property
    def _has_past(self) -> list[bool]:
        columns = self._table.columns
        return [column.role is Role.MEASURED and len(column.categories) <= 2 for column in columns]

    def _covariates(self, given: Sequence[int]) -> np.ndarray:
        """Rows x terms. Where the rows are few, curves and then pasts are left out."""
        terms = [self._curved(place) for place in given]
        widths = [1 if not self._table.levels[place] else len(of_place) for place, of_place in zip(given, terms)]
        ordered = [
            *(of_place[:width] for of_place, width in zip(terms, widths)),
            *(self._past(place) for place in given if self._has_past[place]),
            *(of_place[width:] for of_place, width in zip(terms, widths)),
        ]
        rows = len(self._rows)
        return with_intercept(np.vstack([np.empty((0, rows)), *ordered])[: rows // _ROWS_PER_TERM].T)

    def _is_cycle(self, place: int) -> bool:
        """Whether it is a part of the calendar that recurs, in time or over units. Any other is only a trend."""
        if self._table.columns[place].role is not Role.CALENDAR:
            return False
        moves = self._steps.changes(self._in_steps(place)).round(6)
        turns = min(np.unique(self._steps.steps[is_move]).size for is_move in (moves > 0, moves < 0))
        return max(turns, self._steps.units.max() + 1) >= _FEWEST_TURNS

    def _z(self, causes: np.ndarray, effects: np.ndarray, is_cycle: bool) -> float:
        """Of the largest share of one of `effects` that `causes` explain. Both are orthonormal, terms x rows."""
        if not (len(causes) and len(effects)):
            return 0.0
        correlations = causes @ effects.T / causes.shape[1]
        axes, sizes, of_effects = np.linalg.svd(correlations, full_matrices=False)
        cause, effect = axes[:, 0] @ causes, of_effects[0] @ effects
        if is_cycle:  # a cycle of the calendar is no chance likeness, so only the memory of the rest counts
            rest = z_scores(effect - sizes[0] * cause)
            rows = effective_rows(self._timeline, np.array([cause, rest]), _REACH)[0, 1]
        else:
            rows = effective_rows(self._timeline, np.array([cause, effect]))[0, 1]
        return float(z_of_correlation(sizes[0] ** 2, rows, len(causes) + len(effects) - 1))

    def _changes_of(self, place: int) -> np.ndarray:
        """From step to step, without the seasons and shared shocks, which would show in the changes too."""
        if place not in self._differences:
            adjusted = without_trend_and_seasons(self._steps, self._in_steps(place)[None], self._detrending)
            self._differences[place] = self._steps.changes(adjusted[0])
        return self._differences[place]

    def _changes(self, cause: int, effect: int, slope: float) -> tuple[float, float]:
        if not (self._has_past[cause] and self._has_past[effect]):
            return 0.0, 0.0
        changes = np.array([self._changes_of(cause), self._changes_of(effect)])
        of_cause, of_effect = changes[:, ~np.isnan(changes[0])]
        if len(of_cause) < 2:
            return 0.0, 0.0
        error = (of_effect.std() + 1e-9) / (of_cause.std() * np.sqrt(len(of_cause)) + 1e-9)
        found = np.mean(of_cause * (of_effect - of_effect.mean())) / (of_cause.var() + 1e-12)
        return abs(slope) / error, float(np.sign(slope) * found / error)

    def tested(self, cause: int, effect: int, given: Sequence[int]) -> Tested:
        """`given` are the effect's other causes, which are adjusted for together with their past."""
        causes, effects = self._curved(cause), self._linear(effect)[:, self._rows]
        residuals = least_squares(self._covariates(given), np.vstack([causes, effects]).T).residuals.T
        residuals *= residuals.std(axis=1, keepdims=True) > 1e-3  # what the covariates explain fully
        causes, effects = residuals[: len(causes)], residuals[len(causes) :]
        bases = [causes] if self._table.levels[cause] else [causes[:1], causes]
        of_effect, is_cycle = _orthonormal(effects), self._is_cycle(cause)
        z = max(self._z(_orthonormal(basis), of_effect, is_cycle) for basis in bases)
        slope = causes[0] @ effects[0] / (causes[0] @ causes[0] + 1e-9)
        return Tested(z, *self._changes(cause, effect, slope))
