"""Whether columns remember earlier rows, as those of a series do."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...stats.correlation import correlations
from ...stats.least_squares import least_squares, with_intercept
from ..tables.columns import Column

_ALPHA = 0.002
_LEAST_CORRELATION = 0.1
_FAR_LAGS = range(2, 7)
_MOST_COLUMNS = 60
_MOST_TIES = 0.5
_FEWEST_GROWING = 3
_MOST_SETTINGS = 25


def _ranks(columns: Mapping[str, Column]) -> pd.DataFrame:
    """Of the columns that have an order, as z-scores."""
    numbers = {name: values for name, column in columns.items() if (values := column.as_numbers) is not None}
    ranks = pd.DataFrame(dict(list(numbers.items())[:_MOST_COLUMNS])).rank()
    ranks = ranks.loc[:, ranks.std() > 0]
    return (ranks - ranks.mean()) / ranks.std()


def predictable(columns: Mapping[str, Column]) -> list[str]:
    """The columns that are correlated with any column of the row before. A trend counts."""
    ranks = _ranks(columns)
    if ranks.empty:
        return []
    scores, is_known = np.nan_to_num(ranks.to_numpy()), ranks.notna().to_numpy(float)
    pairs = np.maximum(is_known[:-1].T @ is_known[1:], 1)
    lagged = scores[:-1].T @ scores[1:] / pairs  # earlier x later
    # A Bonferroni correction, in which the own lags and the other lags each get half of the error rate.
    size = len(lagged)
    critical = -ndtri(_ALPHA / 4 / np.where(np.eye(size), size, size * size))
    is_evident = np.abs(lagged) > np.maximum(critical / np.sqrt(pairs), _LEAST_CORRELATION)
    return list(ranks.columns[is_evident.any(axis=0)])


def _one_way(ranks: pd.Series) -> float:
    """How far rises from row to row outnumber falls, or falls rises, as a share of both."""
    moves = np.sign(np.nan_to_num(np.diff(ranks.to_numpy())))
    return abs(moves.sum()) / max(np.abs(moves).sum(), 1)


def _trend(ranks: pd.Series) -> float:
    return abs(float(correlations(ranks.to_numpy()[None], np.arange(len(ranks), dtype=float)[None])[0, 0]))


def _is_a_sort_key(ranks: pd.Series) -> bool:
    """It only rises or only falls, or does so again and again with no trend."""
    return _one_way(ranks) >= 0.9 or (_one_way(ranks) >= 0.5 and _trend(ranks) < 0.5)


def _blocks(columns: Mapping[str, Column], rows: int) -> np.ndarray:
    """Numbers the runs of rows in which no label changes, among the labels that come in runs."""
    starts = np.zeros(rows - 1, bool)
    for column in columns.values():
        changes = np.abs(np.diff(column.values)) > 0
        if column.categories and changes.sum() < 4 * len(column.categories) and changes.mean() <= _MOST_TIES:
            starts |= changes
    return np.r_[0, np.cumsum(starts)]


def is_laid_out(columns: Mapping[str, Column]) -> bool:
    """Whether several labels follow a strict pattern down the rows, as the settings of an experiment do."""

    def has_a_pattern(codes: np.ndarray) -> bool:
        starts = np.flatnonzero(np.r_[True, codes[1:] != codes[:-1]])
        return len(starts) > 1 and not np.ptp(np.diff(np.r_[starts, len(codes)])[:-1]) and _repeats(codes[starts])

    return sum(has_a_pattern(pd.factorize(column.values)[0]) for column in columns.values()) >= 2


def _repeats(codes: np.ndarray) -> bool:
    """Whether a few codes, numbered as they first appear, come round in turn."""
    return bool(codes.max() < _MOST_SETTINGS and (codes == np.arange(len(codes)) % max(codes.max() + 1, 1)).all())


def memories(columns: Mapping[str, Column]) -> pd.Series:
    """For each column that can be tested, 1 - v(1) / v(2 to 6), where v(k) is the variance of its change over k rows.

    That is 0.75 for a random walk, and is given as 0 where chance explains it. Sorting a table only gives it a slow
    trend or blocks, which leave this variogram flat.
    """
    ranks = _ranks(columns)
    if ranks.empty:
        return pd.Series(dtype=float)
    keys = [name for name in ranks if _is_a_sort_key(ranks[name])]
    series = ranks[[name for name in ranks if name not in keys and (ranks[name].diff() == 0).mean() <= _MOST_TIES]]
    growing = [name for name in ranks if _one_way(ranks[name]) >= 0.6 and _trend(ranks[name]) > 0.9]
    growing = [name for name in growing if ranks[name].nunique() > len(ranks) / 2]
    if len(growing) >= _FEWEST_GROWING:  # no table is sorted by so many
        return pd.Series(dict.fromkeys(series, 0.0) | dict.fromkeys(growing, 1.0))
    if series.empty:
        return pd.Series(dtype=float)
    if keys:  # a smooth function of a key would pass for memory
        curves = with_intercept(*(np.nan_to_num(ranks[key]) ** power for key in keys[:3] for power in (1, 2, 3)))
        series = series.apply(lambda column: least_squares(curves, column.to_numpy()).residuals)
    by_block = series.groupby(_blocks(columns, len(series)))
    near, *farther = (by_block.diff(lag) ** 2 for lag in (1, *_FAR_LAGS))
    far = pd.concat(farther)
    memory = 1 - near.mean() / far.mean()
    return memory.where(memory > 3 / np.sqrt(far.count() / len(_FAR_LAGS) + 1), 0.0)
