"""Series and panels with links at several lags."""

import numpy as np
import pandas as pd

from ...graphs.graph import Graph
from ...stats.scaling import z_scores
from ...text import lagged
from . import recording
from .mechanisms import NOISES
from .options import Simulation
from .rough import Drawn
from .shapes import Rng, random_dag

_WARM_UP = 60


def _coefficients(spec: Simulation, size: int, rng: Rng) -> np.ndarray:
    """Lags x causes x effects. A quarter of the links between variables, or none, act within one step."""
    links = np.zeros((spec.lags + 1, size, size), bool)
    share = rng.choice([0, 0.25, 0.25])
    links[0] = random_dag(size, spec.edges_per_variable * share, "er", rng)
    others = np.argwhere(~np.eye(size, dtype=bool))
    lagged_count = round(spec.edges_per_variable * (1 - share) * size)
    sources, targets = others[rng.permutation(len(others))[:lagged_count]].T
    links[rng.integers(1, spec.lags + 1, len(sources)), sources, targets] = True
    weights = links * spec.strength * rng.uniform(0.3, 0.7, links.shape) * rng.choice([-1, 1], links.shape)
    if spec.edges_per_variable:
        own_lag = rng.uniform(0.3, rng.choice([0.6, 0.8, 0.95]), size)
        weights[1] += np.diag(own_lag * (rng.random(size) < rng.choice([0.6, 1.0])))
    # x_t = x_t W_0 + sum_k x_(t-k) W_k + noise has the reduced form A_k = W_k (I - W_0)^-1.
    shift = np.eye(size * (spec.lags - 1), size * spec.lags)
    within_step = np.linalg.inv(np.eye(size) - weights[0])
    while True:  # shrink until the companion matrix is stable
        reduced = np.hstack([(at_lag @ within_step).T for at_lag in weights[1:]])
        companion = np.vstack([reduced, shift])
        if np.abs(np.linalg.eigvals(companion)).max() < 0.96:
            return weights
        weights[1:] *= 0.95


def _paths(spec: Simulation, weights: np.ndarray, units: int, steps: int, rng: Rng) -> np.ndarray:
    """Units x steps x variables. Unless the mechanism is linear, half of the links between variables saturate."""
    size = weights.shape[1]
    total = steps + _WARM_UP
    values = NOISES[spec.noise](rng, total * units * size).reshape(total, units, size) * rng.uniform(0.7, 1.3, size)
    is_nonlinear = (rng.random(weights.shape) < 0.5) & ~np.eye(size, dtype=bool) & (spec.mechanism != "linear")
    linear, nonlinear = weights * ~is_nonlinear, weights * is_nonlinear
    # x_t = noise + sum over lags k >= 0 of x_(t-k) linear_k + 2 tanh(x_(t-k)) nonlinear_k
    for step in range(spec.lags, total):
        for lag in range(1, spec.lags + 1):
            values[step] += values[step - lag] @ linear[lag] + 2 * np.tanh(values[step - lag]) @ nonlinear[lag]
        for node in np.flatnonzero(weights[0].any(axis=0)):
            values[step, :, node] += (
                values[step] @ linear[0, :, node] + 2 * np.tanh(values[step]) @ nonlinear[0, :, node]
            )
    values = values[_WARM_UP:].swapaxes(0, 1)
    return values / values.std(axis=(0, 1))


def _recorded(values: np.ndarray, spec: Simulation, rng: Rng) -> np.ndarray:
    severity = rng.random()
    if "measurement-noise" in spec.roughness:
        values = recording.with_error(values, False, severity, rng)
    kinds = [kind for kind in recording.SCALES if kind in spec.roughness and rng.random() < 0.7]
    if kinds:
        values = recording.SCALES[kinds[0]](z_scores(values), severity, rng)
    if "outliers" in spec.roughness:
        values = recording.with_outliers(values, rng.random(len(values)) < 0.02 * severity, rng)
    missing_share = 0.15 * severity if "missing" in spec.roughness else 0.0
    return np.where(rng.random(len(values)) < missing_share, np.nan, values)


def simulate_series(spec: Simulation) -> Drawn:
    rng = np.random.default_rng([spec.seed, 4])
    size = spec.variables
    units = spec.units if spec.design == "panel" else 1
    steps = spec.rows // units
    hidden = 1 + size // 5 if "hidden-causes" in spec.roughness else 0
    weights = _coefficients(spec, size + hidden, rng)
    values = _paths(spec, weights, units, steps, rng)
    clock = np.arange(steps)[:, None]
    if "common-factor" in spec.roughness:
        shocks = rng.normal(size=steps + 50)
        decay = rng.uniform(0.2, 0.9) ** np.arange(30)
        driver = np.convolve(shocks, decay)[30 : 30 + steps]
        values += driver[:, None] / driver.std() * rng.uniform(0.3, 1.5) * rng.uniform(0.5, 1.2, size + hidden)
    kept = rng.permutation(size + hidden)[:size]
    values = values[..., kept]
    weights = weights[:, kept][:, :, kept]
    if spec.design == "seasons":
        values += rng.uniform(0, 2, size) * np.sin(2 * np.pi * (clock / 12 + rng.random(size)))
        values += rng.normal(scale=3, size=size) * clock / steps
    elif spec.design == "walks":
        values = values.cumsum(axis=1)
    elif spec.design == "panel":
        values += rng.normal(size=(units, 1, 2)) @ rng.normal(size=(2, size)) + rng.normal(size=(units, 1, size))
    names = [f"x{k + 1}" for k in range(size)]
    columns = values.reshape(-1, size).T
    frame = pd.DataFrame({name: _recorded(column, spec, rng) for name, column in zip(names, columns)})
    frame["time"] = np.tile(np.arange(steps), units)
    if spec.design == "seasons":
        frame["time"] = (np.datetime64("1980-01") + np.arange(steps)).astype(str)
    design = {"time": "time", "lags": spec.lags}
    if units > 1:
        design["group"] = "unit"
        frame = frame.assign(unit=np.repeat(np.arange(units) + 1, steps))
    edges = [(lagged(names[source], lag), names[target]) for lag, source, target in np.argwhere(weights).tolist()]
    truth = Graph.from_edges(edges, (lagged(name, lag) for name in names for lag in range(spec.lags + 1)))
    return Drawn(frame, truth, np.zeros(truth.matrix.shape, bool), design)
