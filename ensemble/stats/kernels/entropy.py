"""How far a residual is from Gaussian: the evidence that orients linear edges."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from .compiling import kernel

_REACH = 6.0  # of the squashed axis: 36 standard deviations


class Histogram(NamedTuple):
    """Bins on an axis that shrinks tails to their square root, so skewed noise still fits."""

    mass: np.ndarray
    log_width: np.ndarray
    gaussian_entropy: float


def new_histogram(rows: int) -> Histogram:
    log_width, gaussian_entropy = _grid(rows)
    return Histogram(np.empty(len(log_width)), log_width, gaussian_entropy)


@cache
def _grid(rows: int) -> tuple[np.ndarray, float]:
    from scipy.special import ndtri

    # Bins narrow with the cube root of the rows (Scott 1979), within limits that keep them filled and cheap.
    step = float(np.clip(1.6 * max(rows, 1) ** (-1 / 3), 0.07, 0.4))
    squashed = np.linspace(-_REACH, _REACH, 2 * round(_REACH / step) + 1)
    # The axis is s = z / (1 + z²)^¼. So s⁴(1 + z²) = z⁴, a quadratic in z², and ds/dz = (1 + z²/2) / (1 + z²)^(5/4).
    # A bin of width Δs is therefore Δs / (ds/dz) wide in z, where the density is wanted.
    squared = (squashed**4 + np.sqrt(squashed**8 + 4 * squashed**4)) / 2
    slope = (1 + squared / 2) / (1 + squared) ** 1.25
    log_width = np.log((squashed[1] - squashed[0]) / slope)
    quantiles = ndtri((np.arange(20_000) + 0.5) / 20_000).astype(np.float32)
    # Measuring a Gaussian with the same bins cancels their smoothing bias.
    return log_width, -negentropy(Histogram(np.empty(len(log_width)), log_width, 0.0), quantiles)


@kernel
def negentropy(histogram: Histogram, residual: np.ndarray) -> float:
    """The entropy of a Gaussian with the variance of `residual`, less its own, in nats. Overwrites `residual`."""
    mass = histogram.mass
    rows = len(residual)
    total = 0.0
    squares = 0.0
    for row in range(rows):
        total += residual[row]
        squares += residual[row] * residual[row]
    variance = squares / rows - (total / rows) ** 2
    if variance < 1e-9:
        return 0.0
    mean = np.float32(total / rows)
    scale = np.float32(1.0 / math.sqrt(variance))
    middle = np.float32((len(mass) - 1) / 2)
    one = np.float32(1.0)
    per_unit = np.float32(middle / _REACH)
    for row in range(rows):
        z = (residual[row] - mean) * scale
        residual[row] = middle + per_unit * z / np.sqrt(np.sqrt(one + z * z))
    for i in range(len(mass)):
        mass[i] = 0.0
    for row in range(rows):
        # Each row is shared between its two nearest bins.
        place = min(max(float(residual[row]), 0.0), len(mass) - 1.001)
        lower = int(place)
        mass[lower] += lower + 1 - place
        mass[lower + 1] += place - lower
    # H = Σ_i p_i ln(width_i / p_i), where p_i is the share of the rows in bin i.
    entropy = 0.0
    for i in range(len(mass)):
        if mass[i] > 0.0:
            # A lone outlier must not explain itself, so a bin is credited with its other rows only.
            others = max(mass[i] - 1 / 3, 0.2)
            entropy += mass[i] / rows * (histogram.log_width[i] - math.log(others / rows))
    return histogram.gaussian_entropy - entropy
