"""Tables drawn from random structural causal models."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..graphs.graph import Graph
from .options import Simulation

if TYPE_CHECKING:
    import pandas as pd

Rng = np.random.Generator
# Each has mean 0 and variance 1.
NOISES: dict[str, Callable[[Rng, int], np.ndarray]] = {
    "gauss": lambda rng, rows: rng.normal(size=rows),
    "exp": lambda rng, rows: rng.exponential(size=rows) - 1,
    "gumbel": lambda rng, rows: (rng.gumbel(size=rows) - np.euler_gamma) * 6**0.5 / np.pi,
    "uniform": lambda rng, rows: rng.uniform(-(3**0.5), 3**0.5, rows),
    "laplace": lambda rng, rows: rng.laplace(size=rows) / 2**0.5,
}


def _weights(rng: Rng, *shape: int) -> np.ndarray:
    return rng.uniform(0.5, 2.0, shape) * rng.choice([-1, 1], shape)


def _linear(causes: np.ndarray, rng: Rng) -> np.ndarray:
    return causes @ _weights(rng, causes.shape[1])


def _nearly_linear(causes: np.ndarray, rng: Rng) -> np.ndarray:
    return _linear(causes + rng.uniform(-0.5, 0.5, causes.shape[1]) * np.tanh(1.5 * causes), rng)


def _gp(causes: np.ndarray, rng: Rng) -> np.ndarray:
    """A draw from a Gaussian process with a unit RBF kernel, by random Fourier features."""
    waves = 200
    phases = causes @ rng.normal(size=(causes.shape[1], waves)) + rng.uniform(0, 2 * np.pi, waves)
    return np.cos(phases) @ rng.normal(size=waves) * (2 / waves) ** 0.5


def _additive_gp(causes: np.ndarray, rng: Rng) -> np.ndarray:
    return np.sum([_gp(cause[:, None], rng) for cause in causes.T], axis=0)


def _mlp(causes: np.ndarray, rng: Rng) -> np.ndarray:
    return np.tanh(causes @ _weights(rng, causes.shape[1], 100) / 2) @ _weights(rng, 100) / 2


def _mixed_index(causes: np.ndarray, rng: Rng) -> np.ndarray:
    return np.tanh(_linear(causes, rng)) + np.cos(_linear(causes, rng)) + np.sin(_linear(causes, rng))


def _interacting(causes: np.ndarray, rng: Rng) -> np.ndarray:
    bounded = np.tanh(causes)
    return _linear(causes, rng) / 2 + _linear(bounded * np.roll(bounded, 1, axis=1), rng)


MECHANISMS: dict[str, Callable[[np.ndarray, Rng], np.ndarray]] = {
    "linear": _linear,
    "nearly-linear": _nearly_linear,
    "gp": _gp,
    "gp-add": _additive_gp,
    "mlp": _mlp,
    "mim": _mixed_index,
    "interaction": _interacting,
    "uneven-noise": _nearly_linear,
}


def random_dag(variables: int, edges_per_variable: float, family: str, rng: Rng) -> np.ndarray:
    """An upper triangular matrix: Erdős-Rényi, or scale-free with the hubs as causes."""
    dag = np.zeros((variables, variables), np.int8)
    if family == "er":
        sources, targets = np.triu_indices(variables, 1)
        chosen = rng.permutation(len(sources))[: round(edges_per_variable * variables)]
        dag[sources[chosen], targets[chosen]] = 1
        return dag
    for node in range(1, variables):
        appeal = (dag + dag.T)[:node].sum(axis=1) + 1.0
        count = min(node, int(edges_per_variable + rng.random()))
        dag[rng.choice(node, count, replace=False, p=appeal / appeal.sum()), node] = 1
    return dag


def _draw_category(
    numbers: list[np.ndarray], codes: list[np.ndarray], levels: int, spec: Simulation, rng: Rng
) -> np.ndarray:
    logits = rng.normal(scale=0.5, size=levels) + np.zeros((spec.rows, 1))
    for cause in numbers + [_level_effects(cause, rng) for cause in codes]:
        logits += spec.strength * np.outer(cause, _level_effects(np.arange(levels), rng))
    if len(codes) > 1:
        cell = np.ravel_multi_index(codes[:4], [cause.max() + 1 for cause in codes[:4]])
        logits += spec.strength * rng.normal(size=(cell.max() + 1, levels))[cell]
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def _level_effects(codes: np.ndarray, rng: Rng) -> np.ndarray:
    levels = codes.max() + 1
    return rng.permutation(np.linspace(-1, 1, levels) + rng.normal(scale=0.25, size=levels))[codes]


def _draw_quantity(causes: list[np.ndarray], spec: Simulation, rng: Rng) -> np.ndarray:
    noise = NOISES[spec.noise](rng, spec.rows) * rng.uniform(0.5, 1.0)
    if not causes:
        return noise / 0.75
    stacked = np.column_stack(causes)
    if spec.mechanism == "uneven-noise":
        noise *= np.exp(0.6 * np.tanh(_linear(stacked, rng)))
    return spec.strength * MECHANISMS[spec.mechanism](stacked, rng) + noise


def _z_scores(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def _recorded(values: np.ndarray, is_category: bool, spec: Simulation) -> np.ndarray:
    if is_category:
        return np.array(list("abcd"))[values]
    return _z_scores(np.exp(spec.skew * _z_scores(values)) if spec.skew else values)


def simulate_table(spec: Simulation) -> tuple[pd.DataFrame, Graph]:
    """A standardised table and its graph. Neither names nor column order hint at the causal order."""
    import pandas as pd

    rng = np.random.default_rng(spec.seed)
    dag = random_dag(spec.variables, spec.edges_per_variable, spec.graph, rng)
    is_category = rng.permutation(spec.variables) < round(spec.categorical_share * spec.variables)
    columns: list[np.ndarray] = []
    for node in range(spec.variables):
        parents = np.flatnonzero(dag[:, node])
        codes = [columns[parent] for parent in parents if is_category[parent]]
        numbers = [columns[parent] for parent in parents if not is_category[parent]]
        if is_category[node]:
            numbers = [_z_scores(cause) for cause in numbers]
            columns.append(_draw_category(numbers, codes, int(rng.integers(2, 5)), spec, rng))
        else:
            values = _draw_quantity(numbers + [_level_effects(cause, rng) for cause in codes], spec, rng)
            if spec.batches > 1:
                shifts = rng.normal(size=spec.batches) * (rng.random(spec.batches) < 0.3) * 1.5 * values.std()
                values += shifts[np.arange(spec.rows) % spec.batches]
            columns.append(_z_scores(values) if spec.standardise_causes else values)
    order = rng.permutation(spec.variables)
    frame = pd.DataFrame(
        {f"x{place + 1}": _recorded(columns[node], is_category[node], spec) for place, node in enumerate(order)}
    )
    return frame, Graph(tuple(frame.columns), dag[np.ix_(order, order)])
