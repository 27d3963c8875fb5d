"""Tables drawn from random structural causal models."""

import numpy as np
import pandas as pd

from ...graphs.graph import Graph
from ...stats.scaling import z_scores
from .mechanisms import MECHANISMS, NOISES, noise_scale
from .options import Simulation
from .shapes import Rng, random_dag


def draw_category(
    numbers: list[np.ndarray], codes: list[np.ndarray], levels: int, spec: Simulation, rng: Rng
) -> np.ndarray:
    logits = rng.normal(scale=0.5, size=levels) + np.zeros((spec.rows, 1))
    for cause in numbers + [level_effects(cause, rng) for cause in codes]:
        logits += spec.strength * np.outer(cause, level_effects(np.arange(levels), rng))
    if len(codes) > 1:
        cell = np.ravel_multi_index(codes[:4], [cause.max() + 1 for cause in codes[:4]])
        logits += spec.strength * rng.normal(size=(cell.max() + 1, levels))[cell]
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def level_effects(codes: np.ndarray, rng: Rng) -> np.ndarray:
    levels = codes.max() + 1
    return rng.permutation(np.linspace(-1, 1, levels) + rng.normal(scale=0.25, size=levels))[codes]


def _draw_numeric(causes: list[np.ndarray], spec: Simulation, rng: Rng) -> np.ndarray:
    noise = NOISES[spec.noise](rng, spec.rows) * rng.uniform(0.5, 1.0)
    if not causes:
        return noise / 0.75
    stacked = np.column_stack(causes)
    if spec.mechanism == "uneven-noise":
        noise *= noise_scale(stacked, rng)
    return spec.strength * MECHANISMS[spec.mechanism](stacked, rng) + noise


def _recorded(values: np.ndarray, is_category: bool, spec: Simulation, standardised: bool) -> np.ndarray:
    if is_category:
        return np.array(list("abcd"))[values]
    values = np.exp(spec.skew * z_scores(values)) if spec.skew else values
    return z_scores(values) if standardised else values


def simulate_table(spec: Simulation, standardised: bool = True) -> tuple[pd.DataFrame, Graph]:
    """A table and its graph. Neither names nor column order hint at the causal order, though raw variances would."""
    rng = np.random.default_rng(spec.seed)
    dag = random_dag(spec.variables, spec.edges_per_variable, spec.graph, rng)
    is_category = rng.permutation(spec.variables) < round(spec.categorical_share * spec.variables)
    columns: list[np.ndarray] = []
    for node in range(spec.variables):
        parents = np.flatnonzero(dag[:, node])
        codes = [columns[parent] for parent in parents if is_category[parent]]
        numbers = [columns[parent] for parent in parents if not is_category[parent]]
        if is_category[node]:
            numbers = [z_scores(cause) for cause in numbers]
            columns.append(draw_category(numbers, codes, int(rng.integers(2, 5)), spec, rng))
        else:
            values = _draw_numeric(numbers + [level_effects(cause, rng) for cause in codes], spec, rng)
            if spec.batches > 1:
                shifts = rng.normal(size=spec.batches) * (rng.random(spec.batches) < 0.3) * 1.5 * values.std()
                values += shifts[np.arange(spec.rows) % spec.batches]
            columns.append(z_scores(values) if spec.standardise_causes else values)
    order = rng.permutation(spec.variables)
    frame = pd.DataFrame(
        {
            f"x{place + 1}": _recorded(columns[node], is_category[node], spec, standardised)
            for place, node in enumerate(order)
        }
    )
    return frame, Graph(tuple(frame.columns), dag[np.ix_(order, order)])
