"""FCI, started from the order search's DAG as GFCI starts from that of GES (Ogarrio et al. 2016).

Where a cause is hidden, the best DAG explains its dependences by extra edges, each of which closes a triangle. Tests
remove those, and the sets that did so orient the rest.
"""

from collections.abc import Callable, Collection

import numpy as np

from ..graphs.ancestral import Pag
from ..graphs.endpoints import from_pag
from ..graphs.orientation import topological_order
from ..kernels.separation import separating_set
from ..samples.sample import Sample
from .expert import SCORE_OPTIONS, Expert
from .orders import best_dag, first_order
from .pc import ALPHA

_DEPTH, _TESTS = 4, 100  # the largest separating set, and the most tests per edge, side and size


def pag_from(sample: Sample, dag: np.ndarray, alpha: float, depth: int = _DEPTH, tests: int = _TESTS) -> np.ndarray:
    """Endpoint marks. `dag` must imply no independence that is false."""
    adjacent, place = (dag | dag.T) > 0, np.argsort(topological_order(dag))
    parents = [set(np.flatnonzero(column).tolist()) for column in dag.T]
    required, found = sample.constraints.required, dict[frozenset[int], list[int]]()
    doubted = [(a, b) for a, b in np.argwhere(dag > required).tolist() if (adjacent[a] & adjacent[b]).any()]

    def separator(a: int, b: int) -> Collection[int]:
        return found.get(frozenset((a, b)), parents[a if place[a] > place[b] else b])

    def thin(pool_of: Callable[[int], Collection[int]]) -> None:
        pools = {end: sorted(pool_of(end)) for end in {end for pair in doubted for end in pair}}
        for a, b in doubted:
            for end in (b, a):
                if adjacent[a, b]:
                    pool = np.array([other for other in pools[end] if other not in (a, b)], np.int64)
                    is_apart, given = separating_set(sample.test, a, b, pool, alpha, depth, tests)
                    if is_apart:
                        adjacent[a, b] = adjacent[b, a] = False
                        found[frozenset((a, b))] = given.tolist()

    thin(lambda end: np.flatnonzero(adjacent[end]).tolist())
    thin(Pag(adjacent, separator).possible_separators)
    pag = Pag(adjacent, separator)
    pag.propagate()
    return pag.marks()


def fit_fci(sample: Sample, *, alpha: float, penalty: float, sparsity: float) -> np.ndarray:
    dag, _ = best_dag(sample, sample.score(penalty=penalty, sparsity=sparsity), first_order(sample), 1)
    return from_pag(pag_from(sample, dag, alpha))


FCI = Expert("fci", fit_fci, options={"alpha": ALPHA, **SCORE_OPTIONS}, sees_hidden=True)
