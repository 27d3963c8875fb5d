"""From a posterior to a DAG: adjacency first, then direction, then cycles."""

from dataclasses import dataclass, replace

import numpy as np

from ..data.knowledge.constraints import Constraints
from ..graphs.orientation import PartialDag, without_cycles
from .hidden import PROBABLE
from .states import edge_matrix
from .votes import Votes

# The share of an edge's probability that resolves its direction. Among graphs that the data cannot
# tell apart, most may run one way, so an edge that no collider compels needs more.
RESOLVED_SHARE, UNCOMPELLED_SHARE = 0.8, 0.95
_TIED_SHARE = 0.52  # up to here the vote is a tie, which the other edges may break
_FDR_FLOOR = 0.1  # edges less probable than this are never admitted to use up a false discovery rate


@dataclass(frozen=True, eq=False)
class Decision:
    """All are d x d."""

    probability: np.ndarray  # of i -> j, under the knowledge
    dag: np.ndarray
    unresolved: np.ndarray  # edges of the DAG whose direction the vote left open
    implied: np.ndarray  # edges whose direction follows from knowledge about other edges
    dropped: np.ndarray  # edges taken out to break a cycle
    hidden: np.ndarray  # the probability of a hidden common cause and no edge


def conditioned(probability: np.ndarray, constraints: Constraints) -> np.ndarray:
    """Rule out what knowledge forbids, and share its probability among the states that remain.

    P(i -> j | knowledge) = allowed[i, j] P(i -> j) / (allowed[i, j] P(i -> j) + allowed[j, i] P(j -> i) + P(no edge))
    """
    if constraints.allowed.sum() == len(probability) * (len(probability) - 1):
        return probability
    kept = probability * constraints.allowed
    none = np.maximum(1 - probability - probability.T, 1e-12)
    return np.where(constraints.required, 1.0, kept / (kept + kept.T + none))


def turned(probability: np.ndarray, is_overruled: np.ndarray) -> np.ndarray:
    """Move an overruled direction's probability to the opposite one, since the rule does not deny the link."""
    moved = probability * is_overruled
    return probability - moved + moved.T


def overruled(votes: Votes, constraints: Constraints) -> np.ndarray:
    """The forbidden directions that some fit drew, which happens only if the rule was added after the fits."""
    is_one_way = ~constraints.allowed & constraints.allowed.T
    return is_one_way & (edge_matrix(votes.shares.sum(axis=0)) > 0) if is_one_way.any() else is_one_way


def _closure(adjacent: np.ndarray, *arrows: np.ndarray) -> PartialDag:
    """The skeleton with these arrows, earlier ones first, and with what Meek's rules make of them."""
    graph = PartialDag(adjacent)
    for a, b in np.vstack([np.argwhere(matrix) for matrix in arrows]).tolist():
        graph.direct(a, b)
    graph.propagate()
    return graph


def _arrows(graph: PartialDag) -> np.ndarray:
    matrix = graph.matrix()
    return matrix > matrix.T


def in_colliders(arrows: np.ndarray, adjacent: np.ndarray) -> np.ndarray:
    """The arrows a -> c for which there is also some b -> c, with a and b not adjacent."""
    apart = ~adjacent & ~np.eye(len(adjacent), dtype=bool)
    return arrows & (apart.astype(np.float32) @ arrows.astype(np.float32) > 0)


def _within_rate(dag: np.ndarray, probability: np.ndarray, required: np.ndarray, fdr: float) -> np.ndarray:
    """The most probable edges whose expected share of false ones is at most `fdr`."""
    ranked = np.sort(probability[dag])[::-1]
    rates = np.cumsum(1 - ranked) / np.arange(1, len(ranked) + 1)
    first_out = ranked[rates > fdr][:1]
    return (dag & (probability > first_out[0])) | required if len(first_out) else dag


def _adjacent(probability: np.ndarray, threshold: float) -> np.ndarray:
    presence = probability + probability.T
    return (presence > threshold) | (presence >= 1 - 1e-9)  # a required edge passes even a threshold of 1


def holding(share: float, probability: np.ndarray) -> np.ndarray:
    """The directions that hold at least this share of their edge's probability."""
    return probability >= share * (probability + probability.T)


