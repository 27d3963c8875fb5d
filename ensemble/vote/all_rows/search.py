"""The sparsest graph that explains all rows, and how sure each of its edges is.

With so many rows, any misspecification shows as a dependence. So an edge is tested by the covariance of the residuals
of two flexible regressions, whose bias is only the product of the two regressions' errors (Shah and Peters 2020).
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np

from ...data.knowledge.constraints import Constraints
from ...data.tables.table import Table
from ...experts.orders import best_dag, dag_in_order
from ...graphs.orientation import cpdag, topological_order
from ...stats.kernels.order_search import search_orders
from ...stats.kernels.score import Score
from ...stats.least_squares import fit_from_gram
from .alternatives import leads_over_alternatives
from .moments import Moments, Pair, Summarised, moments_of

STRONG = 0.1  # a partial correlation
_EFFORT = 3


class Edges(NamedTuple):
    """All are cause x effect, and the first three are 0 without an edge."""

    z: np.ndarray
    size: np.ndarray  # the absolute partial correlation
    is_compelled: np.ndarray  # no equivalent graph has it the other way
    lead: np.ndarray  # over the best graph without it, in nats
    correlation: np.ndarray  # of each variable's linear term, or first indicator


def _association(moments: Moments, a: int, b: int, given: list[int]) -> float:
    """The root of Pillai's trace of two variables' residuals, which for numeric ones is their partial correlation."""
    first, ends = len(moments.own(a)), moments.own(a) + moments.own(b)
    left = fit_from_gram(moments.covariance, given, ends, penalty=1e-10).residual_gram + 1e-9 * np.eye(len(ends))
    one, other = slice(first), slice(first, None)
    trace = np.trace(
        np.linalg.solve(left[one, one], left[one, other]) @ np.linalg.solve(left[other, other], left[other, one])
    )
    return math.sqrt(max(trace, 0))


def _scores(sample: Summarised) -> tuple[Score, Score]:
    """The linear score and the nonlinear one."""
    linear, nonlinear = (sample.score(penalty=1.0, sparsity=0.5, curved=curved) for curved in (False, True))
    return linear, nonlinear


def _edges(sample: Summarised, dag: np.ndarray, voted: np.ndarray) -> Edges:
    moments = sample.moments
    z, size = np.zeros((2, *dag.shape))
    for a, b in np.argwhere(dag).tolist():
        others = [parent for parent in np.flatnonzero(dag[:, b]).tolist() if parent != a]
        additive = _association(moments, a, b, moments.terms(others))
        joint = _association(moments, a, b, moments.terms(others) + moments.interactions(others))
        # A still more flexible model might shrink the association by as much again as the interactions did.
        size[a, b] = max(min(joint, 2 * joint - additive), 0)
        more_columns = moments.own_width[a] * moments.own_width[b] - 1
        by_chance = more_columns + 5 * math.sqrt(2 * more_columns)
        z[a, b] = math.sqrt(max(moments.rows * size[a, b] ** 2 - by_chance, 0))
    # An edge with a purely nonlinear effect has no linear association, but is kept.
    z = np.where(dag, np.maximum(z, 1e-6), 0)
    completed = cpdag(dag)
    is_in_doubt = (dag > 0) & ((size < STRONG) | (voted + voted.T == 0))
    leads = leads_over_alternatives(_scores(sample), dag, is_in_doubt)
    correlation = moments.covariance[np.ix_(moments.start, moments.start)]
    return Edges(z, size, (completed > 0) & (completed.T == 0), leads, correlation)


def _pairs_that_meet(dag: np.ndarray) -> list[Pair]:
    """Those with a neighbour in common, causes of one effect first."""
    links = dag | dag.T
    meetings = [*dag.T, *links]
    return list(dict.fromkeys(pair for row in meetings for pair in combinations(np.flatnonzero(row).tolist(), 2)))


class _Candidate(NamedTuple):
    dag: np.ndarray
    linear: float  # its scores
    nonlinear: float


def _value(score: Score, dag: np.ndarray) -> float:
    """The score of this very DAG: its edges are required, and no others allowed."""
    fixed = score._replace(required=dag > 0, may_cause=np.zeros(dag.shape, bool))
    return search_orders(fixed, np.array(topological_order(dag)), False)[1]


def _sparsest(sample: Summarised, order: np.ndarray) -> np.ndarray:
    """Try both scores: the nonlinear one reverses edges under skewed noise, and the linear one under curvature."""
    linear, nonlinear = _scores(sample)
    dags = (
        dag_in_order(sample, nonlinear, order),
        dag_in_order(sample, nonlinear, best_dag(sample, linear, order, _EFFORT).order),
        best_dag(sample, nonlinear, order, _EFFORT).dag,
    )
    candidates = [_Candidate(dag, _value(linear, dag), _value(nonlinear, dag)) for dag in dags]
    best, *others = sorted(candidates, key=lambda candidate: (candidate.dag.sum(), -candidate.linear))
    for other in others:  # an extra edge must improve both scores
        if other.dag.sum() == best.dag.sum() + 1 and other.linear > best.linear and other.nonlinear > best.nonlinear:
            return other.dag
    return best.dag


def search_all_rows(table: Table, voted: np.ndarray, constraints: Constraints) -> Edges:
    """The edges on the scale that needs fewer of them. The search starts from `voted`, the other voters' DAG."""
    order = np.array(topological_order(voted))
    views = moments_of(table, _pairs_that_meet(voted))
    samples = [Summarised.with_moments(table, constraints, moments) for moments in views]
    dags = [_sparsest(sample, order) for sample in samples]
    sample, dag = min(zip(samples, dags), key=lambda found: found[1].sum())
    return _edges(sample, dag, voted)
