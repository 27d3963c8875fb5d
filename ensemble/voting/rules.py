"""Voting rules. Each takes vote shares (experts x pairs x states) to a distribution over each pair's states."""

from dataclasses import dataclass

import numpy as np

from ..graphs.orientation import without_cycles
from ..votes.competence import Competence, Worth, stances
from ..votes.states import BACKWARD, FORWARD, NONE, TINY, edge_matrix, pair_states, to_log_odds, to_states


@dataclass(frozen=True, eq=False)
class Ballot:
    """Log-odds that add up to the posterior's. Row 0 is the prior's, then come the experts', and any searches'."""

    edge: np.ndarray
    direction: np.ndarray

    def states(self) -> np.ndarray:
        return to_states(self.edge.sum(axis=0), self.direction.sum(axis=0))


def likelihood_ratios(shares: np.ndarray, matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each expert's log-odds for an edge either way, and for forward against backward."""
    forward, backward, none = (np.maximum(matrices[:, :, truth], TINY) for truth in (FORWARD, BACKWARD, NONE))
    return (shares * np.log((forward + backward) / 2 / none)).sum(-1), (shares * np.log(forward / backward)).sum(-1)


def _learned_ballot(shares: np.ndarray, prior: np.ndarray, worth: Worth) -> Ballot:
    """Each voter adds its worth times its stance. Shares that are not given view by view count in every view."""
    rows, experts = worth.rows, len(worth.of_experts)
    said = [*(shares if len(shares) == experts else shares[rows[:experts]]), *worth.searches[:, worth.column]]
    terms = np.zeros((rows.max() + 2, len(prior), 2))
    terms[0] = np.column_stack(to_log_odds(prior))
    for row, values, own in zip(rows, worth.values, said):
        terms[row + 1] += values[worth.column] * stances(own)
    return Ballot(terms[..., 0], terms[..., 1])


def bayes_ballot(shares: np.ndarray, competence: Competence) -> Ballot:
    """Equation 4 of the voting paper. Tempered experts are weighed for adjacency and for direction apart."""
    if competence.worth:
        return _learned_ballot(shares, competence.prior, competence.worth)
    if competence.is_tempered:
        edge, direction = likelihood_ratios(shares, competence.matrices)
        prior_edge, prior_direction = to_log_odds(competence.prior)
        return Ballot(
            np.vstack([prior_edge, competence.exponents[:, :1] * edge]),
            np.vstack([prior_direction, competence.exponents[:, 1:] * direction]),
        )
    experts = (shares[:, :, None, :] * np.log(np.maximum(competence.matrices, TINY))).sum(axis=-1)
    terms = np.concatenate([np.log(np.maximum(competence.prior, TINY))[None], experts])
    direction = terms[..., FORWARD] - terms[..., BACKWARD]
    lean = direction.sum(axis=0)
    # The odds of an edge are those of the leading direction; the prior's row carries the other's small share.
    edge = np.where(lean >= 0, terms[..., FORWARD], terms[..., BACKWARD]) - terms[..., NONE]
    edge[0] += np.log1p(np.exp(-np.abs(lean)))
    return Ballot(edge, direction)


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


def apply_rule(rule: str, shares: np.ndarray, competence: Competence) -> np.ndarray:
    if rule == "bayes":
        return bayes_ballot(shares, competence).states()
    return linear(shares, competence) if rule == "linear" else REDUCERS[rule](shares)


REDUCERS = {"plurality": plurality, "rank": rank}
