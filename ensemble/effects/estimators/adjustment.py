"""Back-door adjustment: doubly robust and cross-fitted, or least squares where units have fixed effects."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from ...stats.estimates import Estimate, Estimates, pooled
from ..answer import Effect, with_interval
from ..contrast import FROM, TO
from ..details import Check, Overlap, Risks, Sensitivity, Shape
from ..estimands import AverageEffect, Estimand
from ..regressions import Regressions
from ..scores import Score, Scorer, SlopeScorer, estimates_of
from ..sensitivity import LinearScreen, erasing_strength
from ..shape import shape_of
from .estimator import Estimator, Scoring, Setting

NONLINEAR = "The effect is nonlinear, and this is its average slope. Compare two values with --between."
_BINS = 25

Adjusted = TypeVar("Adjusted", bound=Estimand)


def risks_from(parts: Estimates) -> Risks:
    """The first two parts are the difference of two probabilities, and the probability at the reference value."""
    difference, before = map(float, parts.values[:2])
    after = before + difference
    if min(before, after) < 1e-6:
        return Risks(min(max(before, 0), 1), min(max(after, 0), 1), math.nan, (math.nan, math.nan))
    log_ratio = parts.at([0, 1]).derived(math.log(after / before), [1 / after, 1 / after - 1 / before])
    low, high = (math.exp(min(end, 700)) for end in log_ratio.interval)
    return Risks(min(before, 1), min(after, 1), after / before, (low, high))


class ByRegressions(Estimator[Adjusted]):
    """Estimates the cause's effect on one outcome or several, given the covariates."""

    regressions: Regressions  # of the latest imputation
    is_nonlinear = False

    def scorers(self, role: str, outcome: np.ndarray) -> list[Scorer]:
        """One for each arm but the reference, or one for a numeric cause."""
        contrast = self.contrast
        if contrast.has_arms:
            return self.regressions.of_arms(role, outcome, is_on_treated=self.is_on_treated)
        slope = self.regressions.slope(role, outcome)
        splines, is_nonlinear = self.regressions.spline_terms(slope, contrast.ends)
        self.is_nonlinear |= is_nonlinear
        return [replace(slope, ends=contrast.ends, splines=splines if contrast.allows_splines else None)]

    def population(self, arm: int = TO) -> np.ndarray:
        return 1.0 * (self.regressions.cause == arm) if self.is_on_treated else np.ones(len(self.rows))


