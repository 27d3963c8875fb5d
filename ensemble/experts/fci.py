"""FCI, started from the order search's DAG as GFCI starts from that of GES (Ogarrio et al. 2016).

Where a cause is hidden, the best DAG explains its dependences by extra edges, each of which closes a triangle. Tests
of independence remove those edges, and the separating sets orient the rest.
"""

from collections.abc import Callable, Collection

import numpy as np

from ..data.samples.sample import Sample
from ..graphs.ancestral import Pag
from ..graphs.endpoints import from_pag
from ..graphs.orientation import topological_order
from ..stats.kernels.separation import separating_set
from .expert import SCORE_OPTIONS, Expert
from .orders import best_dag, first_order
from .pc import ALPHA

_DEPTH = 4  # the largest separating set
_TESTS = 100  # the most tests per edge, side and size


def pag_from(sample: Sample, dag: np.ndarray, alpha: float, depth: int = _DEPTH, tests: int = _TESTS) -> np.ndarray:
    """Endpoint marks. `dag` must imply no independence that is false."""
    adjacent = (dag | dag.T) > 0
    place = np.argsort(topological_order(dag))
    parents = [set(np.flatnonzero(column).tolist()) for column in dag.T]
    required = sample.constraints.required
    separators: dict[frozenset[int], list[int]] = {}
    optional_edges = np.argwhere(dag > required).tolist()
    in_triangles = [(a, b) for a, b in optional_edges if (adjacent[a] & adjacent[b]).any()]

    def separator(a: int, b: int) -> Collection[int]:
        later = a if place[a] > place[b] else b
        return separators.get(frozenset((a, b)), parents[later])

    def thin(pool_of: Callable[[int], Collection[int]]) -> None:
        ends = {end for pair in in_triangles for end in pair}
        pools = {end: sorted(pool_of(end)) for end in ends}
        for a, b in in_triangles:
            for end in (b, a):
                if adjacent[a, b]:
                    pool = np.array([other for other in pools[end] if other not in (a, b)], np.int64)
                    is_apart, given = separating_set(sample.test, a, b, pool, alpha, depth, tests)
                    if is_apart:
                        adjacent[a, b] = adjacent[b, a] = False
                        separators[frozenset((a, b))] = given.tolist()

    thin(lambda end: np.flatnonzero(adjacent[end]).tolist())
    thin(Pag(adjacent, separator).possible_separators)
    pag = Pag(adjacent, separator)
    pag.propagate()
    return pag.marks()


def fit_fci(sample: Sample, *, alpha: float, penalty: float, sparsity: float) -> np.ndarray:
    dag = best_dag(sample, sample.score(penalty=penalty, sparsity=sparsity), first_order(sample), 1).dag
    return from_pag(pag_from(sample, dag, alpha))


FCI = Expert("fci", fit_fci, options={"alpha": ALPHA, **SCORE_OPTIONS}, sees_hidden=True)
