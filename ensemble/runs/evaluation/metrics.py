"""Distances between a graph and the truth."""

from typing import Any

import numpy as np

from ...graphs.graph import Graph
from ...graphs.hidden import graph_with, only_confounded
from ...graphs.orientation import cpdag, is_acyclic
from ...text import split_lag

METRICS = ("shd", "cpdag_shd", "sid", "f1", "adjacency_f1")


def _differing_pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    differs = first != second
    return differs | differs.T


def shd(truth: np.ndarray, guess: np.ndarray) -> int:
    """Pairs whose state differs. Where the truth has both directions, either is right."""
    forgiven = (truth & truth.T & (guess | guess.T)).astype(bool)
    return int((_differing_pairs(truth, guess) & ~forgiven).sum()) // 2


def f1(truth: np.ndarray, guess: np.ndarray) -> float:
    total = int(truth.sum()) + int(guess.sum())
    return 2 * int((truth & guess).sum()) / total if total else 1.0


def has_lags(graph: Graph) -> bool:
    return any(split_lag(name)[1] for name in graph.variables)


def _summary(graph: Graph) -> Graph:
    """Which variable causes which other, at any lag."""
    edges = [(split_lag(source)[0], target) for source, target in graph.edges]
    present = (split_lag(name)[0] for name in graph.variables)
    return graph_with([edge for edge in edges if edge[0] != edge[1]], graph.confounded, present)


def compare(truth: Graph, guess: Graph) -> dict[str, Any]:
    """The metrics over the truth's variables. Those without meaning are None, with a reason."""
    if not has_lags(truth) and has_lags(guess):
        guess = _summary(guess)
    guess = guess if guess.variables == truth.variables else guess.among(truth.variables)
    true, guessed = truth.matrix, guess.matrix
    metrics: dict[str, Any] = dict.fromkeys(METRICS)
    metrics.update(shd=shd(true, guessed), f1=f1(true, guessed), adjacency_f1=f1(true | true.T, guessed | guessed.T))
    if truth.confounded:
        metrics["hidden_f1"] = f1(only_confounded(truth), only_confounded(guess))
    for whose, arrows in (("the true graph", true), ("the graph", guessed > guessed.T)):
        if not is_acyclic(arrows):
            return metrics | dict.fromkeys(("sid_reason", "cpdag_shd_reason"), f"{whose} has a cycle")
    if (guessed & guessed.T).any():
        metrics["sid_reason"] = "the graph has undirected edges"
    else:
        import gadjid

        metrics["sid"] = gadjid.sid(true.copy(), guessed.copy(), edge_direction="from row to column")[1]
    metrics["cpdag_shd"] = int(_differing_pairs(cpdag(true), cpdag(guessed)).sum()) // 2
    return metrics


def summarise(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """Each metric's mean, and its standard deviation under `spread`. None if any row lacks it."""
    columns = {name: [row[name] for row in rows] for name in METRICS}
    means = {name: None if None in values else float(np.mean(values)) for name, values in columns.items()}
    spread = {name: None if None in values else float(np.std(values)) for name, values in columns.items()}
    return {**means, "spread": spread}
