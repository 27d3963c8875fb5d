"""The anchor: what the table itself says about the edges that the experts proposed.

Agreement is not competence, since like-minded experts err together. So their graphs are scored on
the table, and the best are recombined by a walk over causal orders under the same score.
"""

from dataclasses import dataclass

import numpy as np

from ..experts.sample import Sample
from ..graphs.orientation import extension, topological_order, without_cycles
from ..knowledge.constraints import Constraints
from ..tables.table import Table
from ..voting.votes import Votes
from .neutral_score import NeutralScore, P
from .order_walk import Families, OrderWalk

SCORED_ROWS = 10_000
_SCORED_GRAPHS = 5


@dataclass(frozen=True, eq=False)
class Anchor:
    edges: np.ndarray  # d x d probabilities
    scores: np.ndarray  # each expert's median neutral score, in nats per row


def neutral_score(table: Table, rng: np.random.Generator) -> NeutralScore:
    """The score on one completion of the table, with the variables in the table's order."""
    from ..tables.imputation import impute
    rows = np.sort(rng.permutation(table.rows)[:SCORED_ROWS])
    values = impute(table.values.take(rows, axis=1), table.levels, rng)
    size = len(table.variables)
    return NeutralScore(Sample(table.variables, values, table.categories, Constraints.none(size), np.arange(size), 1.0, 0))


def _proposed(votes: Votes) -> np.ndarray:
    adjacency = votes.shares + votes.shares.transpose(0, 2, 1)
    support = adjacency.max(axis=0) + adjacency.mean(axis=0)
    ranked = np.sort(support, axis=None)[::-1]
    budget = max(300, 2 * P.get("budget", 6) * len(support))
    return support > max(P.get("support", 0.15), ranked[budget] if budget < len(ranked) else 0.0)


def find_anchor(table: Table, votes: Votes, constraints: Constraints, seed: int) -> Anchor:
    rng = np.random.default_rng([seed, 2])
    score = neutral_score(table, rng)
    dags = [[extension(graph) for graph in votes.of(e)[:_SCORED_GRAPHS]] for e in range(len(votes.experts))]
    values = [[score.of_graph(dag) for dag in own] for own in dags]
    medians = np.array([np.median(own) for own in values])
    leaders = np.argsort(-medians, kind="stable")[:2]
    starts = [dags[e][int(np.argmax(values[e]))] for e in leaders]
    shares = votes.shares[leaders].mean(axis=0)
    starts.append(without_cycles(shares * (shares + shares.T > 0.5))[0])

    families = Families(score, _proposed(votes), constraints)
    temperature = P.get("T", 1.5) * max(1.0, score.rows / 500) ** P.get("Tp", 0.5)
    walks = []
    for dag in starts:
        order = constraints.conforming_order(np.array(topological_order(dag)))
        walks.append(OrderWalk(families, order.tolist(), dag, rng))
        for heat in P.get("heats", (1, 4, 2, 1, 0.5)):
            walks[-1].sweep(heat * temperature)
    best = max(walks, key=lambda walk: walk.value)
    total = np.zeros(shares.shape)
    for _ in range(P.get("sweeps", 20)):
        best.sweep(temperature)
        total += best.edge_probabilities(temperature)
    out = Anchor(total / P.get("sweeps", 20), medians / score.rows)
    object.__setattr__(out, "debug", (score, best.value, [w.edge_probabilities(temperature) for w in walks], [w.value for w in walks]))
    return out
