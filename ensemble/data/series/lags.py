"""Lag selection: every column gets the short lags, and single long lags are added where they predict."""

from collections.abc import Sequence

import numpy as np
import scipy

from ...stats.scaling import z_scores
from ..tables.options import MIN_ROWS
from .timeline import Timeline

LONGEST_SCREENED = 400
_SCREENED_CELLS = 1.2e7
_FEWEST_SCREENED_ROWS = 2000
_ROUNDS = 8  # the most single lags that one column can gain
_MOST_COLUMNS = 200
_ALPHA_AT_2, _ALPHA = 0.2, 0.02  # a needless second lag costs time and little else
_ALIKE = 4.0  # nats by which a neighbouring lag may fit worse, and still be kept
_NEIGHBOURS = 3
_SHORT = 3
_LENGTH_PENALTY = 8  # a long lag removes that many rows from the start of the table
_BLOCKS, _TRIMMED = 100, 0.05
_LENIENCE = 0.8  # of the critical value, as a robust test has less power
_IN_A_HALF = 2.0  # standard errors
_LONGEST_IN_A_REGIME = 12
_KEPT_ROWS = 0.6  # of those that have lag 1, in every column

Lag = tuple[int, int]  # a column's place, and the steps back


def _critical(lags: np.ndarray, tests: int) -> np.ndarray:
    """The critical χ² of each lag. A longer lag gets a smaller share of the error rate."""
    alpha = np.where(lags == 2, _ALPHA_AT_2, _ALPHA / lags)
    return scipy.stats.chi2.isf(alpha / tests, 1)


def _is_robust(lagged: np.ndarray, target: np.ndarray, critical: float, lag: int) -> bool:
    """Test a lag with White's (1980) variance, since two bursts would otherwise mimic a link at the lag between them.

    A long lag must also be significant after winsorising, with errors clustered by block, and in both halves.
    """
    width = 1
    if lag > _SHORT:
        lagged, target = (
            np.clip(values, *np.quantile(values, [_TRIMMED, 1 - _TRIMMED])) for values in (lagged, target)
        )
        lagged, target = lagged - lagged.mean(), target - target.mean()
        halves = np.array_split(lagged * target * np.sign(lagged @ target), 2)
        if any(half.sum() < _IN_A_HALF * np.linalg.norm(half) for half in halves):
            return False
        width += len(target) // _BLOCKS
    residual = target - (lagged @ target) / (lagged @ lagged + 1e-12) * lagged
    scores = np.add.reduceat(lagged * residual, np.arange(0, len(target), width))
    return bool((lagged @ target) ** 2 > _LENIENCE * critical * (scores @ scores))


def _screened(timeline: Timeline, values: np.ndarray, rows: np.ndarray, longest: int, tests: int) -> dict[Lag, float]:
    """Forward selection for each column in turn, given lag 1 of all columns. Returns each selected lag's χ²."""
    size = len(values)
    places = timeline.earlier(np.arange(1, longest + 1)[:, None], rows)
    places = np.where(places < 0, places[0], places)  # a missing lag repeats lag 1, and so adds nothing
    candidates = values[:, places[1:]].reshape(-1, len(rows))  # (columns x lags) x rows
    lags = np.tile(np.arange(2, longest + 1), size)
    critical = _critical(lags, tests) * (1 + _LENGTH_PENALTY * lags / timeline.longest)
    base = scipy.linalg.orth(np.vstack([np.ones(len(rows)), values[:, places[0]]]).T, rcond=1e-6).T
    candidates -= candidates @ base.T @ base
    targets = values[:, rows] - values[:, rows] @ base.T @ base
    whole_squares = np.einsum("ij,ij->i", candidates, candidates) + 1e-9
    found: dict[Lag, float] = {}
    for target in targets:
        squares = whole_squares.copy()
        entered = np.empty((0, len(rows)))
        for _ in range(_ROUNDS):
            freedom = len(rows) - len(base) - len(entered)
            # χ² = -n log(1 - r²), for the partial correlation r.
            explained = (
                (candidates @ target) ** 2 / np.maximum(squares, 1e-6 * whole_squares) / (target @ target + 1e-12)
            )
            gains = -freedom * np.log1p(-np.minimum(explained, 1 - 1e-9))
            best = int(np.argmax(gains - critical))
            new = candidates[best] - entered @ candidates[best] @ entered
            new /= np.linalg.norm(new) + 1e-12
            if gains[best] < critical[best] or not _is_robust(new, target, critical[best], lags[best]):
                break
            column, lag = best // (longest - 1), int(lags[best])
            for near in range(max(2, lag - _NEIGHBOURS), min(longest, lag + _NEIGHBOURS) + 1):
                gain = gains[best + near - lag]
                if gain > max(gains[best] - 2 * _ALIKE, critical[best] / 2):
                    found[column, near] = max(found.get((column, near), 0), gain)
            squares -= (candidates @ new) ** 2
            entered = np.vstack([entered, new])
            target = target - (new @ target) * new
    return found


def _affordable(timeline: Timeline, values: np.ndarray, ranked: list[Lag]) -> list[Lag]:
    """A row is used only if it has every lag, so a lag may cost more rows than it is worth.

    Rows are counted for each column, since one that was only measured early could lose them all.
    """
    is_observed = ~np.isnan(values)
    is_whole = timeline.earlier(1) >= 0
    fewest = _KEPT_ROWS * (is_observed & is_whole).sum(axis=1)
    kept = []
    for column, lag in ranked:
        remaining = is_whole & (timeline.earlier(lag) >= 0)
        if ((is_observed & remaining).sum(axis=1) >= fewest).all():
            is_whole = remaining
            kept.append((column, lag))
    return kept


def choose_lags(timeline: Timeline, values: np.ndarray, regimes: Sequence[np.ndarray]) -> tuple[list[list[int]], int]:
    """The lags of each variable in `values` (variables x rows), and the longest lag that was tried.

    The rows of each of the `regimes` are also screened alone, since a link may change its sign between regimes.
    """
    size = len(values)
    has_past = timeline.earlier(1) >= 0
    count = int(has_past.sum())
    affordable = int(_SCREENED_CELLS / size / min(max(count, 1), _FEWEST_SCREENED_ROWS))
    longest = min(LONGEST_SCREENED, timeline.longest // 4, affordable)
    room = min(_MOST_COLUMNS - 2 * size, count // 4 - size)  # for columns beyond lag 1
    if longest < 2 or room < 1 or count < size + 2 * MIN_ROWS:
        return [[1] for _ in values], 1
    scores = z_scores(values, limit=6)
    most_rows = int(_SCREENED_CELLS / size / longest)
    found = _screened(timeline, scores, np.flatnonzero(has_past)[-most_rows:], longest, size**2)
    for regime in regimes:
        rows = np.flatnonzero(has_past & regime)[-most_rows:]
        if len(rows) >= 5 * max(size, MIN_ROWS):
            found = _screened(timeline, scores, rows, min(longest, _LONGEST_IN_A_REGIME), 100 * size**2) | found
    kept = _affordable(timeline, values, sorted(found, key=lambda lag: -found[lag]))[:room]
    # A short lag that some column needs is given to all, if there is room: weak links are often at the same lag.
    short = 1
    while any(lag == short + 1 for _, lag in kept) and short < _SHORT and short * size + len(kept) <= room:
        short += 1
    singles = [{lag for column, lag in kept if column == place} for place in range(size)]
    return [sorted({*range(1, short + 1), *lags}) for lags in singles], longest
