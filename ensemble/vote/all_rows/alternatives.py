"""How much better the best graph with an edge scores than the best graph without it.

If two variables are highly correlated, a weak edge from one fits about as well as an edge from the other, whatever its
z-score. And a strong edge that the other voters did not find may only compensate for a wrong causal order.
"""

import numpy as np

from ...graphs.orientation import topological_order
from ...stats.kernels.order_search import search_orders
from ...stats.kernels.score import Score


def leads_over_alternatives(scores: tuple[Score, Score], dag: np.ndarray, is_in_doubt: np.ndarray) -> np.ndarray:
    """Cause x effect: the score, in nats, that is lost by forbidding each doubtful pair. It is infinite elsewhere."""
    order = np.array(topological_order(dag))
    # Of the linear and the nonlinear score, take the one that needs fewer edges in this order.
    score = min(scores, key=lambda score: search_orders(score, order, False)[0].sum())
    _, best = search_orders(score, order, True)
    leads = np.full(dag.shape, np.inf)
    for a, b in np.argwhere(is_in_doubt & ~score.required):
        may_cause = score.may_cause.copy()
        may_cause[a, b] = may_cause[b, a] = False
        _, without = search_orders(score._replace(may_cause=may_cause), order.copy(), True)
        leads[a, b] = max(best - without, 0)
    return leads
