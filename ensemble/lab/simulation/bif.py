"""Samples of a discrete Bayesian network in the BIF format."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError
from ...files import read_text
from ...graphs.graph import Graph
from ...graphs.orientation import topological_order

_COMMENT = re.compile(r'("[^"\n]*")|//[^\n]*|/\*.*?\*/|\bproperty\s[^;]*;', re.DOTALL)
_VARIABLE = re.compile(r'variable\s+("[^"]*"|[^\s{]+)\s*\{[^{}]*\{([^}]*)\}')
_PROBABILITY = re.compile(r"probability\s*\(([^)]*)\)\s*\{([^}]*)\}")
_ROW = re.compile(r"(?:\(([^)]*)\)|(table|default))([^;]*);")


def _items(text: str) -> list[str]:
    """Parted by commas if there are any, and otherwise by blanks."""
    items = text.split(",") if "," in text else re.findall(r'"[^"]*"|\S+', text)
    return [item.strip().strip('"') for item in items if item.strip()]


def _table(body: str, states: list[list[str]]) -> np.ndarray:
    """`states` are those of each parent, and then the child's."""
    shape = [len(labels) for labels in states]
    table = np.full(shape, np.nan)
    default: np.ndarray = np.full(shape[-1], np.nan)
    for given, keyword, listed in _ROW.findall(body):
        shares = np.array(listed.replace(",", " ").split(), float)
        if keyword == "default":
            default = shares
        elif keyword:  # the child's state changes slowest
            table = np.moveaxis(shares.reshape(shape[-1], *shape[:-1]), 0, -1)
        else:
            names = [given.strip().strip('"')] if len(shape) == 2 else _items(given)
            cell = tuple(labels.index(name) for labels, name in zip(states[:-1], names, strict=True))
            table[cell] = shares
    return np.where(np.isnan(table), default, table)


def _parse(text: str) -> tuple[dict[str, list[str]], dict[str, tuple[list[str], np.ndarray]]]:
    text = _COMMENT.sub(lambda found: found[1] or " ", text)
    states = {name.strip('"'): _items(listed) for name, listed in _VARIABLE.findall(text)}
    tables = {}
    for heading, body in _PROBABILITY.findall(text):
        child, *parents = [name for part in heading.split("|") for name in _items(part)]
        table = _table(body, [states[name] for name in [*parents, child]])
        if not np.allclose(table.sum(axis=-1), 1, atol=0.01):
            raise ValueError(f"the probabilities of {child} are incomplete or do not sum to 1")
        tables[child] = parents, table
    if not states or states.keys() != tables.keys():
        raise ValueError("every variable needs one `variable` block and one `probability` block")
    return states, tables


def sample_network(path: str | Path, rows: int, seed: int) -> tuple[pd.DataFrame, Graph]:
    try:
        states, tables = _parse(read_text(path))
    except InputError:
        raise
    except (KeyError, ValueError) as error:
        raise InputError(f"{path} is not a discrete BIF network: {error}") from error
    edges = [(parent, child) for child, (parents, _) in tables.items() for parent in parents]
    graph = Graph.from_edges(edges, states)
    order = topological_order(graph.matrix)
    if len(order) < len(states):
        raise InputError(f"the network in {path} has a cycle")
    rng = np.random.default_rng(seed)
    codes: dict[str, np.ndarray] = {}
    for name in (graph.variables[node] for node in order):
        parents, table = tables[name]
        bounds = table.cumsum(axis=-1)[tuple(codes[parent] for parent in parents)]
        codes[name] = (rng.random((rows, 1)) > bounds[..., :-1]).sum(axis=1)
    shuffled = rng.permutation(graph.variables).tolist()
    return pd.DataFrame({name: np.array(states[name])[codes[name]] for name in shuffled}), graph
