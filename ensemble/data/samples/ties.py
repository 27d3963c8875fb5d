"""Tied values, treated as a coarse record of a latent Gaussian variable."""

import numpy as np
import scipy

from ...stats.scaling import normal_scores

_EDGE = 1e-7


def bounds(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each value, the normal scores between which its share of the rows lies."""
    _, place, counts = np.unique(values, return_inverse=True, return_counts=True)
    cuts = scipy.special.ndtri(np.r_[0, np.cumsum(counts)] / len(values))
    return cuts[place], cuts[place + 1]


def draw_between(
    low: np.ndarray, high: np.ndarray, mean: np.ndarray | float, spread: float, rng: np.random.Generator
) -> np.ndarray:
    """Draw from a truncated Gaussian, by inverting its distribution function."""
    below, above = scipy.special.ndtr((low - mean) / spread), scipy.special.ndtr((high - mean) / spread)
    share = np.clip(below + rng.random(len(low)) * (above - below), _EDGE, 1 - _EDGE)
    return np.clip(mean + spread * scipy.special.ndtri(share), low, high)


def dither(values: np.ndarray, levels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Jitter for each numeric variable's z-scores that breaks its ties. It is 0 where ties are rare.

    A density estimate rewards the spikes at tied values. Regressing on a parent smooths them, which would look worse.
    """
    noise = np.zeros(values.shape, np.float32)
    for place in np.flatnonzero(levels == 0):
        ordered = np.sort(values[place])
        run = max(6, len(ordered) // 50)
        if (ordered[run:] == ordered[:-run]).any():
            noise[place] = draw_between(*bounds(values[place]), 0.0, 1.0, rng) - normal_scores(values[place])
    return noise
