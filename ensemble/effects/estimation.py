"""One estimate of a contrast, by the back door, an instrument or the front door, over completions of the table."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..data.tables.options import MIN_ROWS
from ..data.tables.table import Role
from ..stats.estimates import Estimate, Estimates, pooled, ratio_interval
from .contrast import FROM, TO, Contrast, in_units
from .imputation import completion_count, completions
from .learners import CrossFitting
from .obstacles import require_arms, require_variation
from .regressions import Regressions
from .rows import Covariates, Rows, by_association, encoded
from .scores import ArmScorer, Score, Scorer, estimates_of
from .sensitivity import erasing_strength
from .staggered import ImputationScorer, is_staggered

_HELPING = 8  # other columns, which only help to fill holes


@dataclass(frozen=True)
class Strategy:
    adjustment: Sequence[int]  # strongest first
    is_randomised: bool = False
    is_on_treated: bool = False
    instrument: int | None = None
    mediators: Sequence[int] = ()  # of a front door

    @property
    def tools(self) -> list[int]:
        return [*self.mediators] if self.instrument is None else [self.instrument]


class Answer(NamedTuple):
    estimate: Estimate
    interval: tuple[float, float]
    parts: Estimates  # by the back door, the effect and the outcome's mean without the change


@dataclass
class Signs:
    """What the first completion showed, besides the estimate."""

    completions: int
    rows_with_holes: int
    is_curved: bool = False
    is_staggered: bool = False
    erasing_strength: float = math.nan
    arms: np.ndarray | None = None
    propensities: np.ndarray | None = None  # 2 x rows
    kept_variance: float = 1.0  # the share of the cause's that the covariates leave


@dataclass
class Estimated:
    signs: Signs
    overall: Answer
    groups: dict[str, Answer] = field(default_factory=dict)


class _Estimator:
    def __init__(self, contrast: Contrast, rows: Rows, strategy: Strategy, rng: np.random.Generator) -> None:
        self._contrast = contrast
        self._rows = rows
        self._strategy = strategy
        table = contrast.table
        self.places = [contrast.cause, contrast.outcome, *strategy.tools, *strategy.adjustment]
        holed = [place for place in self.places if np.isnan(table.values[place, rows.places]).any()]
        rows_with_holes = int(np.isnan(table.values[np.ix_(np.array(holed, int), rows.places)]).any(axis=0).sum())
        if holed:
            is_whole = np.isnan(table.values).mean(axis=1) < 0.01
            others = set(np.flatnonzero(is_whole).tolist()) - set(self.places)
            self.places += list(by_association(table, others, holed))[:_HELPING] if others else []
        self.values = table.values[np.ix_(np.array(self.places), rows.places)]
        self.signs = Signs(completion_count(self.values), rows_with_holes)
        strata = contrast.changed(self.values[0]) if contrast.has_arms else np.zeros(len(rows))
        self._fitting = CrossFitting(rows, strata, rng)

    def _covariates(self, places: Sequence[int]) -> Covariates:
        columns = [self.values[self.places.index(place)] for place in places]
        return encoded(columns, places, self._contrast.table.levels, len(self._rows))

    def _quantity(self, place: int) -> np.ndarray:
        return in_units(self._contrast.table.columns[place], self.values[self.places.index(place)])

    def _regressions(self, changed: int, values: np.ndarray, held: Sequence[int], is_randomised: bool) -> Regressions:
        """For a change of the variable at `changed`, which has these values."""
        table = self._contrast.table
        covariates = self._covariates(held)
        contexts = [place for place in held if table.columns[place].role is Role.CONTEXT]
        assigning = covariates.of(contexts) if is_randomised else covariates
        self.signs.kept_variance = require_variation(table, changed, values, assigning, self._rows)
        return Regressions(self._rows, self._fitting, covariates, assigning)

    def _back_door(self, role: str, outcome: np.ndarray) -> Scorer:
        contrast, strategy = self._contrast, self._strategy
        cause = contrast.changed(self.values[0])
        varied = (cause == TO) - 1.0 * (cause == FROM) if contrast.has_arms else cause
        if contrast.has_arms:
            require_arms(contrast, cause, self._rows)
        regressions = self._regressions(contrast.cause, varied, strategy.adjustment, strategy.is_randomised)
        if contrast.has_arms and is_staggered(cause, self._rows):
            self.signs.is_staggered = True
            return ImputationScorer(self._rows, cause == TO, outcome, regressions.covariates.values)
        if contrast.has_arms and self._rows.is_within:
            return regressions.arms_within(role, cause, outcome, self.values[0])
        if contrast.has_arms:
            scorer: ArmScorer = regressions.arms(role, cause, outcome, is_on_treated=strategy.is_on_treated)
            self.signs.arms, self.signs.propensities = cause, scorer.propensities
            return scorer
        slope = regressions.slope(role, cause, outcome)
        bends = regressions.bends(slope, contrast.ends)
        self.signs.is_curved = bends.are_plain
        return replace(slope, ends=contrast.ends, curves=bends.curves if contrast.may_bend else None)

    def _through_instrument(self, instrument: int, outcome: np.ndarray) -> list[Scorer]:
        """Its effect on the outcome, and on the cause in units of the change."""
        contrast = self._contrast
        cause = contrast.changed(self.values[0]).astype(float)
        if contrast.ends and not contrast.has_arms:
            cause /= contrast.ends[TO] - contrast.ends[FROM]
        values = self._quantity(instrument)
        regressions = self._regressions(instrument, values, self._strategy.adjustment, is_randomised=False)
        on_outcome = regressions.slope("instrument", values, outcome, may_vary=False)
        cause_left = regressions.left("first stage", cause, regressions.covariates)
        return [on_outcome, replace(on_outcome, outcome=cause, outcome_left=cause_left)]

    def _through_mediator(self, mediator: int, outcome: np.ndarray) -> list[Scorer]:
        """Its effect on the outcome, given the cause, and the cause's effect on it."""
        strategy = self._strategy
        values = self._quantity(mediator)
        held = [
            self._contrast.cause,
            *(other for other in strategy.mediators if other != mediator),
            *strategy.adjustment,
        ]
        onwards = self._regressions(mediator, values, held, is_randomised=False).slope(
            f"from {mediator}", values, outcome
        )
        return [onwards, self._back_door(f"on {mediator}", values)]

    def scores(self) -> Callable[[np.ndarray], list[Score]]:
        """Of the completion that `values` now holds: a function of the rows' weights."""
        strategy = self._strategy
        outcome = self._contrast.watched(self.values[1])
        target = np.ones(len(outcome))
        if strategy.is_on_treated:
            target = (self._contrast.changed(self.values[0]) == TO).astype(float)
        if not strategy.tools:
            scorer = self._back_door("outcome", outcome)
            return lambda weights: list(scorer(weights, target))
        through = self._through_mediator if strategy.instrument is None else self._through_instrument
        steps = [scorer for tool in strategy.tools for scorer in through(tool, outcome)]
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
        return all(np.sum(contrast.changed(cause[is_member]) == arm) >= 5 for arm in (FROM, TO))
    return is_member.sum() >= MIN_ROWS and np.nanmax(cause[is_member]) > np.nanmin(cause[is_member])


