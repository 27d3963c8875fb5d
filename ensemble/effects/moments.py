"""From scores to estimates and intervals, allowing for weights, clusters and completions of the table."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from .scores import Score, effective_count


class Estimate(NamedTuple):
    value: float
    error: float
    freedom: float

    @property
    def reach(self) -> float:
        """Of the 95% interval, in errors."""
        return float(scipy.stats.t.ppf(0.975, self.freedom))

    @property
    def interval(self) -> tuple[float, float]:
        return self.value - self.reach * self.error, self.value + self.reach * self.error


class Moments(NamedTuple):
    """Several quantities that were estimated from the same rows."""

    values: np.ndarray
    covariance: np.ndarray
    freedom: float

    def derived(self, value: float, gradient: Sequence[float] | np.ndarray) -> Estimate:
        """A function of them, by the delta method."""
        slopes = np.asarray(gradient)
        return Estimate(float(value), math.sqrt(max(slopes @ self.covariance @ slopes, 0)), self.freedom)

    def single(self, place: int) -> Estimate:
        return self.derived(self.values[place], np.arange(len(self.values)) == place)


def moments_of(scores: Sequence[Score], weights: np.ndarray, clusters: np.ndarray | None) -> Moments:
    """The degrees of freedom count the rows or clusters that carry the first score (Satterthwaite 1946)."""
    values = np.array([weights @ score.terms / (weights @ score.target) for score in scores])
    influence = np.array(
        [
            weights * (score.terms - value * score.target) / (weights @ score.target)
            for score, value in zip(scores, values)
        ]
    )
    leverage = (weights * scores[0].balance) ** 2
    if clusters is not None:
        influence = np.array([np.bincount(clusters, of_rows) for of_rows in influence])
        leverage = np.bincount(clusters, leverage)
    count = max(effective_count(leverage), 2)
    return Moments(values, influence @ influence.T * count / (count - 1), count - 1)


def pooled(completions: Sequence[Moments]) -> Moments:
    """Rubin's (1987) rules."""
    count = len(completions)
    if count == 1:
        return completions[0]
    values = np.array([moments.values for moments in completions])
    between = (1 + 1 / count) * np.atleast_2d(np.cov(values.T))
    total = np.mean([moments.covariance for moments in completions], axis=0) + between
    missing_share = between[0, 0] / max(total[0, 0], 1e-300)
    freedom = 1 / (missing_share**2 / (count - 1) + 1 / completions[0].freedom)
    return Moments(values.mean(axis=0), total, float(freedom))


def ratio_interval(moments: Moments) -> tuple[float, float]:
    """Of the first quantity over the second, by Fieller's (1954) method, which holds however weak the second is.

    It is the set of r with (a - r b)² <= t² var(a - r b), and has no ends if b could be 0.
    """
    a, b = moments.values
    spread = moments.single(0).reach ** 2 * moments.covariance
    square, middle, constant = b * b - spread[1, 1], a * b - spread[0, 1], a * a - spread[0, 0]
    if square <= 0:
        return -math.inf, math.inf
    half_width = math.sqrt(max(middle**2 - square * constant, 0))
    return float((middle - half_width) / square), float((middle + half_width) / square)
