"""Series as they are logged: smooth, finely sampled, coarsely rounded, with long delays and shared drivers."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ...stats.scaling import z_scores
from ...text import split_lag
from .dynamics import Dynamics, Process, cascade, delayed, smoothed, with_feedback
from .events import event_counts, sequence_control, switched_plant
from .flows import flow_network
from .options import Simulation
from .series import simulate_series
from .shapes import Rng, log_uniform, random_dag
from .visits import visits, with_confounded_levels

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


def _dense_dag(size: int, rng: Rng) -> np.ndarray:
    density = rng.choice([0, 0.6, 1.2, 2, 3.2], p=[0.08, 0.17, 0.3, 0.27, 0.18])
    return random_dag(size, min(density, (size - 1) * 0.4), rng.choice(["er", "er", "sf"]), rng)


def _within_a_step(size: int, rng: Rng) -> Process:
    """As in most real tables: links are many, most act at once, and slow ones are half hidden by noisy readings."""
    dynamics = _dynamics(
        rng,
        time_constant=log_uniform(0.3, 30, rng),
        longest_delay=int(rng.integers(1, 3)),
        instant_share=rng.choice([0.7, 0.9, 1]),
        direct_share=rng.choice([0, 0.5, 1]),
        strength=log_uniform(0.6, 3, rng),
    )
    warm_up = round(5 * dynamics.time_constant + 20)
    values, links = cascade(_dense_dag(size, rng), warm_up + _steps(rng), dynamics, rng)
    return _with_error(z_scores(values[:, warm_up:]), rng.choice([0.01, 0.2, 0.8]), rng), links


def _fast_feedback(size: int, rng: Rng) -> Process:
    """Means of a much faster process with feedback, as monthly means of the weather are."""
    width, steps = int(rng.integers(4, 12)), round(log_uniform(150, 800, rng))
    dag = _dense_dag(size, rng)
    links = dag + (dag * (rng.random(dag.shape) < rng.choice([0.1, 0.5]))).T
    dynamics = _dynamics(rng, longest_delay=1, time_constant_spread=1.0, time_constant=log_uniform(1, 5, rng))
    values, links = with_feedback(links, width * (steps + 5), dynamics, rng)
    return z_scores(values.reshape(size, -1, width).mean(axis=2)[:, 5:]), links


def _events(size: int, rng: Rng) -> Process:
    return event_counts(_dense_dag(size, rng), round(log_uniform(300, 5000, rng)), rng)


def _switches(size: int, rng: Rng) -> Process:
    return switched_plant(_dense_dag(size, rng), _steps(rng), rng)


def _sequences(size: int, rng: Rng) -> Process:
    return sequence_control(size, round(log_uniform(400, 2500, rng)), rng)


def _kindred_causes(size: int, rng: Rng) -> Process:
    """Some variables follow one hidden driver closely, as neighbouring gauges do, and act together on slower ones."""
    steps = _steps(rng)
    kin = int(rng.integers(min(2, size - 1), max(size * 2 // 3, 2) + 1)) if size > 2 else 1
    values = np.zeros((size, steps))
    sources = z_scores(smoothed(rng.normal(size=(kin + 1, steps)), log_uniform(0.2, 3, rng)))
    values[:kin] = z_scores(sources[0] + log_uniform(0.15, 0.8, rng) * sources[1:])
    if rng.random() < 0.5:  # mostly nothing, and sometimes much
        values[:kin] = z_scores(np.maximum(values[:kin] - rng.uniform(-0.3, 0.8), 0) ** rng.uniform(1, 2))
    links = np.zeros((size, size), bool)
    values[kin:] = z_scores(smoothed(rng.normal(size=(size - kin, steps)), log_uniform(1, 60, rng)))
    for node in range(kin, size):
        links[:kin, node] = (rng.random() < 0.6) * (rng.random(kin) < rng.choice([0.4, 1]))
        links[kin:node, node] = rng.random(node - kin) < 1 / (node - kin + 1)
        for causes in filter(
            np.any, (links[:, node] & (np.arange(size) < kin), links[:, node] & (np.arange(size) >= kin))
        ):
            push = rng.uniform(0.5, 1.5, causes.sum()) @ values[causes]
            response = smoothed(delayed(push, int(rng.integers(3))), log_uniform(0.5, 60, rng))
            values[node] += rng.choice([-1, 1, 1]) * log_uniform(0.3, 2, rng) * z_scores(response)
        values[node] = z_scores(values[node])
    return values, links


def _faint(size: int, rng: Rng) -> Process:
    """Slow variables, of which some are read with far more noise than signal."""
    values, links = _slow(size, _steps(rng), log_uniform(3, 25, rng), rng)
    is_last_effect = (links.sum(axis=1) == 0) & (links.sum(axis=0) > 0)
    is_faint = rng.random((size, 1)) < 0.3 + 0.5 * is_last_effect[:, None]
    return values + is_faint * rng.uniform(0.5, 4, (size, 1)) * rng.normal(size=values.shape), links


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
_DISCRETE = {"events": _events, "switches": _switches, "sequences": _sequences}
_OTHERS = {
    "within a step": _within_a_step,
    "fast feedback": _fast_feedback,
    "kindred causes": _kindred_causes,
    "faint": _faint,
}
# A kind's seeds depend on its place.
KINDS = (
    *(*PROCESSES, "autoregression", "within a step", "fast feedback", "events", "switches", "visits"),
    *("sequences", "kindred causes", "confounded units", "faint"),
)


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


def _named(values: np.ndarray, links: np.ndarray, rng: Rng) -> Logged:
    names = [f"x{number + 1}" for number in rng.permutation(len(values))]
    frame = pd.DataFrame(values.T, columns=names).sort_index(axis=1)
    return Logged(frame, frozenset((names[a], names[b]) for a, b in np.argwhere(links)))


def _panel(values: np.ndarray, links: np.ndarray, rng: Rng) -> Logged:
    """From variables x units x waves."""
    logged = _named(values.reshape(len(values), -1), links, rng)
    unit, time = np.indices(values.shape[1:]).reshape(2, -1)
    return Logged(logged.frame.assign(unit=unit, time=time), logged.links, {"time": "time", "group": "unit"})


def _visits(size: int, rng: Rng) -> Logged:
    units, waves = round(log_uniform(40, 500, rng)), int(rng.choice([2, 3, 3, 4, 6, 10]))
    dag = _dense_dag(size, rng)
    return _panel(visits(dag, units, waves, rng), dag, rng)


def _confounded_units(size: int, rng: Rng) -> Logged:
    """The units' levels are related, often strongly, whether or not anything links the variables within them."""
    waves = round(log_uniform(2, 30, rng))
    units = round(log_uniform(15, min(600, 5000 / waves), rng))
    dynamics = _dynamics(rng, time_constant=log_uniform(0.05, 2, rng), longest_delay=1, instant_share=0.6, drivers=0)
    values, links = cascade(_dense_dag(size, rng) * (rng.random() < 0.7), units * (waves + 10), dynamics, rng)
    return _panel(with_confounded_levels(values.reshape(size, units, -1)[..., 10:], rng), links, rng)


def simulate_logged(kind: str, size: int, seed: int) -> Logged:
    """One of `KINDS` with `size` variables, in no telling order."""
    rng = np.random.default_rng([seed, 6, KINDS.index(kind)])
    if kind == "autoregression":
        return _autoregression(size, seed, rng)
    if kind == "visits":
        return _visits(size, rng)
    if kind == "confounded units":
        return _confounded_units(size, rng)
    if kind in _DISCRETE:
        return _named(*_DISCRETE[kind](size, rng), rng)
    values, links = (PROCESSES | _OTHERS)[kind](size, rng)
    return _named(_with_nuisances(values, rng), links, rng)
