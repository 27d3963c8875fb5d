"""One estimate from the two levels of grouped rows."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...data.samples.views import Level, View
from ..votes import VoterInView, Votes
from .worth import Worth


class LevelEstimate(NamedTuple):
    prior: np.ndarray  # pairs x 2, in log-odds of an edge and of its direction
    log_odds: np.ndarray  # likewise, with all voters' terms
    hidden: np.ndarray  # pairs: the log-odds of a hidden cause, if there is no edge
    worth: Worth


def surer_level(votes: Votes, estimates: Mapping[Level, LevelEstimate]) -> LevelEstimate:
    """An edge may show between units or within them, so each pair is left to the level that finds it likelier.

    chosen[pair] = argmax over levels of the log-odds of an edge. The other level's voters are worth 0 on that pair.
    """
    priors = np.array([estimate.prior for estimate in estimates.values()])  # levels x pairs x 2
    log_odds = np.array([estimate.log_odds for estimate in estimates.values()])
    chosen = log_odds[..., 0].argmax(axis=0)

    # Pairs that share their column at every level can go on sharing one. `examples` has one pair for each column.
    old_columns = np.array([estimate.worth.column for estimate in estimates.values()])  # levels x pairs
    _, examples, column = np.unique(old_columns, axis=1, return_index=True, return_inverse=True)

    of_experts: dict[VoterInView, np.ndarray] = {}
    of_table_voters: dict[VoterInView, np.ndarray] = {}
    table_votes = []
    for number, (level, estimate) in enumerate(estimates.items()):
        worth = estimate.worth
        voters = [VoterInView(voter.name, View(voter.view.scale, level)) for voter in worth.voters]
        values = worth.values[:, worth.column[examples]] * (chosen[examples, None] == number)
        experts = worth.expert_count
        of_experts |= dict(zip(voters[:experts], values[:experts]))
        of_table_voters |= dict(zip(voters[experts:], values[experts:]))
        table_votes.append(worth.table_votes[:, worth.column[examples]])
    values = np.array([*(of_experts[voter] for voter in votes.by_view), *of_table_voters.values()])
    worth = Worth.of([*votes.by_view, *of_table_voters], column.ravel(), values, np.vstack(table_votes))

    pairs = np.arange(len(chosen))
    hidden = np.max([estimate.hidden for estimate in estimates.values()], axis=0)
    return LevelEstimate(priors[chosen, pairs], log_odds[chosen, pairs], hidden, worth)
