"""The order searches. They differ in their score only."""

import math

import numpy as np

from ..graphs.orientation import cpdag
from ..kernels.near import near_in
from ..kernels.order_search import search_orders
from ..kernels.score import Score
from ..samples.sample import Sample
from ..tables.table import CONTINUOUS, MIXED
from .expert import SCORE_OPTIONS, Expert
from .ges import with_known_directions

_CROWDED = 5  # regression columns for each variable's parents


def dag_in_order(sample: Sample, score: Score, order: np.ndarray) -> np.ndarray:
    """Choose each variable's parents among those before it."""
    order = sample.constraints.conforming_order(np.array(order, np.int64))
    dag, _ = search_orders(score, order, False)
    return dag


def first_order(sample: Sample) -> np.ndarray:
    """Next comes the variable that those before it explain best, which keeps chains together."""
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


def best_dag(sample: Sample, score: Score, order: np.ndarray, effort: float) -> tuple[np.ndarray, np.ndarray]:
    """The best DAG and its order. Each restart begins a few swaps away from the best order so far.

    An effort of 1 is 20 restarts on small tables, where they are cheap, and none beyond 63 variables. A dense graph
    gets fewer, since each costs far more and none would make it right.
    """
    if not score.use_curved:  # on its way, the search needs parents that the true graph lacks; straight ones are cheap
        allowed = sample.constraints.allowed
        score = score._replace(may_cause=allowed.T.copy(), near=near_in(allowed | sample.constraints.required))
    rng = np.random.default_rng(sample.seed)
    order = sample.constraints.conforming_order(order.astype(np.int64))
    dag, value = search_orders(score, order, True)
    parent_columns = np.maximum(sample.levels - 1, 1) @ dag.sum(axis=1)
    crowding = 0.0 if sample.counted else parent_columns / sample.size / _CROWDED
    restarts = int(effort * min(20, 4000 / sample.size**2) / max(crowding, 1) ** 6)
    swaps = math.ceil(math.log(sample.size))
    for _ in range(restarts):
        perturbed = order.copy()
        for a, b in rng.integers(sample.size, size=(swaps, 2)):
            perturbed[a], perturbed[b] = perturbed[b], perturbed[a]
        perturbed = sample.constraints.conforming_order(perturbed)
        trial, trial_value = search_orders(score, perturbed, True)
        if trial_value > value + 1e-4:
            dag, value, order = trial, trial_value, perturbed
    return dag, order


def fit_boss(sample: Sample, *, penalty: float, sparsity: float, effort: float) -> np.ndarray:
    dag, _ = best_dag(sample, sample.score(penalty=penalty, sparsity=sparsity), first_order(sample), effort)
    return with_known_directions(cpdag(dag), sample)


def fit_cam(sample: Sample, *, penalty: float, sparsity: float, effort: float) -> np.ndarray:
    score = sample.score(penalty=penalty, sparsity=sparsity, straight=False, curved=True)
    return best_dag(sample, score, first_order(sample), effort)[0]


def fit_anm(sample: Sample, *, penalty: float, sparsity: float, effort: float) -> np.ndarray:
    # A one-hot column has no density, so beside categories the shape of residuals would mislead.
    score = sample.score(penalty=penalty, sparsity=sparsity, curved=True, shape=not sample.levels.any())
    # The linear search costs next to nothing and leaves this one much less to do.
    _, order = best_dag(sample, sample.score(penalty=penalty, sparsity=sparsity), first_order(sample), 0)
    return best_dag(sample, score, order, effort)[0]


BOSS = Expert("boss", fit_boss, options={**SCORE_OPTIONS, "effort": 1})
CAM = Expert("cam", fit_cam, (CONTINUOUS, MIXED), {**SCORE_OPTIONS, "effort": 0}, max_variables=200)
ANM = Expert("anm", fit_anm, (CONTINUOUS, MIXED), {**SCORE_OPTIONS, "effort": 0.2}, max_variables=200)
