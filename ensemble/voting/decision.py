"""From a posterior to a DAG: adjacency first, then direction, then cycles."""

from dataclasses import dataclass

import numpy as np

from ..graphs.orientation import PartialDag, without_cycles
from ..knowledge.constraints import Constraints

# The share of an edge's probability that resolves its direction. Among graphs that the data cannot
# tell apart, most may run one way, so an edge that no collider compels needs more.
RESOLVED_SHARE, UNCOMPELLED_SHARE = 0.8, 0.95
_FDR_FLOOR = 0.1  # edges less probable than this are never admitted to use up a false discovery rate


@dataclass(frozen=True, eq=False)
class Decision:
    """All are d x d."""

    probability: np.ndarray  # of i -> j, under the knowledge
    dag: np.ndarray
    unresolved: np.ndarray  # edges of the DAG whose direction the vote left open
    implied: np.ndarray  # edges whose direction follows from knowledge about other edges
    dropped: np.ndarray  # edges taken out to break a cycle


def conditioned(probability: np.ndarray, constraints: Constraints) -> np.ndarray:
    """Rule out what knowledge forbids, and share its probability among the states that remain."""
    if constraints.allowed.sum() == len(probability) * (len(probability) - 1):
        return probability
    kept = probability * constraints.allowed
    none = np.maximum(1 - probability - probability.T, 1e-12)
    return np.where(constraints.required, 1.0, kept / (kept + kept.T + none))


def _closure(adjacent: np.ndarray, arrows: np.ndarray) -> PartialDag:
    graph = PartialDag(adjacent)
    for a, b in np.argwhere(arrows).tolist():
        graph.direct(a, b)
    graph.propagate()
    return graph


def _arrows(graph: PartialDag) -> np.ndarray:
    matrix = graph.matrix()
    return matrix > matrix.T


def _in_colliders(arrows: np.ndarray, adjacent: np.ndarray) -> np.ndarray:
    apart = ~adjacent & ~np.eye(len(adjacent), dtype=bool)
    return arrows & (apart.astype(np.float32) @ arrows.astype(np.float32) > 0)


def _within_rate(dag: np.ndarray, probability: np.ndarray, required: np.ndarray, fdr: float) -> np.ndarray:
    """The most probable edges whose expected share of false ones is at most `fdr`."""
    ranked = np.sort(probability[dag])[::-1]
    rates = np.cumsum(1 - ranked) / np.arange(1, len(ranked) + 1)
    first_out = ranked[rates > fdr][:1]
    return (dag & (probability > first_out[0])) | required if len(first_out) else dag


def decide(
    probability: np.ndarray, constraints: Constraints | None = None, threshold: float = 0.5, fdr: float | None = None
) -> Decision:
    """Ties go to the variable that comes first, so callers keep variables in name order."""
    constraints = constraints or Constraints.none(len(probability))
    # Rounding makes ties of differences that only the order of a sum, or the device, can cause.
    probability = conditioned(probability, constraints).round(9)
    presence = probability + probability.T
    adjacent = (presence > (threshold if fdr is None else _FDR_FLOOR)) | (presence >= 1 - 1e-9)
    leading = adjacent & (probability >= RESOLVED_SHARE * presence)
    resolved = without_cycles(leading * (probability + constraints.required))[0] > 0
    dropped = leading & ~resolved
    adjacent &= ~(dropped | dropped.T)

    firm = resolved & ((probability >= UNCOMPELLED_SHARE * presence) | _in_colliders(resolved, adjacent))
    resolved &= _arrows(_closure(adjacent, firm))
    graph = _closure(adjacent, resolved)  # where implications conflict, those that the vote agrees with come first
    known = firm & ~constraints.allowed.T
    implied = np.zeros_like(known)
    if known.any():
        implied = _arrows(graph) & ~firm & ~_arrows(_closure(adjacent, firm & ~known))
        probability = np.where(implied, presence, probability * ~implied.T)

    # Open edges follow their lean, surest first. What each implies comes next, so no collider is invented.
    open_edges = np.argwhere(adjacent & ~resolved & ~resolved.T).tolist()
    for a, b in sorted(open_edges, key=lambda edge: -probability[edge[0], edge[1]] / presence[edge[0], edge[1]]):
        if b in graph.undirected[a] and (graph.direct(a, b) or graph.direct(b, a)):
            graph.propagate()
    dag = _arrows(graph)
    if fdr is not None:
        dag = _within_rate(dag, probability, constraints.required, fdr)
    return Decision(probability, dag.astype(np.int8), dag & ~resolved & ~implied, implied & dag, dropped)