def _resolved(probability: np.ndarray, adjacent: np.ndarray, leading: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The leading directions that are firm by themselves, and those that are firm or follow from firm ones."""
    firm = leading & (holding(UNCOMPELLED_SHARE, probability) | in_colliders(leading, adjacent))
    return firm, leading & _arrows(_closure(adjacent, firm))


def implied_by_knowledge(decision: Decision, rules: Constraints) -> np.ndarray:
    """The arrows that Meek's rules would not give without the directions that the user's knowledge fixed."""
    adjacent = decision.dag + decision.dag.T > 0
    leading = adjacent & holding(RESOLVED_SHARE, decision.probability)
    firm = _resolved(decision.probability, adjacent, leading)[0]
    known = firm & ~rules.allowed.T
    if rules.given is not None:  # the vote knew the design, and has weighed what follows from it
        known &= ~rules.given[:, None]
    if rules.by_design is not None:
        known &= ~rules.by_design.T
    return _arrows(_closure(adjacent, firm)) & ~firm & ~_arrows(_closure(adjacent, firm & ~known))


def with_implied(decision: Decision, follows: np.ndarray) -> Decision:
    """A direction that follows from knowledge needs no collider to be resolved."""
    implied = follows & (decision.dag > 0) & holding(RESOLVED_SHARE, decision.probability)
    return replace(decision, implied=implied, unresolved=decision.unresolved & ~implied)


def _directed(probability: np.ndarray, adjacent: np.ndarray, resolved: np.ndarray) -> np.ndarray:
    """Each edge takes its more probable direction, the surest first, unless that closes a cycle.

    Ties are broken by Meek's rules, so that no collider is invented where that can be avoided.
    """
    # Where Meek's rules ask for both directions, the earlier variable wins. So the likeliest causes come first.
    order = np.argsort((probability.sum(axis=0) - probability.sum(axis=1)).round(9), kind="stable")
    probability, adjacent, resolved = (matrix[np.ix_(order, order)] for matrix in (probability, adjacent, resolved))
    shares = probability / np.maximum(probability + probability.T, 1e-12)
    graph = PartialDag(adjacent)
    for a, b in sorted(np.argwhere(adjacent).tolist(), key=lambda edge: (-int(resolved[*edge]), -shares[*edge])):
        if shares[a, b] < _TIED_SHARE:
            graph.propagate()
        if b in graph.undirected[a] and not graph.direct(a, b):
            graph.direct(b, a)
    back = np.argsort(order)
    return _arrows(graph)[np.ix_(back, back)]


def decide(
    probability: np.ndarray,
    constraints: Constraints | None = None,
    threshold: float = 0.5,
    fdr: float | None = None,
    hidden_if_apart: np.ndarray | float = 0.0,
    is_kept: np.ndarray | None = None,
) -> Decision:
    """The steps are those under "From posterior to DAG" in docs/method.md. All matrices are d x d.

    Ties that nothing else breaks go to the variable that comes first, so callers keep variables in name order.

    Args:
        probability: Of i -> j, before knowledge.
        constraints: What knowledge allows and requires.
        threshold: A pair is adjacent if P(i -> j) + P(j -> i) is above it.
        fdr: In place of the threshold, the expected share of false edges.
        hidden_if_apart: The probability of a hidden cause, given that there is no edge.
        is_kept: Edges that are adjacent whatever their probability.
    """
    constraints = constraints or Constraints.none(len(probability))
    # Steps 1 and 2: knowledge, and adjacency.
    # Rounding makes ties of differences that only the order of a sum, or the device, can cause.
    probability = conditioned(probability, constraints).round(9)
    hidden = (np.maximum(1 - probability - probability.T, 0) * hidden_if_apart).round(9)
    adjacent = _adjacent(probability, threshold if fdr is None else _FDR_FLOOR)
    if is_kept is not None:
        adjacent |= is_kept | is_kept.T
    adjacent &= hidden <= PROBABLE

    # Steps 3 and 4: resolved directions, less those that close a cycle.
    leading = adjacent & holding(RESOLVED_SHARE, probability)
    acyclic = without_cycles(leading * (probability + constraints.required))[0]
    dropped = leading & (acyclic == 0)
    adjacent &= ~(dropped | dropped.T)
    resolved = _resolved(probability, adjacent, leading & ~dropped)[1]

    dag = _directed(probability, adjacent, resolved)  # step 5
    if fdr is not None:
        dag = _within_rate(dag, probability, constraints.required, fdr)
    return Decision(probability, dag.astype(np.int8), dag & ~resolved, np.zeros_like(dag), dropped, hidden)
