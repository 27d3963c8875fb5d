"""Finding a structural break in a series."""

from typing import NamedTuple

import numpy as np

from ...stats.least_squares import least_squares
from ...stats.scaling import z_scores
from .timeline import Timeline

_ENDS = 0.1  # the share of rows at either end in which no break is sought
_FEWEST_ROWS = 60
_MOST_ROWS, _MOST_COLUMNS = 20_000, 50
_ALPHA = 0.005


class Break(NamedTuple):
    row: int  # the first one after it
    target: int
    source: int | None  # the column whose slope on the target changed; None if the target's mean changed


def _cumulative_sums(scores: np.ndarray, is_observed: np.ndarray) -> np.ndarray:
    """Series x rows: the χ² for a shift in each series' mean after each row.

    Only observed cells count, or else the end of a column's measurements would look like a break.
    """
    count = scores.shape[1]
    observed = is_observed.sum(axis=1, keepdims=True)
    mean = (scores * is_observed).sum(axis=1, keepdims=True) / np.maximum(observed, 1)
    centred = (scores - mean) * is_observed
    # The variance of block sums estimates the long-run variance, which allows for autocorrelation.
    width = max(1, round(count ** (1 / 3) / 2))
    blocks = centred[:, : count - count % width].reshape(len(scores), -1, width).sum(axis=2)
    variance = np.maximum(np.diff(blocks).var(axis=1) / (2 * width), centred.var(axis=1)) + 1e-12
    share = np.maximum(is_observed.cumsum(axis=1), 1) / (np.maximum(observed, 1) + 1)
    statistics = centred.cumsum(axis=1) ** 2 / (variance[:, None] * count * share * (1 - share))
    return statistics * ((share > _ENDS) & (share < 1 - _ENDS) & (observed >= _FEWEST_ROWS))


def _p_value(largest: float) -> float:
    """The tail of the largest χ² over dates (Miller and Siegmund 1982)."""
    root = np.sqrt(max(largest, 1.0))
    return float(np.exp(-largest / 2) / np.sqrt(2 * np.pi) * root * 2 * np.log((1 - _ENDS) / _ENDS))


def find_break(timeline: Timeline, values: np.ndarray, lags: list[list[int]]) -> Break | None:
    """The sup-LM test (Andrews 1993) for each intercept and slope of a vector autoregression on variables x rows."""
    scores = z_scores(values[:_MOST_COLUMNS], limit=4)
    size = len(scores)
    columns = [(place, lag) for place in range(size) for lag in lags[place]]
    places = {lag: timeline.earlier(lag) for _, lag in columns}
    rows = np.flatnonzero(np.all([earlier >= 0 for earlier in places.values()], axis=0)) if places else np.empty(0, int)
    rows = rows[np.argsort(timeline.steps[rows], kind="stable")][:: 1 + len(rows) // _MOST_ROWS]
    if len(rows) < max(_FEWEST_ROWS, 2 * len(columns)):
        return None
    past = np.vstack([np.ones(len(rows)), *(scores[place, places[lag][rows]] for place, lag in columns)])
    shocks = least_squares(past.T, scores[:, rows].T).residuals.T
    is_known = ~np.isnan(values[:size])
    is_past_known = np.vstack(
        [np.ones(len(rows), bool), *(is_known[place, places[lag][rows]] for place, lag in columns)]
    )
    sources = [None, *(place for place, _ in columns), *range(size)]
    first_lags = past[1:][np.unique([place for place, _ in columns], return_index=True)[1]]
    largest, found = 0.0, None
    for target, shock in enumerate(shocks):
        regressors = np.vstack([past, shocks[:target]])
        is_observed = np.vstack([is_past_known, is_known[:target, rows]]) & is_known[target, rows]
        statistics = _cumulative_sums(regressors * shock, is_observed)
        regressor, row = np.unravel_index(statistics.argmax(), statistics.shape)
        statistic = statistics[regressor, row]
        if statistic <= largest or _p_value(statistic) * size * len(sources) >= _ALPHA:
            continue
        # A slope that depends on a slowly moving variable changes over time too, but that is no break.
        rest = least_squares(np.vstack([past, regressors[regressor] * first_lags]).T, shock).residuals
        given_products = _cumulative_sums(regressors[[regressor]] * rest, is_observed[[regressor]]).max()
        if _p_value(given_products) * len(sources) < _ALPHA:
            largest = statistic
            found = Break(int(rows[row + 1]), target, sources[regressor])
    return found
