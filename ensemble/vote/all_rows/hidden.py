"""Whether all rows confirm a hidden cause that the other voters suspect. The constants are set by judgement.

Those voters infer it from a linear model's residuals, so a nonlinear effect or a skewed scale can be mistaken for one.
"""

import math

import numpy as np
import scipy

from ...data.tables.table import Table
from ...stats.least_squares import least_squares, with_intercept
from ...stats.scaling import z_scores
from .moments import Scaling, columns_of, scalings_of
from .search import STRONG, Edges

_MOST_ROWS = 200_000
_DEPENDENT = 0.02  # a canonical correlation; chance gives nearly as much in 50,000 rows
_LEAST_OF_PRODUCT = 0.5


def _saves_an_edge(size: np.ndarray, is_voted: np.ndarray, a: int, b: int) -> bool:
    """Whether the DAG needs an extra edge to mimic a hidden cause of a and b.

    That edge joins a neighbour of one end to the other end, and is about the product of the triangle's other two sides.
    """
    weaker, stronger = np.sort(size[[a, b]], axis=0)
    is_triangle = (stronger >= STRONG) & (weaker > _LEAST_OF_PRODUCT * stronger * size[a, b])
    return bool((is_triangle & ~(is_voted[a] & is_voted[b])).any())


def _dependence(effect: np.ndarray, cause: list[np.ndarray], others: list[np.ndarray]) -> float:
    """The first canonical correlation of basis functions of the cause and the residuals. A true edge gives about 0."""
    residuals = least_squares(with_intercept(*cause, *others), effect).residuals
    shapes = columns_of(z_scores(residuals), 0, np.asarray)
    one, other = (np.column_stack(block) for block in (shapes, cause))
    return math.cos(scipy.linalg.subspace_angles(one - one.mean(axis=0), other - other.mean(axis=0)).min())


def _least_dependence(table: Table, views: list[list[Scaling]], dag: np.ndarray, a: int, b: int) -> float:
    """The minimum over both scales and both directions, given the other causes of both ends."""
    parents = [parent for parent in np.flatnonzero(dag[:, a] | dag[:, b]).tolist() if parent not in (a, b)]
    variables = [a, b, *parents]
    values = table.values[variables, :: -(-table.rows // _MOST_ROWS)]
    values = values.compress(~np.isnan(values).any(axis=0), axis=1)
    found = []
    for scalings in views:
        one, other, *rest = (columns_of(row, table.levels[k], scalings[k]) for row, k in zip(values, variables))
        others = [column for block in rest for column in block]
        found += [_dependence(one[0], other, others), _dependence(other[0], one, others)]
    return min(found)


def confirmed(
    table: Table, edges: Edges, voted: np.ndarray, is_probable: np.ndarray, is_possible: np.ndarray
) -> np.ndarray:
    """d x d: the hidden causes that are kept. `voted` is the other voters' DAG; `is_possible` includes `is_probable`.

    A probable one is kept unless an edge alone explains the data. A possible one is kept only if the residuals stay
    dependent.
    """
    dag = edges.z > 0
    size = edges.size + edges.size.T
    is_voted = (voted + voted.T > 0) & ~is_probable
    is_numeric = table.levels == 0
    pairs = np.argwhere(dag & is_possible & np.outer(is_numeric, is_numeric)).tolist()
    pairs = [(a, b) for a, b in pairs if not (is_probable[a, b] and _saves_an_edge(size, is_voted, a, b))]
    views = scalings_of(table) if pairs else []
    is_confirmed = is_probable.copy()
    for a, b in pairs:
        is_confirmed[a, b] = is_confirmed[b, a] = _least_dependence(table, views, dag, a, b) >= _DEPENDENT
    return is_confirmed
