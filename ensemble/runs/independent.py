"""The vote on a table whose rows are taken as independent, for a voter that wants to know what that finds."""

from dataclasses import replace

import numpy as np

from ..data.knowledge.constraints import Constraints
from ..data.knowledge.design import Design
from ..data.knowledge.rules import Knowledge
from ..data.tables.table import RowStructure, Table
from ..settings import FitOptions
from ..vote.decision import conditioned
from ..vote.hidden import hidden_if_apart
from ..vote.phases import posterior
from ..vote.states import edge_matrix
from .estimating import with_competence
from .job import Poll, Terms
from .preparing import with_committee
from .results.record import Provenance
from .runner import Runner


def vote_as_independent(poll: Poll, run: Runner, table: Table, rules: Constraints) -> tuple[np.ndarray, np.ndarray]:
    """The probability of each edge, and of a hidden cause where there is none, by the default committee."""
    asked = FitOptions.among(poll.record.settings)
    fitting = FitOptions(resamples=min(asked.resamples, FitOptions.resamples), max_rows=asked.max_rows)
    terms = Terms(poll.terms.options, Knowledge(), rules)
    record = Provenance(settings=poll.record.settings, design=Design.of(table))
    job = with_committee(terms, record, replace(table, structure=RowStructure()), fitting)
    run = replace(run, observer=run.observer.for_one_step())
    voted, competence = with_competence(run.fit(job), run)
    edges = conditioned(edge_matrix(posterior(voted.votes, competence, terms.options)), rules)
    return edges, hidden_if_apart(voted.votes, competence)
