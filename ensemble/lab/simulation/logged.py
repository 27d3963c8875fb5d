"""Series as they are logged: smooth, finely sampled, coarsely rounded, with long delays and shared drivers."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...stats.scaling import z_scores
from ...text import split_lag
from .dynamics import Dynamics, Process, cascade, delayed, smoothed, with_feedback
from .flows import flow_network
from .options import Simulation
from .series import simulate_series
from .shapes import Rng, log_uniform, random_dag

_NOISES = {"gauss": 0.45, "gumbel": 0.1, "uniform": 0.05, "tails": 0.15, "bursts": 0.1, "spells": 0.15}


@dataclass(frozen=True, eq=False)
class Logged:
    frame: pd.DataFrame
    links: frozenset[tuple[str, str]]  # at any lag, between different variables
    design: dict[str, Any] = field(default_factory=lambda: {"lags": "auto"})


def _dynamics(rng: Rng, **chosen: Any) -> Dynamics:
    usual = Dynamics(
        time_constant=log_uniform(0.3, 3, rng),
        time_constant_spread=rng.choice([0.4, 1.2], p=[0.7, 0.3]),
        longest_delay=int(rng.integers(1, 5)),
        instant_share=rng.choice([0, 0.15, 0.4]),
        noise=rng.choice(list(_NOISES), p=list(_NOISES.values())),
        nonlinear_share=rng.choice([0, 0, 0.3, 0.8]),
        strength=log_uniform(0.5, 1.8, rng),
        is_rounded_off=rng.random() < 0.3,
        drivers=int(rng.random() < 0.15),
    )
    return replace(usual, **chosen)


def _process(size: int, steps: int, dynamics: Dynamics, rng: Rng) -> Process:
    density = rng.choice([0, 0.5, 1, 1.5, 2.2], p=[0.14, 0.22, 0.32, 0.22, 0.1])
    dag = random_dag(size, min(density, (size - 1) * 0.4), rng.choice(["er", "er", "sf", "confluent"]), rng)
    warm_up = round(5 * dynamics.time_constant + 2 * dynamics.longest_delay + 20)
    if rng.random() < 0.3 and not dynamics.breaking_share:
        is_turned = rng.random(dag.shape) < 0.3
        is_mutual = rng.random(dag.shape) < rng.choice([0.1, 0.5])
        cyclic = dag * (~is_turned | is_mutual) + (dag * (is_turned | is_mutual)).T
        values, links = with_feedback(cyclic, warm_up + steps, dynamics, rng)
    else:
        values, links = cascade(dag, warm_up + steps, dynamics, rng)
    return z_scores(values[:, warm_up:]), links


def _slow(size: int, steps: int, time_constant: float, rng: Rng) -> Process:
    longest = max(1, round(time_constant * log_uniform(0.1, 1.5, rng)))
    slow = _dynamics(rng, time_constant=time_constant, longest_delay=longest, is_rounded_off=rng.random() < 0.6)
    return _process(size, steps, slow, rng)


def _with_error(values: np.ndarray, most: float, rng: Rng) -> np.ndarray:
    levels = log_uniform(most / 20, most, rng) * np.exp(rng.normal(scale=0.5, size=(len(values), 1)))
    return values + levels * rng.normal(size=values.shape)


def _rounded(values: np.ndarray, width: float, rng: Rng) -> np.ndarray:
    widths = width * np.exp(rng.normal(scale=0.6, size=(len(values), 1)))
    return np.round(values / widths + rng.random(widths.shape)) * widths


def _steps(rng: Rng) -> int:
    return round(log_uniform(200, 2500, rng))


def _smooth(size: int, rng: Rng) -> Process:
    values, links = _slow(size, _steps(rng), log_uniform(3, 15, rng), rng)
    return _with_error(values, rng.choice([0.01, 0.2]), rng), links


def _fine(size: int, rng: Rng) -> Process:
    values, links = _slow(size, round(log_uniform(1500, 8000, rng)), log_uniform(12, 80, rng), rng)
    return _with_error(values, 0.3, rng), links


def _coarsely_rounded(size: int, rng: Rng) -> Process:
    time_constant = log_uniform(2, 50, rng)
    values, links = _slow(size, max(_steps(rng), round(60 * time_constant)), time_constant, rng)
    return _rounded(values, log_uniform(0.1, 0.8, rng), rng), links


def _long_delays(size: int, rng: Rng) -> Process:
    steps = round(log_uniform(400, 3000, rng))
    return _process(size, steps, _dynamics(rng, longest_delay=round(log_uniform(6, steps / 12, rng))), rng)


def _shared_drivers(size: int, rng: Rng) -> Process:
    dynamics = _dynamics(rng, drivers=int(rng.integers(1, 4)), time_constant=log_uniform(0.1, 6, rng))
    return _process(
        size, round(log_uniform(300, 4000, rng)), replace(dynamics, strength=log_uniform(0.3, 1.5, rng)), rng
    )


def _flows(size: int, rng: Rng) -> Process:
    time_constant = log_uniform(1, 60, rng)
    return flow_network(size, round(np.clip(time_constant * log_uniform(40, 250, rng), 200, 5000)), time_constant, rng)


def _averaged(size: int, rng: Rng) -> Process:
    """The process is faster than the sampling, so many links show within one step."""
    width, steps = int(rng.integers(2, 7)), _steps(rng) // 2
    values, links = _slow(size, width * steps, log_uniform(1, 8, rng), rng)
    blocks = values.reshape(size, steps, width)
    return blocks.mean(axis=2) if rng.random() < 0.6 else blocks[..., 0], links


def _short(size: int, rng: Rng) -> Process:
    dynamics = _dynamics(rng, longest_delay=int(rng.integers(1, 3)), strength=log_uniform(0.7, 1.8, rng))
    return _process(size, int(rng.integers(40, 200)), dynamics, rng)


def _breaking(size: int, rng: Rng) -> Process:
    break_time = rng.uniform(0.25, 0.75)
    steps = _steps(rng)
    dynamics = _dynamics(rng, breaking_share=rng.choice([0.3, 0.8]), break_time=break_time)
    values, links = _process(size, steps, dynamics, rng)
    shifts = rng.normal(scale=rng.choice([0, 1.5]), size=(size, 1))
    return values + shifts * (np.arange(steps) > break_time * steps), links


def _random_walks(size: int, rng: Rng) -> Process:
    """Random walks, and variables that return to a level or follow one of them."""
    steps = _steps(rng)
    dag = random_dag(size, min(rng.choice([0, 0.3, 0.7, 1.2]), (size - 1) * 0.4), "er", rng)
    values = rng.normal(size=(size, steps))
    walk_share = rng.uniform(0.4, 1)
    for node in range(size):
        causes = np.flatnonzero(dag[:, node])
        time_constant = log_uniform(1, 30, rng)
        is_walk = rng.random() < (0.3 if len(causes) else walk_share)
        values[node] = values[node].cumsum() if is_walk else smoothed(values[node], time_constant) * time_constant
        for cause in causes:
            slope = rng.uniform(0.4, 1.5) * rng.choice([-1, 1, 1]) / np.diff(values[cause]).std()
            values[node] += slope * smoothed(delayed(values[cause], int(rng.integers(3))), time_constant * rng.random())
    return z_scores(values), dag > 0


def _sticky(size: int, rng: Rng) -> Process:
    """Observations that repeat the last value, and then catch up."""
    values, links = _process(size, _steps(rng), _dynamics(rng), rng)
    values = values.cumsum(axis=1) if rng.random() < 0.6 else smoothed(values, log_uniform(3, 30, rng))
    is_read = rng.random(values.shape) < log_uniform(0.1, 0.7, rng)
    latest = np.maximum.accumulate(np.where(is_read, np.arange(values.shape[1]), 0), axis=1)
    return z_scores(np.take_along_axis(values, latest, axis=1)), links


PROCESSES: dict[str, Callable[[int, Rng], Process]] = {
    "smooth": _smooth,
    "finely sampled": _fine,
    "coarsely rounded": _coarsely_rounded,
    "long delays": _long_delays,
    "shared drivers": _shared_drivers,
    "flows": _flows,
    "averaged": _averaged,
    "short": _short,
    "breaks": _breaking,
    "sticky": _sticky,
    "walks": _random_walks,
}
KINDS = (*PROCESSES, "autoregression")


def _with_nuisances(values: np.ndarray, rng: Rng) -> np.ndarray:
    """Sometimes adds a season, a trend, skew or missing values."""
    size, steps = values.shape
    clock = np.arange(steps)
    if rng.random() < 0.15:
        cycle = 2 * np.pi * (clock / rng.choice([7, 12, 24, 96]) + rng.random((size, 1)) * rng.choice([0.1, 1]))
        values = values + rng.uniform(0, 2, (size, 1)) * z_scores(np.exp(rng.uniform(0.1, 2) * np.sin(cycle)))
    if rng.random() < 0.1:
        values = values + rng.normal(scale=3, size=(size, 1)) * (clock / steps) ** rng.uniform(0.7, 2)
    if rng.random() < 0.1:
        values = np.exp(rng.uniform(0.05, 0.6, (size, 1)) * np.clip(z_scores(values), -5, 5))
    if rng.random() < 0.1:
        values = np.where(rng.random(values.shape) < rng.uniform(0, 0.1, (size, 1)), np.nan, values)
    return values


def _autoregression(size: int, seed: int, rng: Rng) -> Logged:
    design = rng.choice(["series", "seasons", "walks", "panel"], p=[0.5, 0.12, 0.13, 0.25])
    units = round(log_uniform(5, 200, rng))
    roughness = ["measurement-noise", "common-factor", "hidden-causes", "skew", "outliers", "rounding", "missing"]
    spec = Simulation(
        size,
        units * round(log_uniform(4, 2500 / units, rng)) if design == "panel" else round(log_uniform(70, 1500, rng)),
        min(rng.choice([0, 0.5, 1, 1.25, 2], p=[0.08, 0.2, 0.3, 0.3, 0.12]), (size - 1) * 0.6),
        mechanism=rng.choice(["linear", "saturating"]),
        noise=rng.choice(["gauss", "gauss", "gumbel", "uniform"]),
        strength=log_uniform(0.5, 1.3, rng),
        roughness=[kind for kind in roughness if rng.random() < 0.08],
        design=design,
        units=units if design == "panel" else 2,
        lags=int(rng.integers(1, 4)) if design != "panel" else int(rng.integers(1, 3)),
        seed=seed,
    )
    drawn = simulate_series(spec)
    links = {(split_lag(source)[0], target) for source, target in drawn.truth.edges}
    options = drawn.design | {"lags": "auto"} if rng.random() < 0.6 else drawn.design
    return Logged(drawn.frame, frozenset((a, b) for a, b in links if a != b), options)


def simulate_logged(kind: str, size: int, seed: int) -> Logged:
    """One of `KINDS` with `size` variables, in no telling order."""
    rng = np.random.default_rng([seed, 6, KINDS.index(kind)])
    if kind not in PROCESSES:
        return _autoregression(size, seed, rng)
    values, links = PROCESSES[kind](size, rng)
    names = [f"x{number + 1}" for number in rng.permutation(size)]
    frame = pd.DataFrame(_with_nuisances(values, rng).T, columns=names).sort_index(axis=1)
    return Logged(frame, frozenset((names[a], names[b]) for a, b in np.argwhere(links)))
