"""Competence as a worth for each voter on each pair, and its ballot: log-odds = prior + Σ worth x stance."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...data.samples.views import View
from ..ballot import Ballot, Competence, Row, Tally
from ..states import BACKWARD, FORWARD, to_log_odds
from ..votes import VoterInView


def stances(shares: np.ndarray) -> np.ndarray:
    """The stances of shares (..., states), from -1 to 1: for an edge against none, and for forward against backward."""
    forward, backward = shares[..., FORWARD], shares[..., BACKWARD]
    return np.stack([2 * (forward + backward) - 1, forward - backward], axis=-1)


@dataclass(frozen=True, eq=False)
class Worth:
    """The log-odds that each voter adds at a stance of 1, for an edge and for its direction.

    A voter is an expert or a table voter, in one view. The experts come first, in the order of `Votes.by_view`.
    """

    names: np.ndarray  # voters
    views: np.ndarray  # voters: the view's name
    column: np.ndarray  # for each pair, its place on the next arrays; all that nobody proposed share one
    values: np.ndarray  # voters x columns x 2
    table_votes: np.ndarray  # table voters x columns x states: their shares, which no tally holds

    @classmethod
    def of(cls, voters: Sequence[VoterInView], column: np.ndarray, values: np.ndarray, table_votes: np.ndarray) -> Self:
        names = np.array([voter.name for voter in voters])
        views = np.array([str(voter.view) for voter in voters])
        return cls(names, views, column, values, table_votes)

    @property
    def voters(self) -> list[VoterInView]:
        return [VoterInView(name, View.named(view)) for name, view in zip(self.names.tolist(), self.views.tolist())]

    @property
    def expert_count(self) -> int:
        return len(self.names) - len(self.table_votes)

    def terms(self, voter: int, shares: np.ndarray) -> np.ndarray:
        """Pairs x 2: what a voter with these shares (pairs x states) adds to the log-odds."""
        return self.values[voter][self.column] * stances(shares)


@dataclass(frozen=True, eq=False, kw_only=True)
class LearnedCompetence(Competence):
    estimator = "learned"

    worth: Worth
    mean_terms: np.ndarray  # experts x 2: the mean size of an expert's terms on the proposed pairs

    @property
    def say(self) -> np.ndarray:
        return self.mean_terms

    def at(self, places: np.ndarray) -> Self:
        return replace(super().at(places), worth=replace(self.worth, column=self.worth.column[places]))

    def _expert_row(self, tally: Tally, name: str, shares: np.ndarray) -> Row:
        """Shares that are not given view by view count in every view."""
        voters = np.flatnonzero(self.worth.names[: self.worth.expert_count] == name)
        terms = [self.worth.terms(voter, tally.by_view[voter] if tally.by_view else shares) for voter in voters]
        return Row(name, shares, *np.sum(terms, axis=0).T)

    def _table_voter_row(self, name: str) -> Row:
        first = self.worth.expert_count
        voters = np.flatnonzero(self.worth.names[first:] == name)
        by_view = self.worth.table_votes[voters][:, self.worth.column]
        terms = [self.worth.terms(first + voter, shares) for voter, shares in zip(voters, by_view)]
        return Row(name, by_view.mean(axis=0), *np.sum(terms, axis=0).T)

    def _weighed(self, tally: Tally) -> Ballot:
        table_voters = dict.fromkeys(self.worth.names[self.worth.expert_count :].tolist())
        return Ballot(
            self.prior_row(*to_log_odds(self.prior)),
            [self._expert_row(tally, name, shares) for name, shares in zip(tally.experts, tally.shares)],
            [self._table_voter_row(name) for name in table_voters],
        )
