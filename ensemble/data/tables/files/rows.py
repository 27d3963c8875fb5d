"""Telling a row of data from a row of units, question texts or notes, by how it compares with the other rows."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..labels import is_missing_mark
from ..options import TableOptions

# Numbers, dates and amounts: digits come first, and at most two short words follow, as in 12 kg or 3-Jan-2020.
_NUMERIC = re.compile(r"[\W_]*\d[\W\d_]*(?:[^\W\d_]{1,3}(?:[\W\d_]+|$)){0,2}")
_NO_RESULT = re.compile(r"(?i)n\.?d\.?|bdl|<.*|err(or)?|trace")  # such words stand in for a number
_ANY_NUMBER = "0"
_UNLIKELY = 0.15
_SAMPLED_CELLS = 100_000


def is_numeric(cell: str) -> bool:
    return bool(_NUMERIC.fullmatch(cell))


def sample_size(columns: int) -> int:
    """How many rows to compare with."""
    return int(np.clip(_SAMPLED_CELLS // columns, 100, 2000))


class Likeness(NamedTuple):
    usual: int  # cells that are like others in their column
    unusual: int  # cells that are new, in a column where that is rare
    chance: float  # that a row of data has so many new cells


class Sample:
    """Some rows of the table. All numbers count as one value, as do all missing marks, and labels such as S1 and S2."""

    def __init__(self, rows: np.ndarray, options: TableOptions) -> None:
        self._options = options
        self._rows = len(rows)
        self._counts = [Counter(map(self._value, column)) for column in rows.T]

    def _value(self, cell: str) -> str:
        if is_missing_mark(cell, self._options):
            return ""
        return _ANY_NUMBER if is_numeric(cell) or _NO_RESULT.fullmatch(cell) else re.sub(r"\d+", "0", cell)

    def likeness(self, row: Sequence[str]) -> Likeness:
        """Of one of the sample's own rows to the rest."""
        usual = 0
        chances = []
        for value, counts in zip(map(self._value, row), self._counts):
            if value and counts[value] == 1:
                # The chance of a new value is the share of values that occur once (Good 1953).
                chances.append(list(counts.values()).count(1) / self._rows)
            elif value == _ANY_NUMBER or (value and len(counts.keys() - {""}) > 1):
                usual += 1  # but not the one value of a tick box, which its header repeats
        return Likeness(usual, sum(chance < _UNLIKELY for chance in chances), math.prod(chances))
