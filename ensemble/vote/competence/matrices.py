"""Competence as a matrix T[true state, vote] for each expert, and the two ballots that such matrices give."""

from dataclasses import dataclass

import numpy as np

from ..ballot import Ballot, Competence, Row, Tally
from ..states import BACKWARD, FORWARD, NONE, TINY, to_log_odds


@dataclass(frozen=True, eq=False, kw_only=True)
class PaperCompetence(Competence):
    """A matrix for each expert and pair. The experts count as independent."""

    estimator = "ot"

    @property
    def say(self) -> np.ndarray:
        return np.ones((len(self.matrices), 2))

    def _weighed(self, tally: Tally) -> Ballot:
        """Equation 4 of the voting paper.

        log P(state) = log prior[state] + Σ over experts Σ over votes: share[vote] log T[state, vote] + constant
        """
        of_experts = (tally.shares[:, :, None, :] * np.log(np.maximum(self.matrices, TINY))).sum(axis=-1)
        of_prior = np.log(np.maximum(self.prior, TINY))
        terms = np.concatenate([of_prior[None], of_experts])  # rows x pairs x states
        direction = terms[..., FORWARD] - terms[..., BACKWARD]
        total = direction.sum(axis=0)
        # The odds of an edge are those of the leading direction; the prior's row carries the other's small share.
        edge = np.where(total >= 0, terms[..., FORWARD], terms[..., BACKWARD]) - terms[..., NONE]
        edge[0] += np.log1p(np.exp(-np.abs(total)))
        experts = list(map(Row, tally.experts, tally.shares, edge[1:], direction[1:]))
        return Ballot(self.prior_row(edge[0], direction[0]), experts)


@dataclass(frozen=True, eq=False, kw_only=True)
class AnchoredCompetence(Competence):
    """Only stored runs have it. There is one matrix for each expert, whose likelihood is tempered by an exponent."""

    estimator = "anchored"

    exponents: np.ndarray  # experts x 2: of each expert's likelihood, for adjacency and for direction

    @property
    def say(self) -> np.ndarray:
        return self.exponents

    def _weighed(self, tally: Tally) -> Ballot:
        """An expert adds: exponent Σ over votes: share[vote] log(T[one state, vote] / T[the other, vote])."""
        forward, backward, none = (np.maximum(self.matrices[:, :, state], TINY) for state in (FORWARD, BACKWARD, NONE))
        for_edge = (tally.shares * np.log((forward + backward) / 2 / none)).sum(axis=-1)  # experts x pairs
        for_direction = (tally.shares * np.log(forward / backward)).sum(axis=-1)
        edge = self.exponents[:, :1] * for_edge
        direction = self.exponents[:, 1:] * for_direction
        experts = list(map(Row, tally.experts, tally.shares, edge, direction))
        return Ballot(self.prior_row(*to_log_odds(self.prior)), experts)
