"""Samples of a discrete Bayesian network in the BIF format."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from ..files import read_text
from ..graphs.graph import Graph
from ..graphs.orientation import topological_order

_VARIABLE = re.compile(r"variable\s+(\S+)\s*\{[^{}]*\{([^}]*)\}")
_PROBABILITY = re.compile(r"probability\s*\(([^)|]*)\|?([^)]*)\)\s*\{([^}]*)\}")
_ROW = re.compile(r"(?:\(([^)]*)\)|table)([^;]*);")


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def _parse(text: str) -> tuple[dict[str, list[str]], dict[str, tuple[list[str], np.ndarray]]]:
    states = {name: _items(listed) for name, listed in _VARIABLE.findall(text)}
    tables = {}
    for child, listed, body in _PROBABILITY.findall(text):
        child, parents = child.strip(), _items(listed)
        table = np.full([len(states[name]) for name in [*parents, child]], np.nan)
        for given, shares in _ROW.findall(body):
            cell = tuple(states[name].index(state) for name, state in zip(parents, _items(given), strict=True))
            table[cell] = [float(share) for share in _items(shares)]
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
    graph = Graph.from_edges([(p, child) for child, (parents, _) in tables.items() for p in parents], states)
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
