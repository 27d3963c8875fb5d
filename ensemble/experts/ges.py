"""Greedy equivalence search."""

import numpy as np

from ..data.samples.sample import Sample
from ..graphs.orientation import PartialDag, cpdag
from ..stats.kernels.equivalence_search import run_phase
from .expert import SCORE_OPTIONS, Expert


def with_known_directions(graph: np.ndarray, sample: Sample) -> np.ndarray:
    """Direct the edges of a CPDAG that knowledge allows one way only, and those that follow."""
    allowed = sample.constraints.allowed
    one_way = (graph | graph.T).astype(bool) & allowed & ~allowed.T
    if not one_way.any():
        return graph
    partial = PartialDag(graph)
    for a, b in [*np.argwhere(one_way).tolist(), *np.argwhere(graph > graph.T).tolist()]:
        partial.direct(a, b)
    partial.propagate()
    return partial.matrix()


def fit(sample: Sample, *, penalty: float, sparsity: float) -> np.ndarray:
    score = sample.score(penalty=penalty, sparsity=sparsity)
    graph = cpdag(sample.constraints.required)
    for inserting in (True, False):
        run_phase(score, graph, inserting)
    return with_known_directions(graph, sample)


GES = Expert("ges", fit, options=SCORE_OPTIONS)
