"""A DAG in the formats of other tools."""

from collections.abc import Sequence
from typing import NamedTuple

from ..text import printable
from .escaping import quoted, to_tetrad


class Edge(NamedTuple):
    source: str
    target: str
    probability: float
    orientation: str  # "resolved" or "unresolved"


def _dot(variables: Sequence[str], edges: Sequence[Edge]) -> str:
    lines = [f"  {quoted(name)};" for name in variables]
    for source, target, probability, orientation in edges:
        style = "solid" if orientation == "resolved" else "dashed"
        lines.append(f'  {quoted(source)} -> {quoted(target)} [label="{probability:.2f}", style={style}];')
    return "\n".join(["digraph {", *lines, "}\n"])


def _dagitty(variables: Sequence[str], edges: Sequence[Edge]) -> str:
    arrows = [f"{quoted(edge.source)} -> {quoted(edge.target)}" for edge in edges]
    return "\n".join(["dag {", *map(quoted, variables), *arrows, "}\n"])


def _tetrad(variables: Sequence[str], edges: Sequence[Edge]) -> str:
    arrows = [f"{n}. {to_tetrad(edge.source)} --> {to_tetrad(edge.target)}" for n, edge in enumerate(edges, 1)]
    return "\n".join(["Graph Nodes:", ";".join(map(to_tetrad, variables)), "", "Graph Edges:", *arrows, ""])


def graph_files(variables: Sequence[str], edges: Sequence[Edge]) -> dict[str, str]:
    """The text of each export, by file name."""
    import networkx as nx

    graph: nx.DiGraph = nx.DiGraph()
    graph.add_nodes_from(variables)
    for source, target, probability, orientation in edges:
        graph.add_edge(source, target, probability=round(probability, 6), orientation=orientation)
    return {
        "graph.dot": _dot(variables, edges),
        "graph.dagitty": _dagitty(variables, edges),
        "graph.tetrad.txt": _tetrad(variables, edges),
        "graph.gml": "\n".join(nx.generate_gml(graph)) + "\n",
        "graph.graphml": printable("\n".join(nx.generate_graphml(graph))) + "\n",
    }
