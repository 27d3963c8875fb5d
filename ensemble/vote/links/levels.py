"""What the rows as observed add to the links of a series.

Their vote takes the rows as independent, so it also links series that only drift or cycle together. It counts as far as
an association holds at the effective number of rows, and the changes from step to step do not refute it.
"""

from typing import NamedTuple

import numpy as np
import scipy

from .model import Trust

_EVEN_ODDS = 7.0  # the χ² at which an association is as likely to hold as not; BIC's, for about a thousand rows
_FROM_UNTIMED = 9.0  # the odds that a trait or the weather causes what changes within a unit, against the reverse
_ATTENUATION = 0.5  # noise and inertia leave about this much of a slope in the changes
_SUREST = 0.99


class Levels(NamedTuple):
    """Matrices are sources x targets, over the unlagged variables."""

    places: np.ndarray  # of those, among all variables
    is_untimed: np.ndarray
    edges: np.ndarray  # the probabilities, if the rows were independent
    hidden_if_apart: np.ndarray
    # The fields of `Tested`.
    in_levels: np.ndarray
    expected: np.ndarray
    seen: np.ndarray

    @property
    def is_timed(self) -> np.ndarray:
        """Marks the pairs of which both have lags."""
        return ~(self.is_untimed | self.is_untimed[:, None])

    def over_directions(self, of_arcs: np.ndarray) -> np.ndarray:
        """For each pair, the mean over its two directions, by their probabilities."""
        weighted = _shares(self.edges) * of_arcs
        return weighted + weighted.T

    @property
    def holds(self) -> np.ndarray:
        """The probability that a pair's association is more than the chance likeness of two series with memory."""
        return scipy.special.expit((self.over_directions(self.in_levels) ** 2 - _EVEN_ODDS) / 2)


def _shares(edges: np.ndarray) -> np.ndarray:
    """The share of each pair's probability that goes to each direction."""
    return (edges + 1e-12) / (edges + edges.T + 2e-12)


def _turned(edges: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """The same pairs, with these log-odds added to those of their directions."""
    return (edges + edges.T) * _shares(edges * np.exp(log_odds / 2))


def own_vote(levels: Levels) -> np.ndarray:
    untimed = levels.is_untimed.astype(float)
    return _turned(levels.edges * levels.holds, np.log(_FROM_UNTIMED) * (untimed[:, None] - untimed))


def with_levels(now: np.ndarray, linked: np.ndarray, levels: Levels, trust: Trust) -> np.ndarray:
    """The probability of each edge within a step, from that so far (`now`) and that of a link at any lag (`linked`).

    A variable without lags is judged by the levels alone. For other pairs, the levels vote on the direction, and

        added = P(no link so far) own vote trust.share / (1 + refutation)^trust.of_refutation
    """
    own = own_vote(levels)
    leaning = scipy.special.logit(np.clip(_shares(levels.edges), 1 - _SUREST, _SUREST))
    now = _turned(now, trust.of_direction * (levels.edges + levels.edges.T) * leaning)
    refutation = np.maximum(_ATTENUATION * levels.expected - levels.seen, 0)
    unrefuted = levels.over_directions((1 + refutation) ** -trust.of_refutation)
    added = np.maximum(1 - linked - linked.T, 0) * own * trust.share * unrefuted
    return np.where(levels.is_timed, now + added, own)
