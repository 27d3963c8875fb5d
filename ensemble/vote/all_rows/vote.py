"""What the search over all rows adds to the other voters' log-odds. Its constants are set by judgement."""

import numpy as np

from .search import STRONG, Edges

_EVEN_ODDS = 5.5  # a z-score; far above the usual critical value, since heteroskedasticity inflates it
_LOG_ODDS_PER_Z = 1.2
_LOG_ODDS_PER_LEAD = 0.5  # below 1, since the score's model is never exact
_SUREST = 4.0  # in log-odds
_AGAINST_ABSENT, _SUREST_IF_ABSENT = 2.0, 1.5
_FOR_COMPELLED = 1.5  # added to the direction of an edge that the others did not see
_FEWEST_SHORTCUTS, _MOST_WITH_SHORTCUT = 3, 0.5


def has_many_shortcuts(edges: Edges) -> bool:
    """Whether most paths a - b - c of two strong edges also have a weak edge a - c, as measurement error causes."""
    size, z = edges.size + edges.size.T, edges.z + edges.z.T
    is_strong = (size >= STRONG).astype(int)
    is_bridged = np.triu(is_strong @ is_strong, 1).astype(bool) & (size < STRONG)
    shortcuts = np.count_nonzero(is_bridged & (z > _EVEN_ODDS))
    return bool(shortcuts >= _FEWEST_SHORTCUTS and shortcuts > _MOST_WITH_SHORTCUT * is_bridged.sum())


def terms_of(edges: Edges, log_odds: np.ndarray, is_confounded: np.ndarray) -> np.ndarray:
    """Pairs x 2: the log-odds to add for an edge and for its direction.

    `log_odds` are the other voters' log-odds of an edge, and `is_confounded` is d x d.
    """
    a, b = np.triu_indices(len(edges.z), 1)
    z = edges.z + edges.z.T
    # The search assumes no hidden causes. It would draw one as an edge, with more edges from its ends' neighbours.
    induced = (z > 0).astype(int) @ is_confounded > 0
    is_explained = (is_confounded | induced | induced.T)[a, b]
    own = np.minimum((z[a, b] - _EVEN_ODDS) * _LOG_ODDS_PER_Z, _SUREST)
    own = np.minimum(own, np.minimum(edges.lead, edges.lead.T)[a, b] * _LOG_ODDS_PER_LEAD)
    raised = np.maximum(own - log_odds, 0) * ~is_explained
    lowered = np.minimum(-_AGAINST_ABSENT, _SUREST_IF_ABSENT - log_odds)
    direction = edges.is_compelled[a, b].astype(int) - edges.is_compelled[b, a]
    is_new = (log_odds < 0) & (raised > 0)
    return np.column_stack([np.where(z[a, b] > 0, raised, lowered), _FOR_COMPELLED * direction * is_new])
