"""The nuisance regressions on one imputed table, and the scorer that suits each type of cause."""

from dataclasses import dataclass

import numpy as np

from ..data.samples.sample import CURVES
from ..stats.curves import smooth_curves
from ..stats.least_squares import fit_from_gram, gram
from ..stats.scaling import z_scores
from .contrast import FROM, OTHER, TO
from .learners import CrossFitting
from .rows import Covariates, Rows
from .scores import ArmScorer, SlopeScorer, Splines

_MOST_MODIFIERS = 20


def _spline_basis(values: np.ndarray) -> np.ndarray:
    """Rows x spline terms, smoothest first."""
    spread = np.ptp(values)
    return smooth_curves(z_scores(values / spread), CURVES).T if spread else np.empty((len(values), 0), np.float32)


@dataclass(frozen=True, eq=False)
class Regressions:
    rows: Rows
    fitting: CrossFitting
    covariates: Covariates
    assigning: Covariates  # those on which the cause may depend

    def residuals(self, role: str, values: np.ndarray, covariates: Covariates) -> np.ndarray:
        """The residuals of `values`, given the covariates and any fixed effects."""
        if self.rows.is_within:
            return self.rows.residuals(values, covariates.values)
        residuals = values - self.fitting.means(role, covariates, values)[0]
        return residuals - np.average(residuals, weights=self.rows.weights)

    def slope(self, role: str, cause: np.ndarray, outcome: np.ndarray, *, may_vary: bool = True) -> SlopeScorer:
        cause_residuals = self.residuals(f"{role}: cause", cause, self.assigning)
        outcome_residuals = self.residuals(f"{role}: outcome", outcome, self.covariates)
        is_constant = self.rows.is_within or self.fitting.has_few_clusters or not may_vary
        modifiers = self.covariates.values[:, : 0 if is_constant else _MOST_MODIFIERS]
        return SlopeScorer(cause, cause_residuals, outcome, outcome_residuals, modifiers)

    def spline_terms(self, scorer: SlopeScorer, ends: list[float] | None) -> tuple[Splines, bool]:
        """The cause's spline terms that AIC keeps, and whether BIC with a doubled penalty still keeps any."""
        weights = self.rows.weights
        count = len(weights)
        at_rows, at_ends = np.split(_spline_basis(np.r_[scorer.cause, ends or [scorer.cause[0]] * 2]), [count])
        if self.rows.is_within:
            residuals = self.rows.residuals(at_rows, self.covariates.values)
        else:
            expected = scorer.cause - scorer.cause_residuals
            predictors = [self.covariates.values, _spline_basis(expected)] if self.assigning.owners.size else []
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

    def arms(self, role: str, arms: np.ndarray, outcome: np.ndarray, *, is_on_treated: bool) -> ArmScorer:
        to_treated = self.fitting.propensity("to", self.assigning, arms == TO)
        has_others = (arms == OTHER).any()
        to_reference = self.fitting.propensity("from", self.assigning, arms == FROM) if has_others else 1 - to_treated
        means = self.fitting.means(role, self.covariates, outcome, arms)
        propensities = np.array([to_reference, to_treated])
        return ArmScorer(arms, outcome, means, propensities, self.assigning.values, is_on_treated)

    def arms_within(self, role: str, arms: np.ndarray, outcome: np.ndarray, codes: np.ndarray) -> SlopeScorer:
        """With unit fixed effects. The cause's other levels, read from `codes`, enter as covariates."""
        others = (codes[:, None] == np.unique(codes[arms == OTHER])).astype(np.float32)
        adjusted = self.covariates._replace(values=np.hstack([self.covariates.values, others]))
        is_treated = (arms == TO).astype(float)
        cause_residuals = self.residuals(role, is_treated, adjusted)
        outcome_residuals = self.residuals(role, outcome, adjusted)
        return SlopeScorer(is_treated, cause_residuals, outcome, outcome_residuals, others[:, :0], [0.0, 1.0])
