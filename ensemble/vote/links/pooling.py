"""Links of a series: whether one variable causes another at any lag.

Matrices are over the unrolled variables. `origins` holds, for each, the place of the variable whose past it is.
"""

from typing import NamedTuple

import numpy as np
import scipy

from ...data.knowledge.constraints import Constraints
from ..ballot import Ballot
from ..decision import conditioned
from ..states import edge_matrix, pair_states, to_log_odds
from .model import Pool

_SUREST_VOTE = 0.99  # the vote counts lags one by one, and on smooth series is surer than it should be
_SUREST = 1 - 1e-6
_ONE_LAG = 1.3  # expected lags of a link, up to which they count as alternatives for a single true lag


class Links(NamedTuple):
    """The predictions of the model of links. Entry [i, j] of a matrix is about i's variable, at all lags, and j."""

    log_odds: np.ndarray  # NaN where the model does not vote
    lag_shares: np.ndarray  # the probability that the link acts at i's lag, if it is there
    lags_per_link: np.ndarray = np.array(np.nan)  # how many it is expected to act at, once the votes are counted
    most: np.ndarray = np.array(1.0)  # an upper bound on the probability of the edge at i's lag


def _summed(values: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """Over the lags of each row's variable."""
    totals = np.zeros(values.shape)
    np.add.at(totals, origins, values)
    return totals[origins]


def at_any_lag(probability: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """The probability of an edge at any lag, if the lags were independent."""
    return -np.expm1(_summed(np.log1p(-np.minimum(probability, 1 - 1e-12)), origins))


def voted_edges(ballot: Ballot, constraints: Constraints) -> np.ndarray:
    """Under the design alone: nothing causes a context or the past."""
    assert constraints.given is not None
    design = Constraints.none(len(constraints.given)).without_causes_of(constraints.given)
    return conditioned(edge_matrix(ballot.states()), design)


def log_odds_of_vote(linked: np.ndarray) -> np.ndarray:
    return scipy.special.logit(np.clip(linked, 1 - _SUREST_VOTE, _SUREST_VOTE))


def _under_knowledge(links: np.ndarray, lag_shares: np.ndarray, origins: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Where knowledge forbids one direction within a step, move its probability to the opposite direction."""
    moved = np.nan_to_num(links * lag_shares) * (~allowed & allowed.T)
    return np.clip(links + _summed(moved.T - moved, origins), 1 - _SUREST, _SUREST)


def _as_states(edges: np.ndarray) -> np.ndarray:
    edges = np.maximum(edges, 1e-12)
    return pair_states(edges / np.maximum((edges + edges.T) / _SUREST, 1))


def terms_to(edges: np.ndarray, ballot: Ballot, is_judged: np.ndarray) -> np.ndarray:
    """Pairs x 2: what must be added to the ballot's log-odds to give the judged pairs these probabilities."""
    terms = np.column_stack(to_log_odds(_as_states(edges))) - np.column_stack([ballot.edge, ballot.direction])
    return terms * (is_judged | is_judged.T)[np.triu_indices(len(edges), 1)][:, None]


def _given_link(voted: np.ndarray, lag_shares: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """The probability of each lag, given the link. What the experts' votes leave over is shared by `lag_shares`.

    Resamples overlap, so they agree on one of several lags that fit alike. There `lag_shares` get half the weight.
    """
    chances = voted + np.maximum(1 - _summed(voted, origins), 0) * lag_shares
    is_past = (origins != np.arange(len(origins)))[:, None]
    count, fitting = (_summed(values * is_past, origins) for values in (chances, lag_shares))
    is_single = is_past & (count < _ONE_LAG) & (fitting > 1e-6)
    return np.where(is_single, (chances + np.minimum(count, 1) * lag_shares / (fitting + 1e-12)) / 2, chances)


def link_vote(
    ballot: Ballot,
    links: Links,
    origins: np.ndarray,
    constraints: Constraints,
    pool: Pool,
) -> tuple[Links, np.ndarray, np.ndarray]:
    """The links, the model's own shares (pairs x states), and what it adds to the log-odds (pairs x 2).

    These terms take the vote's probabilities p_k of a link's lags to P q_k, where

        logit P = pool.of_model * log_odds + pool.of_vote * logit(1 - Π(1 - p_k)) + pool.constant

    and q_k is the probability of lag k, given the link.
    """
    log_odds, lag_shares = links.log_odds, links.lag_shares
    voted = voted_edges(ballot, constraints)
    is_judged = ~np.isnan(log_odds)
    by_model = _under_knowledge(scipy.special.expit(log_odds), lag_shares, origins, constraints.allowed)
    pooled = pool.probability(scipy.special.logit(by_model), log_odds_of_vote(at_any_lag(voted, origins)))
    given_link = _given_link(voted, lag_shares, origins)
    after = np.minimum(np.where(is_judged, pooled * given_link, voted), links.most)
    terms = terms_to(after, ballot, is_judged | (links.most < 1))
    lags_per_link = np.where(is_judged, _summed(given_link, origins), np.nan).astype(np.float32)
    shares = _as_states(np.nan_to_num(by_model * lag_shares)).astype(np.float32)
    return links._replace(lags_per_link=lags_per_link), shares, terms


def hidden_if_apart_now(edge: np.ndarray, added: np.ndarray, if_apart: np.ndarray) -> np.ndarray:
    """For each pair. Probability that the model of links takes from an edge is attributed to a hidden cause.

    P(hidden cause) = P(edge before) - P(edge after) + P(no edge before) if_apart
    """
    none_before, none_after = scipy.special.expit(-edge), scipy.special.expit(-edge - added)
    return 1 - (1 - if_apart) * np.minimum(none_before / np.maximum(none_after, 1e-12), 1)


def over_all_lags(probability: np.ndarray, origins: np.ndarray, links: Links | None) -> np.ndarray:
    """The expected number of a link's lags, over that number given that the link is there."""
    independent = at_any_lag(probability, origins)
    if links is None:
        return independent
    likeliest = np.zeros(probability.shape)
    np.maximum.at(likeliest, origins, probability)
    found = np.clip(_summed(probability, origins) / links.lags_per_link, likeliest[origins], 1)
    return np.where(np.isnan(found), independent, found)


def likeliest_lags(probability: np.ndarray, origins: np.ndarray, links: Links, threshold: float) -> np.ndarray:
    """Marks one edge for each link that passes the threshold, though perhaps none of its lags does.

    As in a table, a pair that passes only in both directions together gets the likelier one. Its two directions exclude
    each other within a step, and are otherwise taken as independent.
    """
    linked = over_all_lags(probability, origins, links)
    later = np.maximum(linked - probability, 0)
    is_either = (linked + linked.T - later * later.T > threshold) & (linked > linked.T)
    is_probable = ((linked > threshold) | is_either) & ~np.isnan(links.log_odds)
    is_kept = np.zeros(probability.shape, bool)
    for origin, target in np.argwhere(is_probable & (origins == np.arange(len(origins)))[:, None]):
        lags = np.flatnonzero(origins == origin)
        is_kept[lags[probability[lags, target].round(9).argmax()], target] = True
    return is_kept
