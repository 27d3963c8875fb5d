"""Many units with a few visits each, who differ more from each other than from visit to visit."""

import numpy as np

from ...stats.scaling import z_scores
from .shapes import Rng, log_uniform


def visits(dag: np.ndarray, units: int, waves: int, rng: Rng) -> np.ndarray:
    """Variables x units x waves. Links act within a wave, on traits and states alike. `dag` is upper triangular."""
    size = len(dag)
    usual_state = log_uniform(0.1, 1.2, rng)
    usual_error = rng.choice([0.02, 0.15, 0.35])
    hidden_trait = rng.choice([0, 0, 0.6]) * rng.normal(size=(units, 1))
    values = np.zeros((size, units, waves))
    recorded = np.zeros_like(values)
    for node in range(size):
        is_fixed = not dag[:, node].any() and rng.random() < 0.3
        states = rng.normal(size=(units, waves))
        memory = rng.uniform(0, 0.7)
        for wave in range(1, waves):
            states[:, wave] = memory * states[:, wave - 1] + np.sqrt(1 - memory**2) * states[:, wave]
        changing = usual_state * log_uniform(0.4, 2.5, rng) * states + rng.normal(scale=0.1) * np.arange(waves)
        total = rng.normal(size=(units, 1)) + rng.normal() * hidden_trait + changing * (not is_fixed)
        total = z_scores(total.ravel()).reshape(units, waves)
        for cause in np.flatnonzero(dag[:, node]):
            total += rng.choice([-1, 1]) * log_uniform(0.25, 1.2, rng) * values[cause]
        if rng.random() < 0.2:
            total = (total > np.quantile(total, rng.uniform(0.3, 0.8))).astype(float)
        values[node] = z_scores(total.ravel()).reshape(units, waves)
        is_exact = is_fixed or len(np.unique(total)) == 2
        recorded[node] = values[node] + (not is_exact) * usual_error * rng.normal(size=total.shape)
    return recorded


def with_confounded_levels(values: np.ndarray, rng: Rng) -> np.ndarray:
    """Adds unit levels that the variables share, and that act on none. `values` is variables x units x waves."""
    size, units, _ = values.shape
    factors = rng.normal(size=(int(rng.integers(1, 3)), units))
    is_alike = rng.random() < 0.5
    loadings = rng.normal(float(is_alike), 0.2 if is_alike else 1, (size, len(factors)))
    levels = loadings @ factors + rng.choice([0, 0.3, 1]) * rng.normal(size=(size, units))
    return values + log_uniform(0.5, 4, rng) * levels[..., None]
