"""The accuracy of finished weights on tables that they were not trained on."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse.csgraph import shortest_path

from ..data.knowledge.constraints import Constraints
from ..data.samples.views import GIVEN
from ..runs.evaluation.metrics import shd
from ..settings import VoteOptions
from ..vote.anchor.pair_statistics import ALLOWED
from ..vote.competence.learned import estimate_learned
from ..vote.competence.weights import Weights
from ..vote.decision import Decision, decide
from ..vote.hidden import PROBABLE, hidden_if_apart
from ..vote.phases import posterior
from ..vote.states import edge_matrix
from .problem import Truth, as_matrix
from .voting import VotedTable

_LEAST_PROBABILITY = 1e-4


def default_decision(table: VotedTable, weights: Weights | None = None, fdr: float | None = None) -> Decision:
    """The decision of a default run. The forbidden directions are recovered from the evidence."""
    votes, given = table.votes, table.evidence[GIVEN]
    constraints = Constraints.none(given.size)
    a, b = given.ends.T
    constraints.allowed[a, b], constraints.allowed[b, a] = given.pairs[ALLOWED].T
    competence = estimate_learned(votes, table.evidence, weights=weights)
    return decide(
        edge_matrix(posterior(votes, competence, VoteOptions())),
        constraints,
        fdr=fdr,
        hidden_if_apart=hidden_if_apart(votes, competence),
    )


def order_counts(truth: Truth, variables: Sequence[str], decision: Decision) -> dict[str, float]:
    """The counts that score one result against a partial truth. Counts of several tables add up."""
    before = truth.comes_before(variables)
    dag = decision.dag > 0
    is_drawn = before & (dag | dag.T)  # between tiers, at the place of the right direction
    right, wrong = decision.probability[is_drawn], decision.probability.T[is_drawn]
    is_reached = np.isfinite(shortest_path(decision.dag, unweighted=True))
    return {
        "tables": 1,
        "edges": int(dag.sum()),
        "hidden causes": int((decision.hidden > PROBABLE).sum()) // 2,
        "edges between tiers": int(is_drawn.sum()),
        "forward": int((before & dag).sum()),
        "log loss": float(-np.log(np.maximum(right / (right + wrong), _LEAST_PROBABILITY)).sum()),
        "plain links": len(truth.links),  # one whose column was set aside counts as not shown
        "shown": int((is_reached * as_matrix(truth.links, variables)).sum()),
    }


def order_figures(counts: Sequence[Mapping[str, float]]) -> dict[str, float]:
    total = {name: sum(table[name] for table in counts) for name in counts[0]}
    for name, among in (
        ("forward", "edges between tiers"),
        ("log loss", "edges between tiers"),
        ("shown", "plain links"),
    ):
        total[name] = round(total[name] / max(total[among], 1), 3)
    return total


def figures(tables: Sequence[VotedTable], weights: Weights) -> dict[str, float]:
    """The validation figures for tables of one kind."""
    decided = [(table, default_decision(table, weights)) for table in tables]
    if tables[0].truth.is_partial:
        return order_figures([order_counts(table.truth, table.votes.variables, found) for table, found in decided])
    anchors = [(table, decide(table.evidence[GIVEN].as_anchor().edges)) for table in tables]
    return {
        "tables": len(tables),
        "SHD": sum(shd(table.true_edges, found.dag) for table, found in decided),
        "SHD of the anchor": sum(shd(table.true_edges, found.dag) for table, found in anchors),
        "SHD of the empty graph": sum(int(table.true_edges.sum()) for table in tables),
    }
