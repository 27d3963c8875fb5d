"""Graphs from files: edge lists, labelled adjacency matrices, GraphML, GML, dagitty and Tetrad text."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import InputError, require_known
from ..files import Location, inside, is_folder, read_text
from ..graphs.dagitty import is_dagitty, read_dagitty
from ..graphs.escaping import from_tetrad
from ..graphs.graph import Graph
from ..graphs.hidden import graph_with, without_latents
from ..text import lagged, split_lag, split_tetrad_lag

if TYPE_CHECKING:
    import pandas as pd

_HEADERS = (("source", "target"), ("from", "to"), ("cause", "effect"), ("parent", "child"))
_LINK_COLUMNS = ("type", "edge")  # of an edge list; a row with a word that is not in `_LINKS` is a directed edge
# What each link permits: a -> b, b -> a, and a hidden cause.
_LINKS = {
    **{"-->": (1, 0, 0), "<--": (0, 1, 0), "---": (1, 1, 0), "o->": (1, 0, 1), "<-o": (0, 1, 1), "o-o": (1, 1, 1)},
    **dict.fromkeys(("<->", "bidirected", "hidden"), (0, 0, 1)),
}

Link = tuple[str, str, str]  # two names, with the kind between them


def _from_links(links: Sequence[Link], variables: Iterable[str] = ()) -> Graph:
    edges = []
    confounded = []
    for a, kind, b in links:
        forward, backward, hidden = _LINKS[kind]
        if forward:
            edges.append((a, b))
        if backward:
            edges.append((b, a))
        if hidden:
            confounded.append((a, b))
    return graph_with(edges, confounded, variables)


def _from_networkx(source: Any) -> Graph:
    graph = Graph.from_edges(source.to_directed().edges(), source.nodes)
    latents = [
        str(name)
        for name, attributes in source.nodes(data=True)
        if attributes.get("latent") or attributes.get("observed") == "no"
    ]
    return without_latents(graph, latents) if latents else graph


def read_graph(source: Any) -> tuple[Graph, bool]:
    """A graph, and whether its source lists every variable. An edge list cannot list isolated ones.

    `source` is a file, a run folder, a `Graph`, a result, a networkx graph, a DataFrame or a list of edges.
    """
    if isinstance(source, str | Path):
        return _read_file(inside(source, "graph.graphml") if is_folder(source) else source)
    if hasattr(source, "is_directed"):
        return _from_networkx(source), True
    if hasattr(source, "to_csv"):
        return _from_text_table(source.to_csv(index=set(source.index) == set(source.columns)), "the DataFrame")
    graph = getattr(source, "graph", source)
    if isinstance(graph, Graph):
        return graph, True
    try:
        return Graph.from_edges(source), False
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError("a graph must be a file, a Graph, a networkx graph or (source, target) pairs") from error


def with_latents_hidden(truth: Graph, columns: Sequence[str]) -> Graph:
    """Project out the latent nodes: those that have two or more children, and are not a column or close to one."""
    unused = [name.casefold() for name in columns if name not in truth.variables]
    latents = [
        name
        for name, effects in zip(truth.variables, truth.matrix.sum(axis=1))
        if effects > 1 and split_lag(name)[0] not in columns and not get_close_matches(name.casefold(), unused)
    ]
    return without_latents(truth, latents) if latents else truth


def read_truth(
    source: Any, variables: Sequence[str], set_aside: Iterable[str] = (), optional: Iterable[str] = ()
) -> Graph:
    """The true graph over the variables that both it and the table have.

    An edge list covers an `optional` variable only if it names it. An edge list with lags covers every lagged
    variable, including those at lags that the run did not use.
    """
    truth, lists_all = read_graph(source)
    columns = [*variables, *set_aside]
    optional = set(optional)
    truth = with_latents_hidden(truth, columns)
    past = [name for name in truth.variables if split_lag(name)[1] and (name in optional or name not in columns)]
    named = [split_lag(name)[0] if name in past else name for name in truth.variables]
    require_known("column", named, columns, "the true graph does not fit the table: ")
    optional = {name for name in optional if not (past and split_lag(name)[1])}
    shared = [name for name in variables if name in truth.variables or not (lists_all or name in optional)]
    shared += [name for name in past if name not in variables]
    if len(shared) < 2:
        raise InputError("the true graph shares fewer than 2 variables with the table")
    return truth.among(shared)


def _by_name(graph: Any, *attributes: str) -> Any:
    """igraph numbers its nodes, and keeps their names in an attribute."""
    import networkx as nx

    for attribute in attributes:
        names = nx.get_node_attributes(graph, attribute)
        if len(set(names.values())) == len(graph):
            return nx.relabel_nodes(graph, names)
    return graph


def _read_file(path: Location) -> tuple[Graph, bool]:
    import networkx as nx

    text = read_text(path)
    try:
        if text.lstrip().startswith("<") and "<graphml" in text:
            return read_graph(_by_name(nx.parse_graphml(text.lstrip()), "name"))
        if re.match(r"(?:\s*(?:Creator|Version|#).*\n)*\s*graph\s*\[", text):
            return read_graph(_by_name(nx.parse_gml(text, label="id"), "label", "name"))
    except InputError:
        raise
    except Exception as error:  # networkx lets through whatever its conversions of values raise
        raise InputError(f"{path} is not a valid graph file: {error}") from error
    if is_dagitty(text):
        return read_dagitty(text, path).graph, True
    if re.search(r"^\s*Graph Nodes:", text, re.M | re.I):
        return _from_tetrad(text, path), True
    return _from_text_table(text, path)


def _first_known(candidates: Sequence[str], names: Collection[str]) -> str:
    """The first candidate that is among `names`, or else the first of all."""
    return next((name for name in candidates if name in names), candidates[0])


def _tetrad_link(line: str, names: Collection[str], where: str) -> Link:
    """Parse one edge. Names may hold blanks, and the second may be followed by the edge's properties."""
    for mark in re.finditer(r"\s([<o-]-[>o-])\s", line):
        before = line[: mark.start()].strip()
        words = line[mark.end() :].split()
        firsts = [from_tetrad(text) for text in (re.sub(r"^\d+\.\s+", "", before), before)]
        seconds = [from_tetrad(" ".join(words[:count])) for count in range(len(words), 0, -1)]
        if mark[1] in _LINKS and seconds:
            a, b = _first_known(firsts, names), _first_known(seconds, names)
            require_known("node", (a, b), names, f"{where}: ")
            return a, mark[1], b
    raise InputError(f"{where}: expected an edge with -->, ---, <->, o-> or o-o; got {line!r}")


