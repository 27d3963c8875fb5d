"""Doubly robust scores (Chernozhukov et al. 2018 and 2022). Every quantity has the form

    θ = Σ w (target x predicted + balance x residual) / Σ w target

over rows with weights w. `target` marks the population, `predicted` is what a model of the outcome says of the quantity
in one row, and `balance` weighs that model's residuals. θ is right if either the model or the balance is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ..stats.estimates import Estimates, sandwich
from ..stats.least_squares import gram, least_squares, solve_normal_equations, with_intercept
from .contrast import FROM, TO

_ROWS_PER_MODIFIER = 40


class Score(NamedTuple):
    """Each field has a value for every row."""

    terms: np.ndarray  # target x predicted + balance x residual
    target: np.ndarray
    balance: np.ndarray
    residual: np.ndarray


class Scorer(Protocol):
    def __call__(self, weights: np.ndarray, target: np.ndarray) -> tuple[Score, Score]:
        """The effect, and the outcome's mean without the change. Rows outside a subgroup have no weight."""


def effective_count(weights: np.ndarray) -> float:
    """Kish's (1965)."""
    return float(weights.sum() ** 2 / (weights @ weights))


def estimates_of(scores: Sequence[Score], weights: np.ndarray, clusters: np.ndarray | None) -> Estimates:
    """The degrees of freedom count the rows or clusters that carry the first score (Satterthwaite 1946)."""
    values = np.array([weights @ score.terms / (weights @ score.target) for score in scores])
    influence = np.array(
        [
            weights * (score.terms - value * score.target) / (weights @ score.target)
            for score, value in zip(scores, values)
        ]
    )
    leverage = (weights * scores[0].balance) ** 2
    count = max(effective_count(leverage if clusters is None else np.bincount(clusters, leverage)), 2)
    return Estimates(values, sandwich(influence, clusters) * count / (count - 1), count - 1)


def _calibrated(balance: np.ndarray, features: np.ndarray, weights: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Tilted, so that an arm has the population's size and nearly its means (Deville and Särndal 1992).

    Where arms hardly overlap, the tilt is large, and so shows in the interval what extrapolating costs.
    """
    wanted = weights * target
    balance = balance * wanted.sum() / (weights @ balance)
    if not features.shape[1]:
        return balance
    mass = weights * balance
    centre = mass @ features / mass.sum()
    spread = gram(features, mass) / mass.sum() - np.outer(centre, centre)
    penalty = (features.shape[1] / effective_count(mass)) ** 2 + 1e-4
    tilt = solve_normal_equations(spread, wanted @ features / wanted.sum() - centre, penalty)
    return balance * (1 + features @ tilt - centre @ tilt)


@dataclass(frozen=True, eq=False)
class ArmScorer:
    """Augmented inverse propensity weighting (Robins, Rotnitzky and Zhao 1994)."""

    arms: np.ndarray
    outcome: np.ndarray
    means: np.ndarray  # 2 x rows: the outcome's, in each arm
    propensities: np.ndarray  # 2 x rows
    balanced: np.ndarray  # rows x features
    is_on_treated: bool

    def _of_arm(self, arm: int, weights: np.ndarray, target: np.ndarray) -> Score:
        is_in_arm = self.arms == arm
        # A row may count this many times as much as an average one of its arm.
        least = np.average(is_in_arm, weights=weights) / max(20, np.sqrt(is_in_arm.sum()))
        balance = is_in_arm / np.maximum(self.propensities[arm], least)
        if self.is_on_treated:
            balance = is_in_arm * 1.0 if arm == TO else balance * (self.propensities[TO] + 1e-9)
        balance = _calibrated(balance, self.balanced, weights, target)
        residual = is_in_arm * (self.outcome - self.means[arm])
        # Shifting the model by its mean residual changes no estimate, and keeps that shift out of the variance.
        shift = (weights * balance) @ residual / (weights @ target)
        residual -= is_in_arm * shift
        return Score(target * (self.means[arm] + shift) + balance * residual, target, balance, residual)

    def __call__(self, weights: np.ndarray, target: np.ndarray) -> tuple[Score, Score]:
        before, after = (self._of_arm(arm, weights, target) for arm in (FROM, TO))
        effect = Score(
            after.terms - before.terms, target, after.balance - before.balance, after.residual + before.residual
        )
        return effect, before


class Curves(NamedTuple):
    """What a quantity's effect has beyond a line."""

    left: np.ndarray  # rows x curves: what the covariates leave of them
    at_rows: np.ndarray  # rows x curves
    at_ends: np.ndarray  # 2 x curves


@dataclass(frozen=True, eq=False)
class SlopeScorer:
    """What the covariates leave of the outcome, regressed on what they leave of the cause (Robinson 1988).

    The slope may vary along the `modifiers`, so its average is over rows, and not over the cause's variation.
    """

    cause: np.ndarray
    cause_left: np.ndarray
    outcome: np.ndarray
    outcome_left: np.ndarray
    modifiers: np.ndarray  # rows x features, strongest first
    ends: list[float] | None = None  # of the change; None for one unit more
    curves: Curves | None = None

    def __call__(self, weights: np.ndarray, target: np.ndarray) -> tuple[Score, Score]:
        rows = len(weights)
        count = effective_count(weights)
        varying = with_intercept(self.modifiers[:, : int(count / _ROWS_PER_MODIFIER)])
        curves = self.curves or Curves(np.empty((rows, 0)), np.empty((rows, 0)), np.empty((2, 0)))
        size = np.sqrt(np.average(self.cause_left**2, weights=weights))
        design = np.hstack(
            [varying * (self.cause_left / size).astype(np.float32)[:, None], curves.left], dtype=np.float32
        )
        # The slight penalty leaves the average slope alone, and copes with a modifier that is constant in a subgroup.
        penalty = (np.arange(design.shape[1]) > 0) * weights.sum() / count
        fit = least_squares(design, self.outcome_left, weights, penalty)
        residual = fit.residuals * np.sqrt(count / max(count - design.shape[1], 1))

        def score(step: np.ndarray, bend: np.ndarray, start: np.ndarray | float) -> Score:
            """Of `start` plus the outcome's change, when the cause moves by `step` and its curves by `bend`."""
            of_line, of_curves = np.split(fit.coefficients, [varying.shape[1]])
            predicted = start + step / size * (varying @ of_line) + bend @ of_curves
            wanted = weights * target
            balance = design @ (fit.bread @ np.r_[(wanted * step / size) @ varying, wanted @ bend])
            return Score(target * predicted + balance * residual, target, balance, residual)

        if self.ends is None:
            return score(np.ones(rows), 0 * curves.left, 0.0), score(np.zeros(rows), 0 * curves.left, self.outcome)
        change = np.broadcast_to(curves.at_ends[TO] - curves.at_ends[FROM], curves.left.shape)
        effect = score(np.full(rows, self.ends[TO] - self.ends[FROM]), change, 0.0)
        return effect, score(self.ends[FROM] - self.cause, curves.at_ends[FROM] - curves.at_rows, self.outcome)
