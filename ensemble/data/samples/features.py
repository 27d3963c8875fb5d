"""Regression columns for each variable: a linear term and spline terms, or one-hot columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...stats.curves import smooth_curves
from ...stats.scaling import z_scores

_CHUNK_ROWS = 8192


@dataclass(frozen=True, eq=False)
class Features:
    """Centred columns, stored one per row. A variable's own (linear or one-hot) columns precede its spline terms."""

    columns: np.ndarray
    start: np.ndarray
    own_width: np.ndarray
    width: np.ndarray

    @cached_property
    def gram(self) -> np.ndarray:
        """Covariance, summed in double precision whatever the columns' type."""
        rows = self.columns.shape[1]
        chunks = (self.columns[:, at : at + _CHUNK_ROWS].astype(np.float64) for at in range(0, rows, _CHUNK_ROWS))
        products = (chunk @ chunk.T for chunk in chunks)
        total = next(products)  # changed in place, since on a wide table each copy takes hundreds of megabytes
        for product in products:
            total += product
        total /= rows
        return total

    def span(self, variable: int, first: int = 0, last: int | None = None) -> range:
        """The places of a variable's columns `first` to `last`."""
        width = int(self.width[variable])
        start = int(self.start[variable])
        return range(start + min(first, width), start + (width if last is None else min(last, width)))


def build_features(values: np.ndarray, levels: np.ndarray, curves: int = 0) -> Features:
    """Expand `values` (variables x rows, none missing), with up to `curves` spline terms per numeric variable."""
    if not curves and not levels.any():
        one = np.ones(len(values), np.int64)
        return Features(z_scores(values), np.arange(len(values)), one, one)
    blocks = [_one_hot(row) if count else _numeric_terms(row, curves) for row, count in zip(values, levels)]
    width = np.array([len(block) for block in blocks], np.int64)
    start = np.cumsum(width) - width
    columns = np.ascontiguousarray(np.concatenate(blocks, dtype=np.float32))
    own_width = np.where(levels > 0, width, 1)
    return Features(columns, start, own_width, width)


def _one_hot(codes: np.ndarray) -> np.ndarray:
    """Indicators of all levels but the commonest, in order of frequency."""
    counts = np.bincount(codes.astype(np.intp))
    present = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    indicators = codes == present[1:, None] if len(present) > 1 else codes[None]
    return z_scores(indicators.astype(np.float32))


def _numeric_terms(values: np.ndarray, curves: int) -> np.ndarray:
    linear = z_scores(values.astype(np.float64))
    if not curves or not linear.any():
        return linear[None]
    return np.concatenate([linear[None], smooth_curves(linear, curves)], dtype=np.float32)
