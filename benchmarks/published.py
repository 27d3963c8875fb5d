"""Tables drawn from published discrete Bayesian networks (the R package bnRep, Leonelli 2024)."""

import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

from causal_ensemble import Graph

ROWS = 2000
FEWEST_VARIABLES, MOST_VARIABLES = 6, 22


def sampled(nodes: dict) -> tuple[pd.DataFrame, Graph]:
    """A node has `parents`, `levels`, and a `table` with one axis for each parent and then its own."""
    rng = np.random.default_rng(0)
    truth = Graph.from_edges(
        [(parent, name) for name, node in nodes.items() for parent in node["parents"]], list(nodes)
    )
    codes = {}
    for name in nx.lexicographical_topological_sort(truth.to_networkx()):
        node = nodes[name]
        probabilities = np.array(node["table"])[tuple(codes[parent] for parent in node["parents"])]
        codes[name] = (rng.random((ROWS, 1)) > probabilities.cumsum(axis=-1)[..., :-1]).sum(axis=1)
    # Levels are letters, since some networks have one called "None".
    return pd.DataFrame({name: [f"level {chr(97 + code)}" for code in codes[name]] for name in truth.variables}), truth


def discrete_networks(path: Path) -> dict[str, tuple[pd.DataFrame, Graph]]:
    networks = {name: network["nodes"] for name, network in json.loads(path.read_text()).items()}
    return {
        name: sampled(nodes)
        for name, nodes in networks.items()
        if FEWEST_VARIABLES <= len(nodes) <= MOST_VARIABLES and all("levels" in node for node in nodes.values())
    }
