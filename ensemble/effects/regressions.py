"""The nuisance regressions on one imputed table, and the scorer that suits each type of cause."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..stats.least_squares import fit_from_gram, gram
from .contrast import FROM, TO
from .learners import CrossFitting
from .rows import Covariates, Rows
from .scores import ArmScorer, Scorer, SlopeScorer, Splines
from .terms import spline_basis, spline_values, with_curves

_MOST_MODIFIERS = 20


@dataclass(frozen=True, eq=False)
class Regressions:
    """The models of the cause are fitted once, and serve for any number of outcomes."""

    rows: Rows
    fitting: CrossFitting
    cause: np.ndarray  # each row's arm, or its number
    arms: int  # 0 for a numeric cause
    covariates: Covariates
    assigning: Covariates  # those on which the cause may depend
    residual_share: float  # the share of the cause's variance that they do not explain
    allows_curves: bool = True  # of the covariates, beside fixed effects
    # A detrended cause as it was observed. Its effect is a curve of that, and not of its departure from the trend.
    undetrended: np.ndarray | None = None

    @cached_property
    def propensities(self) -> np.ndarray:
        """Arms x rows."""
        if self.arms == 2 and self.cause.max() == TO:
            to_treated = self.fitting.propensity("arm", self.assigning, self.cause == TO, 1)
            return np.array([1 - to_treated, to_treated])
        return np.array(
            [
                self.fitting.propensity(f"arm {arm}", self.assigning, self.cause == arm, self.arms)
                for arm in range(self.arms)
            ]
        )

    def _residuals(self, role: str, values: np.ndarray, covariates: Covariates) -> np.ndarray:
        residuals = values - self.fitting.means(role, covariates, values)[0]
        return residuals - np.average(residuals, weights=self.rows.weights)

    @cached_property
    def _cause_residuals(self) -> np.ndarray:
        return self._residuals("cause", self.cause, self.assigning)

    def _terms(self, causes: np.ndarray, outcome: np.ndarray) -> np.ndarray:
        return (
            with_curves(self.rows, self.covariates, causes, outcome) if self.allows_curves else self.covariates.values
        )

    def _within(self, cause: np.ndarray, outcome: np.ndarray, terms: np.ndarray) -> SlopeScorer:
        cause_residuals, outcome_residuals = self.rows.residuals(np.column_stack([cause, outcome]), terms).T
        return SlopeScorer(cause, cause_residuals, outcome, outcome_residuals, terms[:, :0])

    def slope(self, role: str, outcome: np.ndarray, *, may_vary: bool = True) -> SlopeScorer:
        if self.rows.is_within:
            terms = self._terms(self.cause[:, None], outcome)
            return self._within(self.cause, outcome, terms)
        is_constant = self.fitting.has_few_clusters or not may_vary
        modifiers = self.covariates.values[:, : 0 if is_constant else _MOST_MODIFIERS]
        residuals = self._residuals(role, outcome, self.covariates)
        cause = self.cause if self.undetrended is None else self.undetrended
        return SlopeScorer(cause, self._cause_residuals, outcome, residuals, modifiers)

    def spline_terms(self, scorer: SlopeScorer, ends: list[float] | None) -> tuple[Splines, bool]:
        """The cause's spline terms that AIC keeps, and whether BIC with a doubled penalty still keeps any."""
        weights = self.rows.weights
        count = len(weights)
        at_rows = spline_basis(scorer.cause)
        at_ends = spline_values(scorer.cause, at_rows, ends or [scorer.cause[0]] * 2)
        if self.rows.is_within:
            terms = self._terms(self.cause[:, None], scorer.outcome)
            residuals = self.rows.residuals(at_rows, terms)
        else:
            expected = scorer.cause - scorer.cause_residuals
            predictors = [self.covariates.values, spline_basis(expected)] if self.assigning.owners.size else []
            residuals = self.rows.residuals(at_rows, np.hstack([at_rows[:, :0], *predictors]))
        linear = scorer.cause_residuals / scorer.cause_residuals.std()
        products = gram(np.column_stack([linear, residuals, scorer.outcome_residuals]), weights)
        squares = [
            fit_from_gram(products, range(width), [-1]).residual_gram.item() for width in range(1, len(products))
        ]
        losses = count * np.log(np.maximum(squares, 1e-12 * products[-1, -1] + 1e-300))
        kept = int(np.argmin(losses + 2 * np.arange(len(losses))))
        is_nonlinear = bool(np.argmin(losses + 2 * np.log(count) * np.arange(len(losses))))
        return Splines(residuals[:, :kept], at_rows[:, :kept], at_ends[:, :kept]), is_nonlinear

    def of_arms(self, role: str, outcome: np.ndarray, *, is_on_treated: bool) -> list[Scorer]:
        """For each arm against the reference."""
        if self.rows.is_within:
            return self._arms_within(outcome)
        means = self.fitting.means(role, self.covariates, outcome, self.cause, self.arms)
        return [
            ArmScorer(arm, self.cause, outcome, means, self.propensities, self.assigning.values, is_on_treated)
            for arm in range(TO, self.arms)
        ]

    def _arms_within(self, outcome: np.ndarray) -> list[Scorer]:
        """With unit fixed effects. The other arms enter as covariates."""
        arms = np.setdiff1d(self.cause, [FROM])
        indicators = (self.cause[:, None] == arms).astype(float)
        terms = self._terms(indicators, outcome)
        scorers = [
            self._within(1.0 * (self.cause == arm), outcome, np.hstack([terms, indicators[:, arms != arm]]))
            for arm in range(TO, self.arms)
        ]
        return [replace(scorer, ends=[0.0, 1.0]) for scorer in scorers]
