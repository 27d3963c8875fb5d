"""The order searches. They differ in their score only."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..data.samples.sample import Sample
from ..data.tables.table import CONTINUOUS, MIXED
from ..graphs.orientation import cpdag
from ..stats.kernels.linear_orders import new_lines, search_linear_orders
from ..stats.kernels.near import near_in
from ..stats.kernels.order_search import search_orders
from ..stats.kernels.score import Score
from .expert import SCORE_OPTIONS, Expert
from .ges import with_known_directions

_CROWDED = 5  # regression columns for each variable's parents
_NARROW = 20  # variables
_ROWS_FOR_LINEAR_SEARCH = 300  # with fewer, the score needs its correction for small samples
_IDLE_SWEEPS = 2

OrderSearch = Callable[[np.ndarray], tuple[np.ndarray, float]]  # improves the order, and gives its DAG and score


class Optimum(NamedTuple):
    dag: np.ndarray
    order: np.ndarray
    value: float


def dag_in_order(sample: Sample, score: Score, order: np.ndarray) -> np.ndarray:
    """Choose each variable's parents among those before it."""
    order = sample.constraints.conforming_order(np.array(order, np.int64))
    dag, _ = search_orders(score, order, False)
    return dag


def first_order(sample: Sample) -> np.ndarray:
    """A starting order: next comes the variable that the earlier ones explain best, which keeps chains together."""
    if sample.levels.any():
        return np.arange(sample.size)
    gram = sample.features(curved=False).gram
    # A pivoted Cholesky factorisation, with one row of `factor` for each variable placed.
    unexplained = gram.diagonal().copy()
    factor = np.zeros(gram.shape)
    order = [0]
    for step in range(sample.size - 1):
        last = order[-1]
        row = (gram[last] - factor[:step, last] @ factor[:step]) / math.sqrt(max(unexplained[last], 1e-6))
        unexplained[last] = np.inf
        # With more columns than rows only rounding is left at the end, which must not grow beyond what is unexplained.
        most = np.sqrt(np.where(np.isinf(unexplained), 0, np.maximum(unexplained, 0)))
        factor[step] = np.clip(row, -most, most)
        unexplained -= factor[step] ** 2
        order.append(int(unexplained.argmin()))
    return np.array(order)


def _linear_search(sample: Sample, score: Score, rng: np.random.Generator) -> OrderSearch:
    rows, cost = score.rows * score.row_weight, score.column_cost + score.edge_cost
    lines = new_lines(score.straight.matrix, sample.constraints.allowed.T.copy(), score.required, rows, cost)
    return lambda order: search_linear_orders(lines, order, rng.choice([-1, 1], 997), _IDLE_SWEEPS * sample.size)


def _search_and_restarts(sample: Sample, score: Score, rng: np.random.Generator) -> tuple[OrderSearch, float]:
    """On narrow tables many restarts are cheap, and so is the general search, which spares compiling another."""
    is_long = score.rows * score.row_weight >= _ROWS_FOR_LINEAR_SEARCH
    if score.scans_candidates and is_long and sample.size > _NARROW:
        return _linear_search(sample, score, rng), min(max(1, 1200 / sample.size**2), 15_000 / sample.size**2)
    if not score.use_curved:  # on its way, the search needs parents that the true graph lacks; linear ones are cheap
        allowed = sample.constraints.allowed
        score = score._replace(may_cause=allowed.T.copy(), near=near_in(allowed | sample.constraints.required))
    return lambda order: search_orders(score, order, True), min(20, 4000 / sample.size**2)


def _searched(sample: Sample, search: OrderSearch, start: np.ndarray) -> Optimum:
    order = sample.constraints.conforming_order(start.astype(np.int64))
    dag, value = search(order)
    return Optimum(dag, order, value)


def _local_optimum(sample: Sample, score: Score, order: np.ndarray) -> Optimum:
    search, _ = _search_and_restarts(sample, score, np.random.default_rng(sample.seed))
    return _searched(sample, search, order)


def _after_restarts(sample: Sample, score: Score, best: Optimum, effort: float) -> Optimum:
    """Each restart begins a few swaps away from the best order so far.

    An effort of 1 is 20 restarts on small tables, and one or none on wide ones. A dense graph gets fewer, since each
    costs far more and none would make it right.
    """
    rng = np.random.default_rng(sample.seed)
    search, usual_restarts = _search_and_restarts(sample, score, rng)
    parent_columns = np.maximum(sample.levels - 1, 1) @ best.dag.sum(axis=1)
    crowding = 0.0 if sample.counted else parent_columns / sample.size / _CROWDED
    restarts = int(effort * usual_restarts / max(crowding, 1) ** 6)
    swaps = math.ceil(math.log(sample.size))
    for _ in range(restarts):
        perturbed = best.order.copy()
        for a, b in rng.integers(sample.size, size=(swaps, 2)):
            perturbed[a], perturbed[b] = perturbed[b], perturbed[a]
        trial = _searched(sample, search, perturbed)
        if trial.value > best.value + 1e-4:
            best = trial
    return best


def best_dag(sample: Sample, score: Score, order: np.ndarray, effort: float) -> Optimum:
    return _after_restarts(sample, score, _local_optimum(sample, score, order), effort)


def _linear_optimum(sample: Sample, penalty: float, sparsity: float) -> Optimum:
    """Both `boss` and `anm` begin with it."""

    def find() -> Optimum:
        return _local_optimum(sample, sample.score(penalty=penalty, sparsity=sparsity), first_order(sample))

    return sample.shared(("linear optimum", penalty, sparsity), find)


def fit_boss(sample: Sample, *, penalty: float, sparsity: float, effort: float) -> np.ndarray:
    score = sample.score(penalty=penalty, sparsity=sparsity)
    best = _after_restarts(sample, score, _linear_optimum(sample, penalty, sparsity), effort)
    return with_known_directions(cpdag(best.dag), sample)


def fit_cam(sample: Sample, *, penalty: float, sparsity: float, effort: float) -> np.ndarray:
    score = sample.score(penalty=penalty, sparsity=sparsity, straight=False, curved=True)
    return best_dag(sample, score, first_order(sample), effort).dag


def fit_anm(sample: Sample, *, penalty: float, sparsity: float, effort: float) -> np.ndarray:
    # A one-hot column has no density, so beside categories the shape of residuals would mislead.
    score = sample.score(penalty=penalty, sparsity=sparsity, curved=True, shape=not sample.levels.any())
    # The linear search is very cheap, and gives the nonlinear one a good starting order.
    return best_dag(sample, score, _linear_optimum(sample, penalty, sparsity).order, effort).dag


BOSS = Expert("boss", fit_boss, options={**SCORE_OPTIONS, "effort": 1})
CAM = Expert("cam", fit_cam, (CONTINUOUS, MIXED), {**SCORE_OPTIONS, "effort": 0}, max_variables=200)
ANM = Expert("anm", fit_anm, (CONTINUOUS, MIXED), {**SCORE_OPTIONS, "effort": 0.2}, max_variables=200)
