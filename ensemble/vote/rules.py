"""Voting rules. Each takes vote shares (experts x pairs x states) to a distribution over each pair's states."""

import numpy as np

from ..graphs.orientation import without_cycles
from .ballot import Competence, Tally
from .states import TINY, edge_matrix, pair_states


def linear(shares: np.ndarray, competence: Competence) -> np.ndarray:
    """The rule of the paper's released code: a vote counts as much as the model expected it."""
    expected = (competence.prior[None, :, :, None] * competence.matrices).sum(axis=2)
    scores = (shares * expected).sum(axis=0) + TINY
    return scores / scores.sum(axis=-1, keepdims=True)


def plurality(shares: np.ndarray) -> np.ndarray:
    """The state with the most votes takes all. Tied states share."""
    total = shares.mean(axis=0)
    winners = total >= total.max(axis=-1, keepdims=True) - 1e-9
    return winners / winners.sum(axis=-1, keepdims=True)


def rank(shares: np.ndarray) -> np.ndarray:
    """Malmi et al. (2015): add edges by their gain 2a + b - M, skipping any that closes a cycle."""
    edges = edge_matrix(shares.mean(axis=0))
    return pair_states(without_cycles((2 * edges + edges.T - 1).round(9))[0].astype(float))


def apply_rule(rule: str, tally: Tally, competence: Competence) -> np.ndarray:
    if rule == "bayes":
        return competence.ballot(tally).states()
    return linear(tally.shares, competence) if rule == "linear" else REDUCERS[rule](tally.shares)


REDUCERS = {"plurality": plurality, "rank": rank}
