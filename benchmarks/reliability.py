"""Whether probabilities mean what they say."""

import numpy as np

_LOWEST = 0.1  # below this lie nearly all pairs, and counting them would flatter any method


def reliability(probability: np.ndarray, is_true: np.ndarray) -> list[tuple[float, float, int]]:
    """For each tenth from 0.1 up that holds an edge: mean probability, share that is true, and count."""
    tenth = np.minimum((probability * 10).astype(int), 9)
    groups = [(tenth == k) & (probability >= _LOWEST) for k in range(10)]
    return [(float(probability[g].mean()), float(is_true[g].mean()), int(g.sum())) for g in groups if g.any()]


def calibration_error(probability: np.ndarray, is_true: np.ndarray) -> float:
    stated, observed, counts = np.array(reliability(probability, is_true)).T
    return float(np.abs(stated - observed) @ counts / counts.sum())
