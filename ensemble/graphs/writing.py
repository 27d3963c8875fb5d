"""A DAG in the formats of other tools."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from ..text import printable
from .escaping import dot_label, quoted, to_dagitty, to_tetrad

if TYPE_CHECKING:
    import networkx as nx


class Edge(NamedTuple):
    source: str
    target: str
    probability: float
    orientation: str  # "resolved" or "unresolved"
    reverse_probability: float = 0.0
    sign: int = 0  # of the slope; 0 where there is none
    is_required: bool = False
    names: str = ""  # the role of the columns' names in its direction

    @property
    def p_adjacent(self) -> float:
        return self.probability + self.reverse_probability


@dataclass(frozen=True)
class HiddenCause:
    members: tuple[str, ...]  # two, or the many columns of one factor
    probability: float  # the mean over the pairs of members


def _latent_nodes(variables: Sequence[str], hidden: Sequence[HiddenCause]) -> dict[str, HiddenCause]:
    return dict(zip((name for number in count(1) if (name := f"hidden{number}") not in variables), hidden))


def add_latents(graph: "nx.DiGraph", hidden: Sequence[HiddenCause]) -> None:
    """A node for each hidden cause, marked as DoWhy marks them."""
    for name, cause in _latent_nodes(list(graph), hidden).items():
        graph.add_node(name, observed="no")
        graph.add_edges_from(((name, member) for member in cause.members), probability=round(cause.probability, 6))


def _dot(variables: Sequence[str], edges: Sequence[Edge], hidden: Sequence[HiddenCause]) -> str:
    lines = [f"  {quoted(name)} [label={dot_label(name)}];" for name in variables]
    for source, target, probability, orientation, *_ in edges:
        style = "solid" if orientation == "resolved" else "dashed"
        lines.append(f'  {quoted(source)} -> {quoted(target)} [label="{probability:.2f}", style={style}];')
    for name, cause in _latent_nodes(variables, hidden).items():
        lines.append(f'  {quoted(name)} [observed="no", style=dotted];')
        lines += [f"  {quoted(name)} -> {quoted(member)} [style=dotted];" for member in cause.members]
    return "\n".join(["digraph {", *lines, "}\n"])


def _with_latents(
    variables: Sequence[str], edges: Sequence[Edge], hidden: Sequence[HiddenCause]
) -> tuple[list[str], list[tuple[str, bool, str]]]:
    """A latent node for each factor; and every link, with whether it has two heads."""
    factors = _latent_nodes(variables, [cause for cause in hidden if len(cause.members) > 2])
    links = [(edge.source, False, edge.target) for edge in edges]
    links += [(cause.members[0], True, cause.members[1]) for cause in hidden if len(cause.members) == 2]
    links += [(name, False, member) for name, cause in factors.items() for member in cause.members]
    return list(factors), links


def _dagitty(variables: Sequence[str], edges: Sequence[Edge], hidden: Sequence[HiddenCause]) -> str:
    latents, links = _with_latents(variables, edges, hidden)
    arrows = [f"{to_dagitty(a)} {'<->' if has_two_heads else '->'} {to_dagitty(b)}" for a, has_two_heads, b in links]
    latent_nodes = [f"{quoted(name)} [latent]" for name in latents]
    return "\n".join(["dag {", *map(to_dagitty, variables), *latent_nodes, *arrows, "}\n"])


def _tetrad(variables: Sequence[str], edges: Sequence[Edge], hidden: Sequence[HiddenCause]) -> str:
    latents, links = _with_latents(variables, edges, hidden)
    arrows = [
        f"{number}. {to_tetrad(a)} {'<->' if has_two_heads else '-->'} {to_tetrad(b)}"
        for number, (a, has_two_heads, b) in enumerate(links, 1)
    ]
    nodes = ";".join([*map(to_tetrad, variables), *(f"({name})" for name in latents)])
    return "\n".join(["Graph Nodes:", nodes, "", "Graph Edges:", *arrows, ""])


def graph_files(variables: Sequence[str], edges: Sequence[Edge], hidden: Sequence[HiddenCause] = ()) -> dict[str, str]:
    """The text of each export, by file name."""
    import networkx as nx

    graph: nx.DiGraph = nx.DiGraph()
    graph.add_nodes_from(variables)
    for source, target, probability, orientation, *_ in edges:
        graph.add_edge(source, target, probability=round(probability, 6), orientation=orientation)
    add_latents(graph, hidden)
    return {
        "graph.dot": _dot(variables, edges, hidden),
        "graph.dagitty": _dagitty(variables, edges, hidden),
        "graph.tetrad.txt": _tetrad(variables, edges, hidden),
        "graph.gml": "\n".join(nx.generate_gml(graph)) + "\n",
        "graph.graphml": printable("\n".join(nx.generate_graphml(graph))) + "\n",
    }
