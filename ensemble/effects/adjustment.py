"""What to hold fixed in one graph, so that a regression gives the total effect."""

from collections.abc import Iterable
from typing import NamedTuple

import networkx as nx

from .draws import Draw


class Plan(NamedTuple):
    on_the_way: frozenset[int]  # the mediators and the outcome; empty where there is no causal path
    adjustment: frozenset[int] | None  # None where a hidden cause leaves no valid set
    effects: frozenset[int]  # all that the cause affects


def _blocks_back_doors(graph: nx.DiGraph, draw: Draw, cause: int, outcome: int, given: set[int]) -> bool:
    """`graph` lacks the first edge of each causal path."""
    relevant = _with_ancestors(graph, {cause, outcome, *given})
    graph = graph.subgraph(relevant).copy()
    # A confounded pair is itself the node that stands for its hidden cause.
    hidden_causes = [pair for pair in draw.confounded if relevant.issuperset(pair)]
    graph.add_edges_from((pair, end) for pair in hidden_causes for end in pair)
    return nx.is_d_separator(graph, cause, outcome, given)


def _with_ancestors(graph: nx.DiGraph, nodes: Iterable[int]) -> set[int]:
    return {node for layer in nx.bfs_layers(graph.reverse(copy=False), list(nodes)) for node in layer}


def plan_adjustment(draw: Draw, cause: int, outcome: int) -> Plan:
    """The optimal set of Henckel et al. (2022) where it is valid.

    Under hidden causes it may not be. The ancestors are then valid if any set is (Perković et al. 2018).
    """
    graph: nx.DiGraph = nx.DiGraph(list(draw.edges))
    graph.add_nodes_from((cause, outcome))
    effects = frozenset(nx.descendants(graph, cause))
    if outcome not in effects:
        return Plan(frozenset(), frozenset(), effects)
    on_the_way = effects & _with_ancestors(graph, [outcome])
    parents = {parent for node in on_the_way for parent in graph.predecessors(node)}
    optimal = parents - effects - {cause}
    if not draw.confounded:
        return Plan(on_the_way, frozenset(optimal), effects)
    ancestors = _with_ancestors(graph, [outcome]) - effects - {cause}
    graph.remove_edges_from((cause, node) for node in on_the_way)
    for given in (optimal, optimal | set(graph.predecessors(cause)), ancestors):
        if _blocks_back_doors(graph, draw, cause, outcome, given):
            return Plan(on_the_way, frozenset(given), effects)
    return Plan(on_the_way, None, effects)
