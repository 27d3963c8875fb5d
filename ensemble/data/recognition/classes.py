"""Categorical columns that other columns decide: classes of a number, groups of categories, products of flags."""

import math
from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher
from itertools import combinations, compress, product

import numpy as np
import pandas as pd

from ..tables.columns import POOLED, Column
from .glance import Glance
from .names import words

_SCREENED_ROWS = 150
_MOST_CLASSES = 15
# In nats, beyond the logarithm of the number of pairs that are tried.
_SURPRISE, _SURPRISE_OF_A_RULE, _SURPRISE_OF_A_CUT = 9.0, 20.0, 70.0
_SHARED_LETTERS = 3
_GAP, _WIDE_GAP = 10.0, 30.0  # times the median of those around it; the second where more speaks for a cut
_NEIGHBOURS = 10
_FEWEST_IN_A_CELL = 3


def _information(codes: np.ndarray, given: np.ndarray | None = None) -> float:
    """-Σ log p(code). With `given`, each of its values may first explain one row."""
    codes = codes.astype(int)
    surprises = -np.log(np.bincount(codes)[codes] / len(codes))
    return float(surprises.sum() if given is None else surprises[pd.Series(given).duplicated()].sum())


def _independent_rows(glance: Glance, target: np.ndarray, source: np.ndarray) -> np.ndarray:
    """The rows that have both. Two traits of a unit or of a period count once for each."""
    rows = np.flatnonzero(~np.isnan(target + source))
    for name in glance.found("unit", "time"):
        labels = pd.factorize(glance.sample[name].iloc[rows])[0]
        first = np.unique(labels, return_index=True)[1]
        if labels.min(initial=0) >= 0 and (source[rows] == source[rows][first][labels]).all():
            return rows[first]
    return rows


def _is_beyond_chance(glance: Glance, nats: float, *, is_supported: bool, unsupported: float) -> bool:
    """A strong effect can look exact in a few rows. So more is asked where nothing else speaks for a rule."""
    return nats > (_SURPRISE if is_supported else unsupported) + 2 * math.log(len(glance.columns))


def _are_namesakes(a: str, b: str) -> bool:
    first, second = ("".join(word for word in words(name) if word.isalpha()) for name in (a, b))
    return SequenceMatcher(None, first, second).find_longest_match().size >= _SHARED_LETTERS


def _holds_a_round_number(low: float, high: float) -> bool:
    """One with so few digits that it would lie between the two only once in ten times."""
    step = 10.0 ** math.ceil(math.log10(10 * (high - low)))
    return any(math.floor(high / size) * size >= low for size in (step, step / 2))


