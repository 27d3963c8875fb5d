"""Which edges a graph lets a network use."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..data.graph_files import read_graph
from ..errors import require_known
from ..graphs.graph import Graph
from ..runs.folder import MARKER, read_run
from ..runs.results.findings import Findings


def allowed_by_graph(source: Any, variables: Sequence[str], set_aside: Iterable[str] = ()) -> np.ndarray:
    """A graph that lists its variables is partial: it says nothing of edges at any others."""
    if isinstance(source, str | Path) and Path(source, MARKER).exists():
        source = read_run(source)
    graph, lists_all = read_graph(source)
    if isinstance(source, Findings):
        graph = Graph(graph.variables, graph.matrix | source.decision.unresolved.T)
    require_known("variable", graph.variables, [*variables, *set_aside], "the graph does not fit the model: ")
    unmentioned = np.array([lists_all and name not in graph.variables for name in variables])
    return (graph.among(variables).matrix > 0) | unmentioned[:, None] | unmentioned
