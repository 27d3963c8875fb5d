"""The stage in which the columns' names have their say."""

from dataclasses import replace

import numpy as np

from ..vote.ballot import Competence
from ..vote.names.model import Heading, shipped_name_model
from .job import Poll


def _headings(poll: Poll) -> list[Heading]:
    names, descriptions = poll.votes.variables, poll.record.descriptions
    labels = poll.table.categories if poll.table else [()] * len(names)
    return [Heading(name, descriptions.get(name, ""), of_column) for name, of_column in zip(names, labels)]


def with_names(poll: Poll, competence: Competence) -> Competence:
    """The other estimators and rules are kept as their papers have them."""
    options = poll.terms.options
    if options.no_name_hints or options.estimator != "learned" or options.rule != "bayes":
        return competence
    by_names = shipped_name_model().log_odds(_headings(poll))[np.triu_indices(len(poll.votes.variables), 1)]
    is_linkable = np.zeros(len(by_names), bool)  # other pairs get no edge, and a wide table has very many
    is_linkable[np.concatenate([poll.votes.proposed, *(view.places for view in poll.evidence.values())])] = True
    return replace(competence, by_names=by_names * is_linkable)