def _from_tetrad(text: str, path: Location) -> Graph:
    section = ""
    is_latent: dict[str, bool] = {}
    lags: dict[str, tuple[str, int]] = {}
    links = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if heading := re.match(r"(Graph \w+|[\w ]*[Tt]riples).*:$", line):
            section = heading[1].lower()
        elif section == "graph nodes":
            for word in filter(None, map(str.strip, re.split("[;,]", line))):
                bare = re.fullmatch(r"\((.+)\)", word)
                written = bare[1] if bare else word
                is_latent[from_tetrad(written)] = bool(bare)
                origin, lag = split_tetrad_lag(written)
                lags[from_tetrad(written)] = from_tetrad(origin), lag
        elif section == "graph edges" and line:
            links.append(_tetrad_link(line, is_latent, f"{path}, line {number}"))
    # A name such as x:1 is a lag only if x is a node too.
    lags = {name: (origin, lag) if origin in lags else (name, 0) for name, (origin, lag) in lags.items()}
    latents = [lagged(*lags[name]) for name in is_latent if is_latent[name]]
    links = [_into_the_present(lags[a], kind, lags[b]) for a, kind, b in links]
    return without_latents(_from_links(links, [lagged(*moment) for moment in lags.values()]), latents)


def _into_the_present(first: tuple[str, int], kind: str, second: tuple[str, int]) -> Link:
    """Shift a link so that its later end is at lag 0, since Tetrad repeats each link at every earlier step."""
    shift = min(first[1], second[1])
    return lagged(first[0], first[1] - shift), kind, lagged(second[0], second[1] - shift)


