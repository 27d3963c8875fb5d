"""Processes in time, before any sampling or averaging. Each returns variables x steps, and causes x effects."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import lfilter

from ...stats.scaling import z_scores
from .mechanisms import NOISES
from .shapes import Rng, log_uniform

Process = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Dynamics:
    time_constant: float = 1.0  # of a typical variable, in steps
    time_constant_spread: float = 0.5  # the SD of its logarithm; if large, some variables are nearly non-stationary
    longest_delay: int = 3
    instant_share: float = 0.15  # of the links
    direct_share: float = 0.0  # of the links, which bypass the inertia of their effect
    noise: str = "gauss"  # one of NOISES, or tails, bursts or spells
    nonlinear_share: float = 0.0
    strength: float = 1.0
    is_rounded_off: bool = False  # whether shocks build up gradually too
    drivers: int = 0  # hidden, and shared by many variables
    breaking_share: float = 0.0  # of the links, which change in size or sign at `break_time`
    break_time: float = 0.5  # of the time


def smoothed(values: np.ndarray, time_constant: float) -> np.ndarray:
    """An exponential average over about `time_constant` steps."""
    kept = np.exp(-1 / max(time_constant, 1e-3))
    return lfilter([1 - kept], [1, -kept], values)


def delayed(values: np.ndarray, delay: int) -> np.ndarray:
    return np.r_[np.full(delay, values[0]), values[: len(values) - delay]]


def _shocks(noise: str, size: int, steps: int, rng: Rng) -> np.ndarray:
    if noise in NOISES:
        return NOISES[noise](rng, size * steps).reshape(size, steps)
    normal = rng.normal(size=(size, steps))
    if noise == "tails":
        return z_scores(rng.standard_t(rng.uniform(2.5, 6), (size, steps)))
    if noise == "bursts":
        return z_scores(rng.exponential(size=(size, steps)) * (rng.random((size, steps)) < 0.1) + 0.05 * normal)
    # Spells of low and high volatility, which the variables partly share.
    volatility = z_scores(smoothed(rng.normal(size=(size + 1, steps)), log_uniform(5, 100, rng)))
    return z_scores(normal * np.exp(rng.uniform(0.2, 0.6) * volatility[0] + 0.3 * volatility[1:]))


def _delay(dynamics: Dynamics, rng: Rng) -> int:
    if rng.random() < dynamics.instant_share:
        return 0
    return int(rng.integers(1, dynamics.longest_delay + 1))


def _nonlinear(values: np.ndarray, rng: Rng) -> np.ndarray:
    shapes = (np.tanh(1.5 * values), np.maximum(values, 0), np.minimum(values**2, 6), np.sin(1.3 * values))
    return z_scores(shapes[rng.choice(4, p=[0.5, 0.25, 0.15, 0.1])])


def cascade(dag: np.ndarray, steps: int, dynamics: Dynamics, rng: Rng) -> Process:
    """Each variable smooths its own shocks, its delayed causes and any hidden drivers. `dag` is upper triangular."""
    size = len(dag)
    shocks = _shocks(dynamics.noise, size + dynamics.drivers, steps, rng)
    drivers = [z_scores(smoothed(shock, dynamics.time_constant * log_uniform(0.2, 5, rng))) for shock in shocks[size:]]
    reach = log_uniform(0.3, 2, rng)
    is_passed_on = rng.random() < 0.7  # or else a driver only adds to the observations, as a market does to returns
    are_drivers_late = rng.random() < 0.3
    positive_share = rng.choice([0.5, 0.8, 1.0])
    is_after_break = np.arange(steps) > dynamics.break_time * steps
    values = np.zeros((size, steps))
    shared = np.zeros((size, steps))
    for node in range(size):
        time_constant = dynamics.time_constant * np.exp(dynamics.time_constant_spread * rng.normal())
        rise = time_constant * rng.uniform(0.1, 0.6) * dynamics.is_rounded_off

        def response(signal: np.ndarray, time_constant: float = time_constant, rise: float = rise) -> np.ndarray:
            sign = 1 if rng.random() < positive_share else -1
            return sign * z_scores(smoothed(smoothed(signal, time_constant), rise))

        total = z_scores(smoothed(smoothed(shocks[node], time_constant), rise))
        for cause in np.flatnonzero(dag[:, node]):
            signal = _nonlinear(values[cause], rng) if rng.random() < dynamics.nonlinear_share else values[cause]
            signal = delayed(signal, _delay(dynamics, rng))
            if rng.random() < dynamics.breaking_share:
                signal = signal * np.where(is_after_break, *rng.permutation([1, rng.choice([-1, -0.5, 0])]))
            is_direct = dynamics.direct_share and rng.random() < dynamics.direct_share
            total += (
                dynamics.strength * rng.uniform(0.35, 1.1) * (response(signal, 0, 0) if is_direct else response(signal))
            )
        for driver in drivers:
            signal = delayed(driver, _delay(dynamics, rng) * are_drivers_late)
            shared[node] += reach * rng.uniform(0.3, 1.2) * (rng.random() < 0.85) * response(signal)
        values[node] = z_scores(total + shared[node] * is_passed_on)
    return values + shared * (not is_passed_on), dag > 0


def with_feedback(links: np.ndarray, steps: int, dynamics: Dynamics, rng: Rng) -> Process:
    """Each variable relaxes towards a saturating sum of its delayed causes, among which there may be cycles."""
    size = len(links)
    causes, effects = np.nonzero(links)
    weights = links * dynamics.strength * rng.uniform(0.4, 1.3, links.shape) * rng.choice([-1, 1], links.shape)
    weights /= max(1.0, np.abs(np.linalg.eigvals(weights)).max())
    delays = rng.integers(1, dynamics.longest_delay + 1, len(causes))
    kept = np.exp(-1 / (dynamics.time_constant * np.exp(dynamics.time_constant_spread * rng.normal(size=size))))
    shocks = _shocks(dynamics.noise, size + 1, steps, rng)
    shocks = shocks[1:] + bool(dynamics.drivers) * rng.uniform(0.2, 1, (size, 1)) * shocks[0]
    values = shocks.T * np.sqrt(1 - kept**2)
    gains = weights[causes, effects] * (1 - kept[effects])
    ceiling = 1.5 if dynamics.nonlinear_share else 5.0
    for step in range(dynamics.longest_delay, steps):
        pulls = gains * ceiling * np.tanh(values[step - delays, causes] / ceiling)
        values[step] += kept * values[step - 1] + np.bincount(effects, pulls, size)
    return values.T, links > 0
