"""Estimates a contrast by back-door adjustment, an instrument or the front door, and pools over imputations."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..data.tables.options import MIN_ROWS
from ..data.tables.table import Role
from ..stats.estimates import Estimate, Estimates, pooled, ratio_interval
from .contrast import FROM, TO, Contrast, in_units
from .imputation import imputation_count, impute
from .learners import CrossFitting
from .obstacles import require_arms, require_variation
from .regressions import Regressions
from .rows import Rows, by_association, encoded
from .scores import Score, Scorer, estimates_of
from .sensitivity import erasing_strength
from .staggered import ImputationScorer, is_staggered

_MOST_AUXILIARY = 8  # other columns, which serve only as predictors in imputation


@dataclass(frozen=True)
class Strategy:
    adjustment: Sequence[int]  # strongest first
    is_randomised: bool = False
    is_on_treated: bool = False
    instrument: int | None = None
    mediators: Sequence[int] = ()  # of a front door

    @property
    def identifying(self) -> list[int]:
        """The instrument, or the mediators of a front door. It is empty for back-door adjustment."""
        return [*self.mediators] if self.instrument is None else [self.instrument]


class Answer(NamedTuple):
    estimate: Estimate
    interval: tuple[float, float]
    parts: Estimates  # for back-door adjustment, the effect and the outcome's mean at the reference value


@dataclass
class Diagnostics:
    """What the fit showed besides the estimate. With several imputations, it describes the last."""

    rows_with_holes: int
    is_nonlinear: bool = False
    is_staggered: bool = False
    erasing_strength: float = math.nan
    arms: np.ndarray | None = None
    propensities: np.ndarray | None = None  # 2 x rows
    residual_share: float = 1.0  # the share of the cause's variance that the covariates do not explain


class _Estimator:
    def __init__(self, contrast: Contrast, rows: Rows, strategy: Strategy, rng: np.random.Generator) -> None:
        self._contrast = contrast
        self._rows = rows
        self._strategy = strategy
        table = contrast.table
        self.places = [contrast.cause, contrast.outcome, *strategy.identifying, *strategy.adjustment]
        incomplete = [place for place in self.places if np.isnan(table.values[place, rows.places]).any()]
        rows_with_holes = int(np.isnan(table.values[np.ix_(np.array(incomplete, int), rows.places)]).any(axis=0).sum())
        if incomplete:
            is_complete = np.isnan(table.values).mean(axis=1) < 0.01
            others = set(np.flatnonzero(is_complete).tolist()) - set(self.places)
            self.places += list(by_association(table, others, incomplete))[:_MOST_AUXILIARY] if others else []
        self.values = table.values[np.ix_(np.array(self.places), rows.places)]
        self.diagnostics = Diagnostics(rows_with_holes)
        strata = contrast.cause_values(self.values[0]) if contrast.has_arms else np.zeros(len(rows))
        self._fitting = CrossFitting(rows, strata, rng)

    def _numbers(self, place: int) -> np.ndarray:
        return in_units(self._contrast.table.columns[place], self.values[self.places.index(place)])

    def _regressions(self, cause: int, values: np.ndarray, adjusted: Sequence[int], is_randomised: bool) -> Regressions:
        """For the effect of the variable at `cause`, which has these values."""
        table = self._contrast.table
        columns = [self.values[self.places.index(place)] for place in adjusted]
        covariates = encoded(columns, adjusted, table.levels, len(self._rows))
        contexts = [place for place in adjusted if table.columns[place].role is Role.CONTEXT]
        assigning = covariates.of(contexts) if is_randomised else covariates
        self.diagnostics.residual_share = require_variation(table, cause, values, assigning, self._rows)
        return Regressions(self._rows, self._fitting, covariates, assigning)

    def _back_door(self, role: str, outcome: np.ndarray) -> Scorer:
        contrast, strategy = self._contrast, self._strategy
        cause = contrast.cause_values(self.values[0])
        varied = (cause == TO) - 1.0 * (cause == FROM) if contrast.has_arms else cause
        if contrast.has_arms:
            require_arms(contrast, cause, self._rows)
        regressions = self._regressions(contrast.cause, varied, strategy.adjustment, strategy.is_randomised)
        if contrast.has_arms and is_staggered(cause, self._rows):
            self.diagnostics.is_staggered = True
            return ImputationScorer(self._rows, cause == TO, outcome, regressions.covariates.values)
        if contrast.has_arms and self._rows.is_within:
            return regressions.arms_within(role, cause, outcome, self.values[0])
        if contrast.has_arms:
            scorer = regressions.arms(role, cause, outcome, is_on_treated=strategy.is_on_treated)
            self.diagnostics.arms, self.diagnostics.propensities = cause, scorer.propensities
            return scorer
        slope = regressions.slope(role, cause, outcome)
        splines, self.diagnostics.is_nonlinear = regressions.spline_terms(slope, contrast.ends)
        return replace(slope, ends=contrast.ends, splines=splines if contrast.allows_splines else None)

    def _through_instrument(self, instrument: int, outcome: np.ndarray) -> list[Scorer]:
        """The reduced form and the first stage. The cause is measured in units of the change."""
        contrast = self._contrast
        cause = contrast.cause_values(self.values[0]).astype(float)
        if contrast.ends and not contrast.has_arms:
            cause /= contrast.ends[TO] - contrast.ends[FROM]
        values = self._numbers(instrument)
        regressions = self._regressions(instrument, values, self._strategy.adjustment, is_randomised=False)
        on_outcome = regressions.slope("instrument", values, outcome, may_vary=False)
        cause_residuals = regressions.residuals("first stage", cause, regressions.covariates)
        return [on_outcome, replace(on_outcome, outcome=cause, outcome_residuals=cause_residuals)]

    def _through_mediator(self, mediator: int, outcome: np.ndarray) -> list[Scorer]:
        """Its effect on the outcome, given the cause, and the cause's effect on it."""
        strategy = self._strategy
        values = self._numbers(mediator)
        others = [other for other in strategy.mediators if other != mediator]
        adjusted = [self._contrast.cause, *others, *strategy.adjustment]
        regressions = self._regressions(mediator, values, adjusted, is_randomised=False)
        return [regressions.slope(f"from {mediator}", values, outcome), self._back_door(f"on {mediator}", values)]

    def scores(self) -> Callable[[np.ndarray], list[Score]]:
        """The scores of the imputed table that is now in `values`, as a function of the rows' weights."""
        strategy = self._strategy
        outcome = self._contrast.outcome_values(self.values[1])
        target = np.ones(len(outcome))
        if strategy.is_on_treated:
            target = (self._contrast.cause_values(self.values[0]) == TO).astype(float)
        if not strategy.identifying:
            scorer = self._back_door("outcome", outcome)
            return lambda weights: list(scorer(weights, target))
        through = self._through_mediator if strategy.instrument is None else self._through_instrument
        steps = [scorer for place in strategy.identifying for scorer in through(place, outcome)]
        return lambda weights: [scorer(weights, target)[0] for scorer in steps]


