"""An interrupted time series: one series, and a cause that is switched once or a few times."""

from dataclasses import replace

import numpy as np
import scipy

from ...data.series.seasons import waves_of
from ...stats.estimates import Estimates
from ...stats.least_squares import least_squares, with_intercept
from ...stats.scaling import z_scores
from ..answer import Effect
from ..contrast import TO
from ..details import Curves, Line
from ..estimands import Interruption
from ..rows import Rows, rows_for
from .estimator import Estimator, Scoring

_LAGS = 2  # of the outcome
# With a trend and a break, least squares understates the sum of the lags' slopes. We add (a + b sum) / rows.
# These two numbers are our own rough choice, and are checked only by the benchmark's coverage.
_BIAS = 3.0, 11.0
_MOST_DRAWN = 1000  # steps


def _path(dynamics: np.ndarray, is_on: np.ndarray) -> np.ndarray:
    """The cause's part of the outcome at each step, from its two slopes and those of the outcome's lags."""
    return scipy.signal.lfilter(dynamics[:2], [1, *-dynamics[2:]], is_on)


class InterruptedSeries(Estimator[Interruption]):
    """y(t) = trend + seasons + a x(t) + b x(t-1) + r y(t-1) + s y(t-2) + noise (Box and Tiao 1975).

    So the effect may come at once or build up. The estimate is its mean over the steps in which the cause has changed.
    """

    clusters_its_errors = False
    _dynamics: np.ndarray

    @property
    def _steps(self) -> np.ndarray:
        steps = self.estimand.timeline.steps
        return steps - steps.min()

    @property
    def _ends(self) -> tuple[np.ndarray, np.ndarray]:
        """Whether the cause is on, and the outcome, in all rows of the table."""
        contrast, values = self.contrast, self.table.values
        is_on = np.where(np.isnan(values[contrast.cause]), np.nan, contrast.cause_values(values[contrast.cause]) == TO)
        return is_on, contrast.outcome_values(values[contrast.outcome])

    @property
    def _dynamic_terms(self) -> np.ndarray:
        is_on, outcome = self._ends
        timeline = self.estimand.timeline
        lags = [timeline.shifted(outcome - np.nanmean(outcome), lag) for lag in range(1, _LAGS + 1)]
        return np.column_stack([is_on, timeline.shifted(is_on, 1), *lags])

    def usable_rows(self) -> Rows:
        unfit = {"lacking the steps before": np.isnan(self._dynamic_terms).any(axis=1)}
        return rows_for(self.contrast, (), None, [self.contrast.cause, self.contrast.outcome], unfit)

    def _is_on_by_step(self) -> np.ndarray:
        is_on, steps = self._ends[0], self._steps
        is_known = ~np.isnan(is_on)
        return np.interp(np.arange(steps.max() + 1), steps[is_known], is_on[is_known]).round()

    def scorings(self) -> list[Scoring]:
        places, outcome = self.rows.places, self.study.outcome()
        steps, is_on = self._steps[places], self._is_on_by_step()
        seasons = waves_of(self.estimand.timeline, self.estimand.seasons)[:, places]
        covariates = self.study.covariates(self.study.adjustment).values
        design = with_intercept(self._dynamic_terms[places], z_scores(steps.astype(float)), *seasons, covariates)
        fit = least_squares(design, outcome, self.rows.weights)
        # One switch is fitted exactly, which robust variances cannot allow for.
        slopes = fit.estimates(1 + np.arange(2 + _LAGS), "classical")
        self._dynamics = dynamics = self._without_bias(slopes)

        is_changed = is_on[steps] != is_on[0]

        def estimates(weights: np.ndarray) -> Estimates:
            def mean_effect(dynamics: np.ndarray) -> float:
                return float(np.average(_path(dynamics, is_on - is_on[0])[steps], weights=weights * is_changed))

            nudges = np.diag(1e-4 * np.sqrt(slopes.covariance.diagonal()) + 1e-12)
            gradient = [(mean_effect(dynamics + nudge) - mean_effect(dynamics)) / nudge.sum() for nudge in nudges]
            estimate = slopes.derived(mean_effect(dynamics) * (1 - 2 * is_on[0]), gradient)
            return Estimates(np.array([estimate.value]), np.array([[estimate.error**2]]), estimate.freedom)

        return [estimates]

    def _without_bias(self, slopes: Estimates) -> np.ndarray:
        """The fit in which the lags' slopes have their corrected sum. Otherwise a random walk would seem to shift."""
        is_lag = np.arange(2 + _LAGS) >= 2
        memory = slopes.values @ is_lag
        corrected = min(memory + (_BIAS[0] + _BIAS[1] * max(memory, 0)) / len(self.rows), 1)
        along = slopes.covariance @ is_lag
        return slopes.values + along * (corrected - memory) / (along @ is_lag + 1e-300)

    @property
    def method(self) -> str:
        return "an interrupted time series with a trend, seasons and lags, averaged over the steps since the change"

    @property
    def assumption(self) -> str:
        return f"If {self.estimand.outcome} would otherwise have kept to its trend"

    def with_details(self, effect: Effect) -> Effect:
        is_on, steps = self._is_on_by_step(), self._steps[self.rows.places]
        drawn = slice(None, None, 1 + len(steps) // _MOST_DRAWN)
        outcome, times = self.study.outcome(), steps[drawn].tolist()
        without = outcome - _path(self._dynamics, is_on - is_on[0])[steps]
        lines = [Line("without the change, as estimated", times, without[drawn].tolist())]
        lines.append(Line("observed", times, outcome[drawn].tolist()))
        first_change = float(np.argmax(is_on != is_on[0]))
        return replace(effect, curves=Curves("The series", "steps", self.contrast.measure, lines, first_change))
