"""Which edges a graph lets a network use."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError, unknown_name
from ..graphs.graph import Graph
from ..graphs.reading import read_graph
from ..runs.folder import MARKER, load_run
from ..runs.result import Result


def allowed_by_graph(source: Any, variables: Sequence[str], set_aside: Iterable[str] = ()) -> np.ndarray:
    """A graph that lists its variables is partial: it says nothing of edges at any others."""
    if isinstance(source, str | Path) and Path(source, MARKER).exists():
        source = load_run(source)
    graph, lists_all = read_graph(source)
    if isinstance(source, Result):
        graph = Graph(graph.variables, graph.matrix | source.decision.unresolved.T)
    known = [*variables, *set_aside]
    for name in (name for name in graph.variables if name not in known):
        raise InputError(f"the graph does not fit the model: {unknown_name('variable', name, variables)}")
    unmentioned = np.array([lists_all and name not in graph.variables for name in variables])
    return (graph.among(variables).matrix > 0) | unmentioned[:, None] | unmentioned
