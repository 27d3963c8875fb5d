"""From one completed table to the scorer that suits a cause."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..data.samples.sample import CURVES
from ..stats.curves import smooth_curves
from ..stats.least_squares import fit_from_gram, gram
from ..stats.scaling import z_scores
from .contrast import FROM, OTHER, TO
from .learners import CrossFitting
from .rows import Covariates, Rows
from .scores import ArmScorer, Curves, SlopeScorer

_MOST_MODIFIERS = 20


def _curves_of(values: np.ndarray) -> np.ndarray:
    """Rows x curves, smoothest first."""
    spread = np.ptp(values)
    return smooth_curves(z_scores(values / spread), CURVES).T if spread else np.empty((len(values), 0), np.float32)


class Bends(NamedTuple):
    curves: Curves  # as many as Akaike's criterion keeps
    are_plain: bool  # whether the stricter criterion of Schwarz keeps any


@dataclass(frozen=True, eq=False)
class Regressions:
    rows: Rows
    fitting: CrossFitting
    covariates: Covariates
    assigning: Covariates  # those on which the cause may depend

    def left(self, role: str, values: np.ndarray, covariates: Covariates) -> np.ndarray:
        """What the covariates, and any units and periods, do not explain."""
        if self.rows.is_within:
            return self.rows.residuals(values, covariates.values)
        left = values - self.fitting.means(role, covariates, values)[0]
        return left - np.average(left, weights=self.rows.weights)

    def slope(self, role: str, cause: np.ndarray, outcome: np.ndarray, *, may_vary: bool = True) -> SlopeScorer:
        cause_left = self.left(f"{role}: cause", cause, self.assigning)
        outcome_left = self.left(f"{role}: outcome", outcome, self.covariates)
        is_plain = self.rows.is_within or self.fitting.has_few_clusters or not may_vary
        modifiers = self.covariates.values[:, : 0 if is_plain else _MOST_MODIFIERS]
        return SlopeScorer(cause, cause_left, outcome, outcome_left, modifiers)

    def bends(self, scorer: SlopeScorer, ends: list[float] | None) -> Bends:
        weights = self.rows.weights
        count = len(weights)
        at_rows, at_ends = np.split(_curves_of(np.r_[scorer.cause, ends or [scorer.cause[0]] * 2]), [count])
        if self.rows.is_within:
            left = self.rows.residuals(at_rows, self.covariates.values)
        else:
            expected = scorer.cause - scorer.cause_left
            predictors = [self.covariates.values, _curves_of(expected)] if self.assigning.owners.size else []
            left = self.rows.residuals(at_rows, np.hstack([at_rows[:, :0], *predictors]))
        columns = np.column_stack([scorer.cause_left / scorer.cause_left.std(), left, scorer.outcome_left])
        products = gram(columns, weights)
        squares = [
            fit_from_gram(products, range(width), [-1]).residual_gram.item() for width in range(1, len(products))
        ]
        losses = count * np.log(np.maximum(squares, 1e-12 * products[-1, -1] + 1e-300))
        kept = int(np.argmin(losses + 2 * np.arange(len(losses))))
        are_plain = bool(np.argmin(losses + 2 * np.log(count) * np.arange(len(losses))))
        return Bends(Curves(left[:, :kept], at_rows[:, :kept], at_ends[:, :kept]), are_plain)

    def arms(self, role: str, arms: np.ndarray, outcome: np.ndarray, *, is_on_treated: bool) -> ArmScorer:
        to_treated = self.fitting.propensity("to", self.assigning, arms == TO)
        has_others = (arms == OTHER).any()
        to_reference = self.fitting.propensity("from", self.assigning, arms == FROM) if has_others else 1 - to_treated
        means = self.fitting.means(role, self.covariates, outcome, arms)
        propensities = np.array([to_reference, to_treated])
        return ArmScorer(arms, outcome, means, propensities, self.assigning.values, is_on_treated)

    def arms_within(self, role: str, arms: np.ndarray, outcome: np.ndarray, codes: np.ndarray) -> SlopeScorer:
        """Each unit is its own control. The cause's other levels, whose `codes` are given, are held fixed."""
        others = (codes[:, None] == np.unique(codes[arms == OTHER])).astype(np.float32)
        held = self.covariates._replace(values=np.hstack([self.covariates.values, others]))
        is_treated = (arms == TO).astype(float)
        cause_left, outcome_left = (self.left(role, values, held) for values in (is_treated, outcome))
        return SlopeScorer(is_treated, cause_left, outcome, outcome_left, others[:, :0], [0.0, 1.0])