def estimate(
    contrast: Contrast,
    rows: Rows,
    strategy: Strategy,
    groups: dict[str, np.ndarray],
    rng: np.random.Generator,
    progress: Callable[[str], None],
) -> Estimated:
    """Raises `NotEstimable`. `groups` marks each subgroup's rows, and those with too few get no answer."""
    estimator = _Estimator(contrast, rows, strategy, rng)
    signs = estimator.signs
    groups = {label: marks for label, marks in groups.items() if _has_enough(marks, contrast, estimator.values[0])}
    weightings = [rows.weights, *(rows.weights * is_member for is_member in groups.values())]
    by_weighting: list[list[Estimates]] = [[] for _ in weightings]
    for number, _ in enumerate(completions(estimator.values, contrast.table.levels[estimator.places], rng), 1):
        progress(
            f"estimating on {len(rows):,} rows"
            + f", completion {number} of {signs.completions}" * (signs.completions > 1)
        )
        scores_under = estimator.scores()
        for weights, found in zip(weightings, by_weighting):
            scores = scores_under(weights)
            found.append(estimates_of(scores, weights, rows.clusters))
            if weights is rows.weights:
                signs.erasing_strength = erasing_strength(scores[0], weights)
    overall, *of_groups = (_answer(pooled(found), strategy) for found in by_weighting)
    return Estimated(signs, overall, dict(zip(groups, of_groups)))
