"""Regression columns for each variable: its value and smooth curves of it, or one-hot columns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_SPLINES = 16
_GRID = 512
_CHUNK_ROWS = 8192
# Knots are spaced this much by rank, for detail where the rows are, and otherwise by value, so that tails get some.
_BY_RANK = 0.6
# Weight of roughness against variance. It only has to tell smooth curves from rough ones, so its size hardly matters.
_ROUGHNESS = 1e-2
_LEAST_SHARE = 1e-4  # a curve with less variance than this, beside its roughness, bends only where there are no rows


@dataclass(frozen=True, eq=False)
class Features:
    """Centred columns, stored one per row. A variable's own columns come first, then its curves."""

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
    """Expand `values` (variables x rows, complete), with up to `curves` curves per quantity."""
    if not curves and not levels.any():
        one = np.ones(len(values), np.int64)
        return Features(_standardised(values), np.arange(len(values)), one, one)
    blocks = [_one_hot(row) if count else _quantity(row, curves) for row, count in zip(values, levels)]
    width = np.array([len(block) for block in blocks], np.int64)
    start = np.cumsum(width) - width
    columns = np.ascontiguousarray(np.concatenate(blocks, dtype=np.float32))
    own_width = np.where(levels > 0, width, 1)
    return Features(columns, start, own_width, width)


def _standardised(values: np.ndarray) -> np.ndarray:
    """In the type of `values`."""
    centred = values - values.mean(axis=-1, keepdims=True)
    centred /= np.maximum(np.sqrt(np.vecdot(centred, centred)[..., None] / values.shape[-1]), 1e-9)
    return centred


def _one_hot(codes: np.ndarray) -> np.ndarray:
    """Indicators of all levels but the commonest, in order of frequency."""
    counts = np.bincount(codes.astype(np.intp))
    present = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    indicators = codes == present[1:, None] if len(present) > 1 else codes[None]
    return _standardised(indicators.astype(np.float32))


def _quantity(values: np.ndarray, curves: int) -> np.ndarray:
    straight = _standardised(values.astype(np.float64))
    if not curves or not straight.any():
        return straight[None]
    return np.concatenate([straight[None], _curves(straight, curves)], dtype=np.float32)


def _curves(values: np.ndarray, count: int) -> np.ndarray:
    """Cubic splines that are uncorrelated with each other and with a line, smoothest first."""
    from scipy.interpolate import BSpline
    from scipy.linalg import eigh

    ordered = np.sort(values)

    def spread(points: int) -> np.ndarray:
        shares = np.linspace(0, 1, 4 * _GRID)
        anchors = np.unique(ordered[(shares * (len(ordered) - 1)).astype(np.intp)])
        ranks = np.searchsorted(ordered, anchors) / len(ordered)
        axis = _BY_RANK * ranks / ranks[-1] + (1 - _BY_RANK) * (anchors - anchors[0]) / (anchors[-1] - anchors[0])
        return np.interp(np.linspace(0, 1, points), axis, anchors)

    # Curves are fitted on a fine grid and interpolated, so their cost hardly grows with the rows.
    grid = spread(_GRID)
    knots = spread(_SPLINES - 2)
    place = np.interp(values, grid, np.arange(_GRID))
    lower = np.minimum(place.astype(np.intp), _GRID - 2)
    fraction = (place - lower).astype(np.float32)
    mass = (np.bincount(lower, 1 - fraction, _GRID) + np.bincount(lower + 1, fraction, _GRID)) / len(values)

    padded = np.r_[[knots[0]] * 3, knots, [knots[-1]] * 3]
    basis = BSpline(padded, np.eye(_SPLINES), 3)(grid)  # grid x splines
    # Roughness is the change of slope between neighbouring coefficients, so that a line has none.
    gaps = np.diff(np.convolve(padded[1:-1], np.ones(3) / 3, "valid"))
    bends = np.diff(np.diff(np.eye(_SPLINES), axis=0) / gaps[:, None], axis=0)
    bends *= np.sqrt(gaps[1:] * gaps[:-1])[:, None]
    moments = (basis.T * mass) @ basis
    # The Demmler-Reinsch basis (1975): solutions of M v = share (M + R) v, for moments M and roughness R, are
    # uncorrelated and ordered by smoothness. The first two, a constant and a line, are skipped.
    shares, vectors = eigh(moments, moments + _ROUGHNESS * bends.T @ bends + 1e-12 * np.eye(_SPLINES))
    shares, vectors = shares[::-1][2 : 2 + count], vectors[:, ::-1][:, 2 : 2 + count]
    usable = min(int((shares > _LEAST_SHARE).sum()), np.count_nonzero(np.diff(ordered)) - 1)
    unit_variance = vectors / np.sqrt(np.maximum(shares, _LEAST_SHARE))
    on_grid = (basis @ unit_variance[:, :usable]).T.astype(np.float32)  # curves x grid
    curves = on_grid.take(lower, axis=1) + np.diff(on_grid, axis=1).take(lower, axis=1) * fraction
    return curves - curves.mean(axis=1, keepdims=True)
