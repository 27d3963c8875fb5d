"""How causes act on a numeric variable, and the noise that is added."""

from collections.abc import Callable

import numpy as np

from .shapes import Rng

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
    hidden = np.tanh(causes @ _weights(rng, causes.shape[1], 100) / 2)
    return hidden @ _weights(rng, 100) / 2


def _mixed_index(causes: np.ndarray, rng: Rng) -> np.ndarray:
    return np.tanh(_linear(causes, rng)) + np.cos(_linear(causes, rng)) + np.sin(_linear(causes, rng))


def _interacting(causes: np.ndarray, rng: Rng) -> np.ndarray:
    bounded = np.tanh(causes)
    return _linear(causes, rng) / 2 + _linear(bounded * np.roll(bounded, 1, axis=1), rng)


def _saturating(causes: np.ndarray, rng: Rng) -> np.ndarray:
    """Each cause switches its effect on around a level of its own, like a dose."""
    count = causes.shape[1]
    steepness = rng.uniform(0.5, 2.5, count)
    midpoints = rng.normal(scale=0.7, size=count)
    return _linear(np.tanh(steepness * (causes - midpoints)), rng)


def _multiplying(causes: np.ndarray, rng: Rng) -> np.ndarray:
    """Some causes set the gain on the others."""
    count = causes.shape[1]
    gains = 1 if count == 2 else count // 3
    is_gain = rng.permutation(count) < gains
    gain = np.exp(np.tanh(causes[:, is_gain] / 2) @ _weights(rng, int(is_gain.sum())) / 2)
    return (_linear(causes[:, ~is_gain], rng) + rng.uniform(0, 4)) * gain


def _accumulating(causes: np.ndarray, rng: Rng) -> np.ndarray:
    """Every cause adds to its effect."""
    return causes @ np.abs(_weights(rng, causes.shape[1]))


def noise_scale(causes: np.ndarray, rng: Rng) -> np.ndarray:
    """A factor for each row's noise, which makes it heteroskedastic."""
    return np.exp(0.6 * np.tanh(_linear(causes, rng)))


# Each takes rows x causes, and gives one value per row.
MECHANISMS: dict[str, Callable[[np.ndarray, Rng], np.ndarray]] = {
    "linear": _linear,
    "nearly-linear": _nearly_linear,
    "gp": _gp,
    "gp-add": _additive_gp,
    "mlp": _mlp,
    "mim": _mixed_index,
    "interaction": _interacting,
    "uneven-noise": _nearly_linear,
    "saturating": _saturating,
    "multiplying": _multiplying,
    "accumulating": _accumulating,
}
