"""A run's metrics, beside those of each expert and of voting without competence."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...data.knowledge.constraints import Constraints
from ...graphs.graph import Graph
from ...settings import VoteOptions
from ...vote.ballot import Competence
from ...vote.decision import decide
from ...vote.phases import vote_per_profile
from ...vote.rules import plurality
from ...vote.states import edge_matrix
from ...vote.votes import Votes
from .metrics import compare, summarise


def evaluate_run(
    truth: Graph, dag: Graph, votes: Votes, competence: Competence, constraints: Constraints, options: VoteOptions
) -> dict[str, Any]:
    def of_states(states: np.ndarray) -> dict[str, Any]:
        return compare(truth, Graph(votes.variables, decide(edge_matrix(states), constraints).dag))

    def per_profile(rule: str) -> dict[str, Any]:
        profiles = vote_per_profile(votes, competence, replace(options, rule=rule))
        return summarise([of_states(states) for states in profiles])

    shares = votes.shares
    return {
        **compare(truth, dag),
        # An expert is scored on the majority of its own fits, which is kinder to it than a single fit.
        "experts": {name: of_states(expert_shares) for name, expert_shares in zip(votes.experts, shares)},
        "baselines": {"plurality": per_profile("plurality"), "pooled_plurality": of_states(plurality(shares))},
        "per_profile": per_profile(options.rule),
    }