def _are_apart(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each of `values` (variables x rows), whether the classes' ranges do not overlap."""
    classes = [values[:, codes == code] for code in np.unique(codes[~np.isnan(codes)])]
    lows = np.array([np.fmin.reduce(part, axis=1) for part in classes])
    highs = np.array([np.fmax.reduce(part, axis=1) for part in classes])
    return ~np.ravel((np.sort(highs, axis=0)[:-1] >= np.sort(lows, axis=0)[1:]).any(axis=0))


def _gap(glance: Glance, codes: np.ndarray, values: np.ndarray, *, is_named: bool) -> float:
    """Between classes that do not overlap, in usual gaps between values. Infinite if they are no cut."""
    rows = _independent_rows(glance, codes, values)
    distinct, first = np.unique(values[rows], return_index=True)
    classes = codes[rows][first]
    is_border = np.diff(classes) != 0
    if is_border.all() or not is_border.any():
        return math.inf
    is_round = all(map(_holds_a_round_number, distinct[:-1][is_border], distinct[1:][is_border]))
    needed = _SURPRISE_OF_A_RULE if is_round or 2 * len(distinct) < len(rows) else _SURPRISE_OF_A_CUT
    if not _is_beyond_chance(glance, _information(codes[rows]), is_supported=is_named, unsupported=needed):
        return math.inf
    gaps = np.diff(distinct)
    reach = max(_NEIGHBOURS, np.unique(classes, return_counts=True)[1].min() // 2)
    around = [gaps[max(border - reach, 0) : border + reach + 1] for border in np.flatnonzero(is_border)]
    gap = float(np.median(gaps[is_border] / [np.median(near) for near in around]))
    return gap if gap <= (_WIDE_GAP if is_named or is_round else _GAP) else math.inf


def cuts(glance: Glance, targets: Mapping[str, Column], numeric: Mapping[str, np.ndarray]) -> Iterator[tuple[str, str]]:
    """Each target whose categories are ranges of a numeric column, with that column.

    Classes that are cut from a number touch. Those that cause it, as species cause sizes, leave a gap.
    """
    names = list(numeric)
    values = np.array(list(numeric.values()), ndmin=2)
    some = slice(None, None, 1 + values.shape[1] // _SCREENED_ROWS)
    for target, column in targets.items():
        if not names or not 2 <= len(column.categories) <= _MOST_CLASSES or np.isnan(column.values[some]).all():
            continue
        likely = np.flatnonzero(_are_apart(column.values[some], values[:, some]))
        apart = [place for place in likely[_are_apart(column.values, values[likely])] if names[place] != target]
        gaps = {
            names[place]: _gap(glance, column.values, values[place], is_named=_are_namesakes(target, names[place]))
            for place in apart
        }
        measured = glance.variables() if gaps else {}
        if touching := [name for name in gaps if gaps[name] < math.inf]:
            yield target, min(touching, key=lambda name: (name not in measured, gaps[name]))


def _follow(codes: np.ndarray, source: np.ndarray) -> np.ndarray:
    """For each of `codes` (variables x rows), whether it is the same wherever `source` is."""
    order = np.argsort(source, kind="stable")
    is_same = np.diff(source[order]) == 0
    return ~(np.abs(codes[:, order[1:][is_same]] - codes[:, order[:-1][is_same]]) > 0).any(axis=1)


def groupings(glance: Glance, columns: Mapping[str, Column]) -> Iterator[tuple[str, str]]:
    """Each categorical column that another one decides, with that other. A recoding is given both ways."""
    names = [name for name, column in columns.items() if column.categories and POOLED not in column.categories]
    codes = np.array([columns[name].values for name in names], np.float32, ndmin=2)
    some = codes[:, :: 1 + codes.shape[1] // _SCREENED_ROWS]
    for place, source in enumerate(names):
        likely = np.flatnonzero(_follow(some, some[place]))
        for other in likely[likely != place]:
            is_known = ~np.isnan(codes[other])
            if not _follow(codes[other, is_known][None], codes[place, is_known])[0]:
                continue
            rows = _independent_rows(glance, codes[other], codes[place])
            is_same = np.array_equal(*(pd.factorize(codes[end])[0] for end in (other, place)))
            covers = np.isnan(codes[place, is_known]).mean() < 0.1
            nats, is_named = _information(codes[other, rows], codes[place, rows]), _are_namesakes(names[other], source)
            is_evident = _is_beyond_chance(glance, nats, is_supported=is_named, unsupported=_SURPRISE_OF_A_RULE)
            if is_same or (covers and is_evident):
                yield names[other], source


def interactions(columns: Mapping[str, Column]) -> Iterator[tuple[str, str, str]]:
    """Each numeric column that is a flag times another numeric column, with those."""
    numeric = {name: values for name, column in columns.items() if (values := column.as_numbers) is not None}
    flags = [name for name in numeric if sorted(columns[name].numbers) == [0, 1]]
    others = [name for name in numeric if name not in flags]
    values = np.array([numeric[name] for name in others])
    for name in others if flags else ():
        rows = np.flatnonzero(np.abs(numeric[name]) > 0)
        if not _FEWEST_IN_A_CELL < len(rows) < np.count_nonzero(~np.isnan(numeric[name])):
            continue
        first = rows[:_SCREENED_ROWS]
        is_same = np.ravel(np.isclose(values[:, first], numeric[name][first], 1e-5, 0).all(axis=1))
        for other, flag in product(compress(others, is_same), flags):
            errors = np.abs(numeric[flag] * numeric[other] - numeric[name])
            if other != name and not (errors > 1e-5 * np.abs(numeric[other])).any():
                yield name, flag, other


def products_of_flags(columns: Mapping[str, Column]) -> Iterator[tuple[str, str, str]]:
    """Each two-valued column that marks one of the four cells of two others, with those."""
    names = [name for name, column in columns.items() if len(column.categories) == 2]
    codes = np.array([columns[name].values for name in names], np.float32, ndmin=2)
    for place, name in enumerate(names):
        for level in (0, 1):
            rows = np.flatnonzero(codes[place] == level)
            if len(rows) < _FEWEST_IN_A_CELL:
                continue
            likely = np.flatnonzero(np.ptp(codes[:, rows[:_SCREENED_ROWS]], axis=1) == 0)
            for a, b in combinations(likely[likely != place][:_MOST_CLASSES], 2):
                cells = 2 * (codes[a] == codes[a, rows[0]]) + (codes[b] == codes[b, rows[0]])
                is_crossed = np.bincount(cells, minlength=4).min() >= _FEWEST_IN_A_CELL
                if is_crossed and np.array_equal(np.flatnonzero(cells == 3), rows):
                    yield name, names[a], names[b]