def _answer(parts: Estimates, strategy: Strategy) -> Answer:
    if strategy.instrument is not None:
        on_outcome, on_cause = parts.values
        estimate = parts.derived(on_outcome / on_cause, [1 / on_cause, -on_outcome / on_cause**2])
        return Answer(estimate, ratio_interval(parts), parts)
    if strategy.mediators:  # the sum, over mediators, of the product of two steps
        steps = parts.values.reshape(-1, 2)
        estimate = parts.derived(steps.prod(axis=1).sum(), steps[:, ::-1].ravel())
    else:
        estimate = parts.single(0)
    return Answer(estimate, estimate.interval, parts)


def _has_enough(is_member: np.ndarray, contrast: Contrast, cause: np.ndarray) -> bool:
    if contrast.has_arms:
        return all(np.sum(contrast.cause_values(cause[is_member]) == arm) >= 5 for arm in (FROM, TO))
    return is_member.sum() >= MIN_ROWS and np.nanmax(cause[is_member]) > np.nanmin(cause[is_member])


def estimate(
    contrast: Contrast,
    rows: Rows,
    strategy: Strategy,
    groups: dict[str, np.ndarray],
    rng: np.random.Generator,
    progress: Callable[[str], None],
) -> tuple[Answer, dict[str, Answer], Diagnostics]:
    """For all rows, and for each subgroup marked in `groups` that has enough rows. Raises `NotEstimable`."""
    estimator = _Estimator(contrast, rows, strategy, rng)
    diagnostics = estimator.diagnostics
    groups = {label: marks for label, marks in groups.items() if _has_enough(marks, contrast, estimator.values[0])}
    weightings = [rows.weights, *(rows.weights * is_member for is_member in groups.values())]
    by_weighting: list[list[Estimates]] = [[] for _ in weightings]
    is_missing = np.isnan(estimator.values)
    count = imputation_count(is_missing)
    for number in range(1, count + 1):
        impute(estimator.values, contrast.table.levels[estimator.places], is_missing, rng)
        progress(f"estimating on {len(rows):,} rows" + f", imputation {number} of {count}" * (count > 1))
        scores_under = estimator.scores()
        for weights, found in zip(weightings, by_weighting):
            scores = scores_under(weights)
            found.append(estimates_of(scores, weights, rows.clusters))
            if weights is rows.weights:
                diagnostics.erasing_strength = erasing_strength(scores[0], weights)
    table = contrast.table
    inflation = table.structure.error_of_lags if table.columns[contrast.cause].lag else 1.0
    overall, *of_groups = (_answer(pooled(found).widened(inflation), strategy) for found in by_weighting)
    return overall, dict(zip(groups, of_groups)), diagnostics
