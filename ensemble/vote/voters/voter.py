"""What a voter is given, and what it must return."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np

from ...data.knowledge.constraints import Constraints
from ...data.knowledge.design import Design
from ...data.samples.views import View
from ...data.tables.table import Table
from ...notices import Notice
from ...settings import VoteOptions
from ...stage import Stage, Values
from ..ballot import Ballot, Competence, Row
from ..evidence import Evidence
from ..phases import tally_of
from ..votes import Anchor, Votes


@dataclass(frozen=True, eq=False)
class Count:
    """The count of a run's votes, as it stands when a voter's turn comes."""

    votes: Votes
    competence: Competence  # with the rows of the voters before this one
    options: VoteOptions
    constraints: Constraints
    design: Design
    descriptions: Mapping[str, str]
    table: Table | None  # None if only the votes are at hand
    evidence: Mapping[View, Evidence]
    anchor: Anchor | None
    earlier: Mapping[str, Row]  # the voters' rows in the run that these votes come from, if there is one
    compute: Callable[[Stage], Values]  # for slow work, which is then cached and shown as a task
    # For another table, the probability of each edge, and of a hidden cause where there is none.
    vote_as_independent: Callable[[Table, Constraints], tuple[np.ndarray, np.ndarray]]
    notices: list[Notice] = field(default_factory=list)  # a voter may add to them

    @cached_property
    def ballot(self) -> Ballot:
        return self.competence.ballot(tally_of(self.votes, self.options.within_experts))


class Voter(ABC):
    name: ClassVar[str]  # of its row in `explain`, in the report and in a stored run
    about: ClassVar[str]  # a sentence that tells a user how to read the row

    def takes_part(self, options: VoteOptions) -> bool:
        """By default a voter stays out of the voting paper's estimator and rules, so that they match the paper."""
        return options.estimator == "learned" and options.rule == "bayes" and not options.across_profiles

    @abstractmethod
    def vote(self, count: Count) -> Row | None:
        """None to abstain."""

    def vote_again(self, count: Count) -> Row | None:
        """In a contest, where only the knowledge has changed."""
        return count.earlier.get(self.name)

    def hidden_if_apart(self, count: Count, row: Row) -> np.ndarray | None:
        """The probability of a hidden cause on each pair without an edge, now that `vote` has given this row."""
        return count.competence.hidden_if_apart
