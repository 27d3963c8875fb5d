"""What measuring, storing and collecting do to a table. None of it changes the true graph."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from .shapes import Rng, log_uniform

# Each takes z-scores, and a severity from 0 to 1 that the whole table shares.
Recorder = Callable[[np.ndarray, float, Rng], np.ndarray]


def _skewed(z: np.ndarray, severity: float, rng: Rng) -> np.ndarray:
    rate = (0.4 + severity) * rng.uniform(0.7, 1.2)
    form = rng.choice(["exponential", "power", "ceiling"], p=[0.7, 0.15, 0.15])
    if form == "power":
        return np.logaddexp(0, z + 1) ** (1 + 1.5 * rate)
    return expit(2 * rate * (z + rng.normal())) if form == "ceiling" else np.exp(rate * np.clip(z, -8, 8))


def _rated(z: np.ndarray, severity: float, rng: Rng) -> np.ndarray:
    points = int(np.clip(round(11 - 8 * severity + rng.choice([-2, 0, 0, 0, 2])), 2, 11))
    cuts = np.linspace(-2, 2, points + 1)[1:-1] * rng.uniform(0.8, 1.3) + rng.normal(scale=0.4)
    return 1.0 + np.searchsorted(np.sort(cuts + rng.normal(scale=0.08, size=len(cuts))), z)


def _counted(z: np.ndarray, severity: float, rng: Rng) -> np.ndarray:
    typical = np.exp(3.2 - 2.8 * severity + rng.normal(scale=0.5))
    return rng.poisson(typical * np.exp(rng.uniform(0.5, 1.0) * np.clip(z, -4, 4))).astype(float)


def _zero_inflated(z: np.ndarray, severity: float, rng: Rng) -> np.ndarray:
    """An amount, which is zero for those who do not take part. Low values take part less."""
    taking_part = z + rng.choice([0.0, 0.3, 1.0]) * rng.normal(size=len(z))
    zeros = np.clip(0.15 + 0.6 * severity + rng.normal(scale=0.1), 0.1, 0.9)
    return np.exp(rng.uniform(0.3, 0.9) * np.clip(z, -6, 6)) * (taking_part > np.quantile(taking_part, zeros))


def _floored(z: np.ndarray, severity: float, rng: Rng) -> np.ndarray:
    share = (0.1 + 0.4 * severity) * rng.uniform(0.5, 1.2)
    side = rng.choice(["floor", "cap", "both"])
    low, high = {"floor": (share, 1), "cap": (0, 1 - share), "both": (share / 2, 1 - share / 2)}[side]
    return np.clip(z, *np.quantile(z, [low, high]))


def _rounded(z: np.ndarray, severity: float, rng: Rng) -> np.ndarray:
    step = (0.1 + 0.7 * severity) * rng.uniform(0.5, 1.3)
    return np.round(z / step + rng.random())


# A column is recorded in at most one of these ways.
SCALES: dict[str, Recorder] = {
    "skew": _skewed,
    "ratings": _rated,
    "counts": _counted,
    "zeros": _zero_inflated,
    "floors": _floored,
    "rounding": _rounded,
}


def with_error(values: np.ndarray, is_category: bool, severity: float, rng: Rng) -> np.ndarray:
    """Measurement noise, or for a category some answers that belong to another row."""
    size = (0.15 + 0.55 * severity) * rng.uniform(0.5, 1.2)
    if is_category:
        return np.where(rng.random(len(values)) < size / 3, rng.permutation(values), values)
    return values + size * rng.normal(size=len(values))


def with_outliers(values: np.ndarray, rows: np.ndarray, rng: Rng) -> np.ndarray:
    """The marked rows are off by several standard deviations, or by orders of magnitude."""
    size = log_uniform(4, rng.choice([12, 12, 1000]), rng)
    errors = rng.normal(size=len(values)) if rng.random() < 0.6 else rng.exponential(size=len(values))
    return values + rows * errors * size * values.std()


def missing_rows(driver: np.ndarray, share: float, rng: Rng) -> np.ndarray:
    """Marks about this share of the rows, more often where `driver` is high."""
    propensity = driver + rng.logistic(size=len(driver))
    return propensity > np.quantile(propensity, 1 - share)


def repeated(rows: int, severity: float, rng: Rng) -> np.ndarray:
    """Row indices with duplicates, as when a table is pasted several times or a join multiplies rows."""
    distinct = min(rows, max(30, round(rows / (1.3 + 5 * severity))))
    if rng.random() < 0.4:
        return np.arange(rows) % distinct
    concentration = rng.choice([0.3, 3])
    chances = rng.dirichlet(np.full(distinct, concentration))
    copies = rng.choice(distinct, rows - distinct, p=chances)
    return np.sort(np.r_[np.arange(distinct), copies])
