"""Periods that are named and not dated, such as `wave 2`, `baseline` or `post`."""

import re
from itertools import pairwise

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import listed
from ..tables.orders import by_words

_NUMBER = r"(\d+(?:\.\d+)?)"
_START = r"base ?line|bl|screening|start|initial|pre\W?\w*|before"
_MOST_WAVES = 12  # so few numbered labels are visits that follow each other, however far apart they are
# Words that share a place are joined by a slash.
_SEQUENCES = (
    "baseline/pre/pretest/pre-test/before/start, during/mid/midline, post/posttest/post-test/after/end/endline, "
    "follow-up/followup/follow up",
    "first, second, third, fourth, fifth, sixth",
    "i, ii, iii, iv, v, vi, vii, viii, ix, x",
    "jan/january, feb/february, mar/march, apr/april, may, jun/june, jul/july, aug/august, sep/september, "
    "oct/october, nov/november, dec/december",
    "morning, noon/midday, afternoon, evening, night",
)


def _by_numbers(labels: pd.Series) -> np.ndarray | None:
    """Where the labels differ in one number alone. One of them may name the start instead."""
    is_start = labels.str.fullmatch(_START, case=False) & ~labels.str.contains(r"\d")
    numbered = labels[~is_start]
    stems = numbered.str.replace(_NUMBER, "#", regex=True).str.casefold().str.replace(r"s\b|\s", "", regex=True)
    if is_start.sum() > 1 or stems.nunique() != 1 or stems.iloc[0].count("#") != 1:
        return None
    numbers = labels.str.extract(_NUMBER)[0].astype(float)
    numbers = numbers.fillna(numbers.min() - 1)
    return (numbers.rank(method="dense") if len(labels) <= _MOST_WAVES else numbers).to_numpy()


def _by_words(labels: pd.Series) -> np.ndarray | None:
    places = pd.Series(by_words(list(labels), _SEQUENCES))
    return places.rank().to_numpy() if len(places) and places.is_unique else None


def _follow_each_other(codes: np.ndarray, units: np.ndarray) -> bool:
    """Whether every unit has its labels in the order in which they first appear in the table."""
    return not (pd.Series(codes).groupby(units).diff() < 0).any()


def _may_be_in_order(labels: pd.Series) -> bool:
    """Whether the order in which the labels first appear can be taken for their order in time."""
    if labels.str.contains(r"\d{4}").all():  # dates in a format that we do not know, perhaps with gaps
        return False
    if len(labels) > _MOST_WAVES:  # their numbers must mostly rise, as in a day and an hour without the month
        numbers = [tuple(map(int, re.findall(r"\d+", label))) for label in labels]
        return bool(np.mean([earlier < later for earlier, later in pairwise(numbers)]) > 0.9)
    # Sorting a file puts words in the order of the alphabet, which says nothing of time.
    return not (labels.is_monotonic_increasing and labels.str.contains(r"[^\W\d]{3}").all())


def period_numbers(cells: pd.Series, text: pd.Series, units: np.ndarray) -> np.ndarray:
    """Each row's period: by the order of a categorical, by what the labels say, or else by the order of the rows."""
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered:
        return cells.cat.remove_unused_categories().cat.codes.to_numpy(float)
    codes, distinct = pd.factorize(text)
    labels = pd.Series(distinct, dtype="str")
    for numbers in (_by_numbers(labels), _by_words(labels)):
        if numbers is not None:
            return numbers[codes]
    if not (_may_be_in_order(labels) and _follow_each_other(codes, units)):
        raise InputError(
            f"{cells.name!r} holds neither dates nor numbers, and the order of {listed(list(labels))} is unknown; "
            "number the periods, or say how the dates are written with --time-format, such as %d/%m/%Y"
        )
    return codes.astype(float)
