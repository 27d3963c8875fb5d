"""How far an edge is ahead of the best graph without it.

A faint link with one of two close neighbours looks much like a link with the other, however high its z-score is.
And a strong edge that the other voters did not see may only make up for a wrong order.
"""

import numpy as np

from ...graphs.orientation import topological_order
from ...stats.kernels.order_search import search_orders
from ...stats.kernels.score import Score


def leads_over_alternatives(scores: tuple[Score, Score], dag: np.ndarray, is_in_doubt: np.ndarray) -> np.ndarray:
    """Cause x effect: the nats of score that are lost without each doubted edge's pair, and infinity elsewhere."""
    order = np.array(topological_order(dag))
    # The score that suits the table needs fewer edges in this order.
    score = min(scores, key=lambda score: search_orders(score, order, False)[0].sum())
    _, best = search_orders(score, order, True)
    leads = np.full(dag.shape, np.inf)
    for a, b in np.argwhere(is_in_doubt & ~score.required):
        may_cause = score.may_cause.copy()
        may_cause[a, b] = may_cause[b, a] = False
        _, rival = search_orders(score._replace(may_cause=may_cause), order.copy(), True)
        leads[a, b] = max(best - rival, 0)
    return leads
