"""Sampling weights. They make the rows represent a population, and do not increase the sample size."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...notices import Notice, Severity, Topic
from ..tables.options import MIN_ROWS, TableOptions
from ..tables.table import Source, Table
from .cells import numbers_of, refuse_first

_TRIMMED = 0.02  # the share of the total weight that is trimmed, so that a few large weights cannot dominate


def survey_weights(cells: pd.Series, reading: TableOptions) -> np.ndarray:
    weights = numbers_of(cells, reading)
    refuse_first(~(np.isfinite(weights) & (weights >= 0)), cells, "a survey weight must be a number from 0 up")
    if not weights.any():
        raise InputError(f"every weight in {cells.name!r} is 0")
    return weights / weights.max()


def _cap(weights: np.ndarray) -> float:
    """The lowest cap on the weights that trims no more than the share `_TRIMMED` of their total."""
    falling = np.sort(weights)[::-1]
    excess = np.cumsum(falling) - falling * np.arange(1, len(falling) + 1)
    return float(falling[excess <= _TRIMMED * falling.sum()][-1])


def in_proportion(table: Table) -> Table:
    """Keep each row with a probability proportional to its weight, which gives a self-weighting sample."""
    weights = table.structure.weights
    assert weights is not None
    is_kept = np.random.default_rng(0).random(table.rows) * _cap(weights) < weights
    if (count := int(is_kept.sum())) < MIN_ROWS:
        raise InputError(f"sampling by these unequal survey weights leaves {count} rows, and {MIN_ROWS} are needed")
    message = f"the graph uses {count:,} of {table.rows:,} rows, sampled by their weights; effects use all rows"
    sample = table.with_rows(is_kept)
    sample = replace(sample, structure=replace(sample.structure, weights=None), source=Source(table))
    return sample.with_notices(Notice(Topic.DESIGN, Severity.NOTE, message))
