"""Frequency weights, which say how many times each row occurred."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...errors import InputError
from ...notices import Notice, Severity, Topic
from ..tables.options import MAX_ROWS, TableOptions
from .cells import numbers_of, refuse_first

# Copies cost memory, so their number is bounded by the table's own size, and not by its weights.
MOST_COPIES = 200_000
_COPIES_PER_ROW = 10
_MANY_VALUES = 100


def _counts(cells: pd.Series, reading: TableOptions) -> np.ndarray:
    counts = numbers_of(cells, reading)
    is_count = (counts >= 0) & (counts < 2**53) & (np.rint(counts) == counts)
    refuse_first(~is_count, cells, "frequency weights must be whole numbers from 0 up; or use --survey-weights")
    return counts


def _survey_notices(frame: pd.DataFrame, name: str, counts: np.ndarray) -> Iterator[Notice]:
    """Warn of likely survey weights. A frequency table lists each pattern once, and has no continuous columns."""
    others = frame.drop(columns=name)
    if others.empty or np.median(counts) < 2:
        return
    is_measured = (others.nunique() > max(len(frame) / 2, _MANY_VALUES)).any()
    if is_measured or others.duplicated().mean() > 0.5:
        message = (
            f"{name!r} looks like survey weights: as frequencies, they turn {len(frame):,} rows into "
            f"{counts.sum():,.0f} observations, which gives false edges and intervals that are too narrow"
        )
        remedy = f"if each row is one respondent, use --survey-weights {name} in place of --weights"
        yield Notice(Topic.UNDECLARED_SURVEY, Severity.WARNING, message, (name,), remedy)


def with_copies(
    frame: pd.DataFrame, name: str, reading: TableOptions, *, may_scale: bool
) -> tuple[pd.DataFrame, list[Notice]]:
    """Repeat each row by its weight in the column `name`. With `may_scale`, a very large total is scaled down."""
    counts = _counts(frame[name], reading)
    notices = list(_survey_notices(frame, name, counts))
    total = counts.sum()
    most = min(MAX_ROWS, max(MOST_COPIES, _COPIES_PER_ROW * len(frame)))
    if not may_scale and total > MAX_ROWS:
        raise InputError(f"the weights add up to {total:,.0f} rows; the limit is {MAX_ROWS:,}")
    if total > most and may_scale:
        counts = np.diff(np.rint(np.cumsum(counts) * (most / total)), prepend=0)  # so rounding does not add up
        message = (
            f"the weights add up to {total:,.0f}, and are scaled down to {most:,} rows; "
            "the weakest edges may be missed, and intervals are wider than necessary"
        )
        notices.append(Notice(Topic.DESIGN, Severity.NOTE, message, (name,)))
    return frame.iloc[np.repeat(np.arange(len(frame)), counts.astype(np.int64))], notices
