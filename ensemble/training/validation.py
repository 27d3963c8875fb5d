"""What finished weights achieve on tables that they were not trained on."""

from collections.abc import Sequence

import numpy as np

from ..anchor.pair_statistics import ALLOWED
from ..competence.learned import estimate_learned
from ..competence.weights import Weights
from ..evaluation.metrics import shd
from ..knowledge.constraints import Constraints
from ..samples.views import GIVEN
from ..settings import VoteOptions
from ..votes.states import edge_matrix
from ..voting.decision import Decision, decide, plain_opinion
from ..voting.hidden import hidden_if_apart
from ..voting.phases import posterior
from .voting import VotedTable


def default_decision(table: VotedTable, weights: Weights | None = None, fdr: float | None = None) -> Decision:
    """That of a default run. Of its knowledge, the evidence tells which directions were forbidden."""
    votes, given = table.votes, table.evidence[GIVEN]
    constraints = Constraints.none(given.size)
    a, b = (ends[given.places] for ends in np.triu_indices(given.size, 1))
    constraints.allowed[a, b], constraints.allowed[b, a] = given.pairs[ALLOWED].T
    competence = estimate_learned(votes, table.evidence, weights=weights)
    return decide(
        edge_matrix(posterior(votes, competence, VoteOptions())),
        constraints,
        fdr=fdr,
        hidden_if_apart=hidden_if_apart(votes, competence),
        opinion=plain_opinion(votes, given.as_anchor()),
    )


def figures(tables: Sequence[VotedTable], weights: Weights) -> dict[str, float]:
    return {
        "tables": len(tables),
        "SHD": sum(shd(table.true_edges, default_decision(table, weights).dag) for table in tables),
        "SHD of the anchor": sum(
            shd(table.true_edges, decide(table.evidence[GIVEN].as_anchor().edges).dag) for table in tables
        ),
        "SHD of the empty graph": sum(int(table.true_edges.sum()) for table in tables),
    }