class Adjustment(ByRegressions[AverageEffect]):
    """E[Y(to) - Y(from)] = E[E[Y | to, W] - E[Y | from, W]], for covariates W (Chernozhukov et al. 2018)."""

    _first: Scorer
    _with_splines: Estimate

    def __init__(self, estimand: AverageEffect, setting: Setting) -> None:
        super().__init__(estimand, setting)
        self._slopes: list[tuple[Regressions, SlopeScorer]] = []  # of a numeric cause, in each imputation

    def outcomes(self) -> list[np.ndarray]:
        """The first is the one that was asked about."""
        return [self.study.outcome()]

    def scorings(self) -> list[Scoring]:
        scorings = self._chosen_scorings()
        if isinstance(self._first, SlopeScorer):
            self._slopes.append((self.regressions, self._first))
        return scorings

    def _chosen_scorings(self) -> list[Scoring]:
        """A panel gets the textbook's straight lines, unless splines move the estimate out of their interval."""
        regressions = self.study.regressions(self.contrast.cause, is_randomised=self.estimand.is_randomised)
        if self.rows.periods is not None and self.rows.is_within:
            self._with_splines = self._scorings_by(regressions)[0](self.rows.weights).single(0)
            straight = self._scorings_by(replace(regressions, allows_curves=False))
            estimate = straight[0](self.rows.weights).single(0)
            if abs(estimate.value - self._with_splines.value) < estimate.margin:
                return straight
        return self._scorings_by(regressions)

    def _scorings_by(self, regressions: Regressions) -> list[Scoring]:
        self.regressions = regressions
        by_outcome = [self.scorers(f"outcome {number}", values) for number, values in enumerate(self.outcomes())]
        self._first = by_outcome[0][0]

        def estimates(scorers: tuple[Scorer, ...], target: np.ndarray, weights: np.ndarray) -> Estimates:
            scores = [score for scorer in scorers for score in scorer(weights, target)]
            return estimates_of(scores, weights, self.rows.clusters)

        return [partial(estimates, scorers, self.population(arm)) for arm, scorers in enumerate(zip(*by_outcome), TO)]

    def score(self) -> Score:
        """Of the effect in all rows, in the latest imputation."""
        return self._first(self.rows.weights, self.population())[0]

    def _change(self, start: float, end: float) -> Estimate:
        """What a question with these two values would estimate."""
        weights, parts = self.rows.weights, []
        for regressions, slope in self._slopes:
            scorer = replace(slope, ends=[start, end], splines=regressions.spline_terms(slope, [start, end])[0])
            parts.append(estimates_of(scorer(weights, self.population()), weights, self.rows.clusters))
        return pooled(parts).single(0)

    def shape(self) -> Shape | None:
        """None for a straight line, and where the fit saw only the cause's changes, ranks or logarithms."""
        contrast = self.contrast
        is_as_read = contrast.has_curve and self.table.columns[contrast.cause].scale.transform == "none"
        if not (self.is_nonlinear and is_as_read and self._slopes) or contrast.ends:
            return None
        return shape_of(self._slopes[-1][1].cause, self._change)

    def risks(self, parts: Estimates) -> Risks | None:
        return risks_from(parts) if self.contrast.is_probability and self.contrast.ends else None

    @property
    def method(self) -> str:
        population = "the treated" if self.is_on_treated else "all"
        method = f"doubly robust and cross-fitted, averaged over {population} rows"
        if self.rows.is_within:
            method = (
                "least squares" + ", with splines for any covariate that needs them" * self.regressions.allows_curves
            )
        return method + ", taking the cause as randomised" * self.estimand.is_randomised

    @property
    def assumption(self) -> str:
        if self.estimand.is_randomised:
            return f"As {self.estimand.cause} was randomised"
        return f"If {self.estimand.cause} comes before {self.estimand.outcome} and nothing hidden causes both"

    def with_details(self, effect: Effect) -> Effect:
        remarks = []
        if self.is_nonlinear and not self.contrast.allows_splines:
            remarks.append(NONLINEAR)
        if (
            not self.regressions.allows_curves
            and abs(self._with_splines.value - effect.estimate) > self._with_splines.error / 2
        ):
            curved = self._with_splines
            ends = [*effect.interval, *curved.interval]
            effect = replace(effect, interval=(min(ends), max(ends)), interval_as_asked=(min(ends), max(ends)))
            remarks.append(f"With splines for the covariates, it is {with_interval(curved.value, curved.interval)}.")
        has_propensities = self.contrast.has_arms and not self.rows.is_within
        checks = list(self._overlap_of_arms() if has_propensities else self._variation())
        if checks and has_propensities and not self.is_on_treated:
            remarks += self._where_arms_overlap()
        return replace(
            effect,
            checks=[*checks, *effect.checks],
            remarks=[*remarks, *effect.remarks],
            overlap=self._histograms() if has_propensities else None,
            sensitivity=self._sensitivity(),
        )

    def _sensitivity(self) -> Sensitivity:
        adjusted = self.study.adjustment
        screen = LinearScreen(self.contrast, adjusted)
        strengths = {self.table.variables[place]: screen.strength_of(place, adjusted) for place in adjusted}
        strongest = max(strengths, key=strengths.__getitem__, default=None)
        erasing = erasing_strength(self.score(), self.rows.weights)
        return Sensitivity(erasing, strongest, max(strengths.values(), default=math.nan))

    @property
    def _chances(self) -> np.ndarray:
        """Each row's probability of the second arm, if it is in one of the two."""
        propensities = self.regressions.propensities
        return propensities[TO] / (propensities[FROM] + propensities[TO] + 1e-12)

    def _where_arms_overlap(self) -> Iterator[str]:
        """The rule of thumb of Crump et al. (2009)."""
        is_member = np.abs(self._chances - 0.5) < 0.4
        if answer := self.answer_within(is_member):
            size = with_interval(answer.estimate.value, answer.interval)
            yield f"In the {is_member.sum():,} rows with a propensity score from 0.1 to 0.9, the effect is {size}."

    def _histograms(self) -> Overlap:
        arms, chances = self.regressions.cause, self._chances
        edges = np.linspace(0, 1, _BINS + 1)
        reference, treated = (np.histogram(chances[arms == arm], edges)[0].tolist() for arm in (FROM, TO))
        return Overlap(edges.round(3).tolist(), reference, treated)

    def _variation(self) -> Iterator[Check]:
        if (share := self.regressions.residual_share) < 0.1:
            text = (
                f"Poor overlap: the covariates explain {1 - share:.0%} of the variance of {self.estimand.cause}, "
                "so the estimate relies on the little variation that remains."
            )
            yield Check("overlap", False, text)

    def _overlap_of_arms(self) -> Iterator[Check]:
        arms, name, labels = self.regressions.cause, self.estimand.cause, self.contrast.labels
        for arm, other in ((FROM, TO), (TO, FROM)):
            chances = self.regressions.propensities[other, arms == arm]
            # A rare arm has a low propensity in every row, which is not poor overlap.
            if np.mean(chances < min(0.05, np.mean(arms == other) / 5)) > 0.15:
                limit = 0.01 if np.mean(chances < 0.01) > 0.15 else 0.05
                remedy = "Their effect is extrapolated. Use --population or --by to study rows that do overlap."
                if self.is_on_treated and arm == FROM:
                    remedy = "These rows get little weight in the effect on the treated."
                text = (
                    f"Poor overlap: {np.mean(chances < limit):.0%} of the rows where {name} is {labels[arm]} have "
                    f"a propensity score under {limit:.0%} for {name} = {labels[other]}. {remedy}"
                )
                yield Check("overlap", False, text)