def _from_text_table(text: str, path: Location) -> tuple[Graph, bool]:
    from .tables.files.text import split_names

    grid = split_names(text, path)
    grid = grid.loc[(grid != "").any(axis=1), (grid != "").any(axis=0)]
    for place in range(min(len(grid), 20)):
        header = grid.iloc[place].tolist()
        body = grid.iloc[place + 1 :]
        folded = [cell.casefold() for cell in header]
        for ends in _HEADERS:
            if set(ends) <= set(folded) and not _is_square(header, body):
                cells = body.iloc[:, [folded.index(end) for end in ends]]
                lags = body.iloc[:, folded.index("lag")] if "lag" in folded else ""
                kinds = next((body.iloc[:, folded.index(name)] for name in _LINK_COLUMNS if name in folded), "")
                return _from_edge_list(cells.assign(lag=lags, kind=kinds), ends, path), False
        if _is_square(header, body):
            return _from_matrix(header, body, path), True
    raise InputError(
        f"{path} is not a graph: expected an edge list with the header source,target, "
        "a matrix with the same names on its rows and columns, GraphML, GML, dagitty or Tetrad text"
    )


def _is_square(header: list[str], body: pd.DataFrame) -> bool:
    if len(body) < 2:
        return False
    labels = set(body.iloc[:, 0])
    names_its_rows = labels == set(header[1:]) or (not header[-1] and labels == set(header[:-1]))
    if len(labels) == len(body) and names_its_rows:
        return True
    return len(body) == len(header) and all(header) and body.isin(["0", "1", "0.0", "1.0"]).all(axis=None)


def _from_edge_list(ends: pd.DataFrame, header: tuple[str, str], path: Location) -> Graph:
    links = []
    for line, source, target, lag, kind in ends.itertuples():
        if (source.casefold(), target.casefold()) == header:
            continue
        if not re.fullmatch(r"(\d{1,9}(\.0+)?)?", lag):
            raise InputError(f"{path}, line {line}: a lag is a whole number of steps from 0 up; got {lag!r}")
        source = source and lagged(source, int(float(lag or 0)))
        if not source or not target or source == target:
            raise InputError(f"{path}, line {line}: an edge needs two different names; got {source!r}, {target!r}")
        links.append((source, kind.lower() if kind.lower() in _LINKS else "-->", target))
    return _from_links(links)


def _from_matrix(header: list[str], body: pd.DataFrame, path: Location) -> Graph:
    """Rows are causes. Any number but 0 is an edge."""
    names = header
    if len(header) > len(body):
        names = header[1:] if header[-1] else header[:-1]  # R writes no cell above the row names
        body = body.set_index(body.columns[0]).loc[names]
    words = {"": "0", "false": "0", "true": "1"}
    try:
        matrix = body.map(lambda cell: float(str(words.get(cell.lower(), cell)).replace(",", "."))).to_numpy()
    except ValueError as error:
        raise InputError(f"{path}: the cells of an adjacency matrix must be numbers: {error}") from error
    if np.isnan(matrix).any() or ((matrix == -1) & (matrix.T == 1)).any():
        raise InputError(f"{path}: write 1 where the row causes the column and 0 elsewhere, not endpoint marks or NaN")
    if np.isin(matrix, (0, 1, 2, 3)).all() and matrix.max() > 1 and ((matrix > 0) == (matrix.T > 0)).all():
        raise InputError(f"{path} holds a PAG's endpoint marks, which tools number differently; save it as Tetrad text")
    return Graph(tuple(names), matrix)
