"""What every estimator hands to the vote: a competence, which turns the experts' votes into a ballot."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from .states import to_states

NAMES, BELIEFS, ALL_LAGS, ALL_ROWS = "names", "beliefs", "all lags", "all rows"


class Tally(NamedTuple):
    """The experts' votes, as shares of the states of each pair."""

    experts: Sequence[str]
    shares: np.ndarray  # experts x pairs x states
    # Pairs x states for each key of `Votes.by_view`. None where an expert's views cannot be told apart.
    by_view: Sequence[np.ndarray] | None = None

    @classmethod
    def unnamed(cls, shares: np.ndarray) -> Tally:
        return cls([f"expert {number}" for number in range(1, len(shares) + 1)], shares)

    def at(self, places: np.ndarray) -> Tally:
        by_view = self.by_view and [shares[places] for shares in self.by_view]
        return Tally(self.experts, self.shares[:, places], by_view)


class Row(NamedTuple):
    """One voter on a ballot, in all its views together."""

    name: str
    shares: np.ndarray  # pairs x states: what it said
    edge: np.ndarray  # pairs: what it adds to the log-odds of an edge against none
    direction: np.ndarray  # pairs: what it adds to those of a -> b against b -> a


class Ballot(NamedTuple):
    """Rows whose log-odds add up to the posterior's."""

    prior: Row
    experts: Sequence[Row]
    table_voters: Sequence[Row] = ()
    leanings: Sequence[Row] = ()  # of the names and the user's beliefs, which add nothing to an edge

    @property
    def rows(self) -> list[Row]:
        return [self.prior, *self.experts, *self.table_voters, *self.leanings]

    @property
    def direction(self) -> np.ndarray:
        return np.sum([row.direction for row in self.rows], axis=0)

    @property
    def edge(self) -> np.ndarray:
        return np.sum([row.edge for row in self.rows], axis=0)

    def states(self) -> np.ndarray:
        """Pairs x states: the posterior."""
        return to_states(self.edge, self.direction)


class LinkVote(NamedTuple):
    """What the model of links says of a series. Entry [i, j] of a matrix is about i's variable, at all lags, and j."""

    log_odds: np.ndarray  # NaN where it has no say
    lag_shares: np.ndarray  # the probability that the link acts at i's lag, if it is there
    lags_per_link: np.ndarray  # how many it is expected to act at
    shares: np.ndarray  # pairs x states
    terms: np.ndarray  # pairs x 2: what it adds to the log-odds of an edge, and of its direction

    def at(self, places: np.ndarray) -> LinkVote:
        return self._replace(shares=self.shares[places], terms=self.terms[places])


class RowsVote(NamedTuple):
    """What the search over all rows of a long table says."""

    shares: np.ndarray  # pairs x states
    terms: np.ndarray  # pairs x 2, as in `LinkVote`

    def at(self, places: np.ndarray) -> RowsVote:
        return RowsVote(self.shares[places], self.terms[places])


@dataclass(frozen=True, eq=False, kw_only=True)
class Competence(ABC):
    estimator: ClassVar[str]  # the option's value

    prior: np.ndarray  # pairs x states
    # Experts x (pairs or 1) x true state x vote. They describe the experts, and the linear rule votes with them.
    matrices: np.ndarray
    saw_table: bool = False  # whether the prior comes from the table, or only from the votes
    # For each pair, the probability of a hidden common cause if there is no edge. None where it was not estimated.
    hidden_if_apart: np.ndarray | None = None
    by_names: np.ndarray | None = None  # pairs: the log-odds that names add to a -> b against b -> a
    leanings: Mapping[str, np.ndarray] = field(default_factory=dict)  # the same, by voter and under the knowledge
    link_vote: LinkVote | None = None
    rows_vote: RowsVote | None = None

    @abstractmethod
    def _weighed(self, tally: Tally) -> Ballot:
        """The ballot of those who saw the rows."""

    def ballot(self, tally: Tally) -> Ballot:
        leanings = [
            Row(name, to_states(np.full_like(direction, np.inf), direction), np.zeros_like(direction), direction)
            for name, direction in self.leanings.items()
        ]
        weighed = self._weighed(tally)
        late_votes = ((ALL_LAGS, self.link_vote), (ALL_ROWS, self.rows_vote))
        late = [Row(name, vote.shares, *vote.terms.T) for name, vote in late_votes if vote]
        return weighed._replace(table_voters=[*weighed.table_voters, *late], leanings=leanings)

    @property
    @abstractmethod
    def say(self) -> np.ndarray:
        """Experts x 2: how much each counts, for adjacency and for direction."""

    def at(self, places: np.ndarray) -> Self:
        """For some pairs only."""
        return replace(
            self,
            prior=self.prior[places],
            matrices=self.matrices if self.matrices.shape[1] == 1 else self.matrices[:, places],
            hidden_if_apart=None if self.hidden_if_apart is None else self.hidden_if_apart[places],
            by_names=None if self.by_names is None else self.by_names[places],
            leanings={name: direction[places] for name, direction in self.leanings.items()},
            link_vote=self.link_vote and self.link_vote.at(places),
            rows_vote=self.rows_vote and self.rows_vote.at(places),
        )

    @property
    def weights(self) -> np.ndarray:
        """Each expert's share of the experts' say."""
        return (self.say / self.say.sum(axis=0)).mean(axis=1)

    def prior_row(self, edge: np.ndarray, direction: np.ndarray) -> Row:
        return Row("prior (table)" if self.saw_table else "prior", self.prior, edge, direction)
