"""Spline bases for the nonlinear effect of one numeric variable."""

import numpy as np

_SPLINES = 16
_GRID = 512
# Knots are spaced this much by rank, for detail where the rows are, and otherwise by value, so that tails get some.
_BY_RANK = 0.6
# Weight of roughness against variance. It only has to tell smooth curves from rough ones, so its size hardly matters.
_ROUGHNESS = 1e-2
_LEAST_SHARE = 1e-4  # a curve with less variance than this, beside its roughness, varies only where there are no rows


def hinge(values: np.ndarray, knot: float) -> np.ndarray:
    """One term of a linear spline. Its knot alone defines it, so it can be stored, and applied to new rows."""
    return np.maximum(values - knot, 0)


def smooth_curves(values: np.ndarray, count: int) -> np.ndarray:
    """Terms x rows: up to `count` cubic spline terms of z-scores that are not constant, smoothest first.

    They are centred, have unit variance, and are uncorrelated with each other and with the linear term.
    """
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
    curvature = np.diff(np.diff(np.eye(_SPLINES), axis=0) / gaps[:, None], axis=0)
    curvature *= np.sqrt(gaps[1:] * gaps[:-1])[:, None]
    moments = (basis.T * mass) @ basis
    # The Demmler-Reinsch basis (1975): solutions of M v = share (M + R) v, for moments M and roughness R, are
    # uncorrelated and ordered by smoothness. The first two, a constant and a line, are skipped.
    shares, vectors = eigh(moments, moments + _ROUGHNESS * curvature.T @ curvature + 1e-12 * np.eye(_SPLINES))
    shares, vectors = shares[::-1][2 : 2 + count], vectors[:, ::-1][:, 2 : 2 + count]
    usable = min(int((shares > _LEAST_SHARE).sum()), np.count_nonzero(np.diff(ordered)) - 1)
    unit_variance = vectors / np.sqrt(np.maximum(shares, _LEAST_SHARE))
    on_grid = (basis @ unit_variance[:, :usable]).T.astype(np.float32)  # curves x grid
    curves = on_grid.take(lower, axis=1) + np.diff(on_grid, axis=1).take(lower, axis=1) * fraction
    return curves - curves.mean(axis=1, keepdims=True)
