"""NOTEARS (Zheng et al. 2020), DAGMA (Bello et al. 2022) and MCSL (Ng et al. 2022), with a small MLP per variable.

Many resamples train as one batch, in float32, on minibatches. Nothing is shared between them, and
nothing in the loop waits for the device.
"""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from ..devices import one_torch_thread, resolve_device
from ..graphs.orientation import without_cycles

HIDDEN = 10
MINIBATCH = 192
LEARNING_RATE = 0.03
DECAY = 0.005
# The weight of the fit against acyclicity falls in stages, from this to that. It starts high, so that the networks
# have learned their curves before acyclicity decides the directions.
_FIT_WEIGHTS = {"dagma": (30.0, 1e-3), "notears": (10.0, 1e-6), "masked-csl": (30.0, 1e-3)}
_STAGES = 8
_GATE_TEMPERATURE = 0.2
_WARM_UP = 0.15  # the share of steps before gates move; untrained networks would give them no reason to stay open
_GATE_DRAWS = 211  # used in turn; drawing them beforehand keeps a resample's numbers apart from its batch and device


def _acyclicity_slope(method: str, strength: Tensor) -> tuple[Tensor, Tensor]:
    """The gradient of the acyclicity term in the squared strengths, and whether they are in its domain."""
    identity = torch.eye(strength.shape[-1], device=strength.device)
    if method == "dagma":
        # h(A) = -ln det(I - A), so ∇h = (I - A)⁻ᵀ.
        inverse = torch.linalg.inv_ex(identity - strength)[0]
        return inverse.mT.clamp(0, 100), inverse.amin(dim=(1, 2), keepdim=True) > -1e-4
    # h(A) = tr exp(A) - d is penalised as h² / 2, whose gradient is h exp(A)ᵀ.
    paths = torch.linalg.matrix_exp(strength.clamp(max=9.0))
    cycles = (paths - identity).diagonal(dim1=1, dim2=2).sum(dim=1)[:, None, None]
    return (cycles * paths.mT).clamp(max=1e4), cycles < 1e3


class _Networks:
    """Gradients are written out: on networks this small, autograd would cost more than the arithmetic."""

    def __init__(self, head: Tensor, has_variances: bool) -> None:
        batch, _, _, size = head.shape
        # The last input is the constant 1, whose weights are the biases.
        self.inner = head.new_zeros(batch, size + 1, HIDDEN, size)
        self.head = head
        self.offset = head.new_zeros(batch, 1, size)
        self._variance = head.new_ones(batch, 1, size) if has_variances else None

    def backward(self, inputs: Tensor, first_layer: Tensor) -> Tensor:
        """Set the gradients of the last layer, and return that of the first."""
        size = self.head.shape[-1]
        # x̂_j = Σ_h head[h, j] sigmoid(Σ_i x_i first_layer[i, h, j]) + offset[j]
        # After the resample's axis, `inputs` is rows x (d + 1), `hidden` rows x HIDDEN x d, and `error` rows x d.
        hidden = (inputs @ first_layer.flatten(2)).sigmoid_().unflatten(2, (HIDDEN, size))
        error = (hidden * self.head).sum(dim=2) + self.offset - inputs[..., :size]
        if self._variance is not None:  # a Gaussian log likelihood, in place of squared error
            self._variance.lerp_(error.square().mean(dim=1, keepdim=True), 0.05)
            error /= self._variance + 0.01
        error /= MINIBATCH
        self.offset.grad = error.sum(dim=1, keepdim=True)
        by_head = hidden * error[:, :, None]
        self.head.grad = by_head.sum(dim=1, keepdim=True) + DECAY * self.head
        # error · s (1 - s), for the sigmoid s. The factor `head` is the same for all rows, so it comes last.
        by_hidden = torch.addcmul(by_head, by_head, hidden, value=-1)
        return (inputs.mT @ by_hidden.flatten(2)).view_as(first_layer) * self.head


def _descend(method: str, parameters: list[Tensor], rows: Tensor) -> Iterator[tuple[Tensor, float]]:
    """Yields each minibatch with the weight of the fit, and then takes a step down the gradients that were set."""
    optimiser = torch.optim.Adam(parameters, betas=(0.9, 0.99), eps=1e-12, fused=True)
    first, last = _FIT_WEIGHTS[method]
    for step, minibatch in enumerate(rows):
        progress = step / len(rows)
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - progress) ** 2 + 1e-4
        stage = int(progress * _STAGES)
        yield minibatch, first * (last / first) ** (stage / (_STAGES - 1))
        optimiser.step()


def _train(method: str, data: Tensor, rows: Tensor, mask: Tensor, head: Tensor, l1: float) -> Tensor:
    """Edge strengths, resample x cause x effect. `rows` holds the minibatch of each step and resample."""
    networks = _Networks(head, has_variances=method == "dagma")
    inner = networks.inner
    mask = mask[:, :, None]
    weights = inner[:, :-1]
    shrinking = mask
    for minibatch, fit_weight in _descend(method, [inner, head, networks.offset], rows):
        weights *= shrinking
        inner.grad = networks.backward(data[minibatch], inner)
        slope, in_domain = _acyclicity_slope(method, weights.square().sum(dim=2))
        inner.grad[:, :-1] += weights * (DECAY + 2 / fit_weight * slope[:, :, None]) + l1 * weights.sign()
        shrinking = mask * torch.where(in_domain, 1.0, 0.8)[..., None]
    return (weights * shrinking).square().sum(dim=2).sqrt()


def _train_gates(data: Tensor, rows: Tensor, mask: Tensor, head: Tensor, l1: float, noise: Tensor) -> Tensor:
    """MCSL: each input passes a Gumbel-sigmoid gate. Returns the probability that each is open.

    Sparsity and acyclicity are penalised on those probabilities, whereas the paper penalises each draw.
    """
    networks = _Networks(head, has_variances=False)
    logits = torch.zeros_like(mask)
    inner = networks.inner
    steps = _descend("masked-csl", [inner, head, networks.offset, logits], rows)
    for step, (minibatch, fit_weight) in enumerate(steps):
        drawn = noise[step % len(noise)]
        gates = torch.sigmoid((logits + drawn) / _GATE_TEMPERATURE) * mask
        open_probability = logits.sigmoid() * mask
        input_gates = torch.nn.functional.pad(gates, (0, 0, 0, 1), value=1.0)[:, :, None]
        gradient = networks.backward(data[minibatch], inner * input_gates)
        inner.grad = gradient * input_gates + DECAY / 10 * inner
        by_fit = (gradient * inner)[:, :-1].sum(dim=2) * gates * (1 - gates) / _GATE_TEMPERATURE
        # The slope of log trace exp, which stays small even while most gates are open.
        paths = torch.linalg.matrix_exp(open_probability)
        slope = paths.mT / paths.diagonal(dim1=1, dim2=2).sum(dim=1)[:, None, None]
        if step > _WARM_UP * len(rows):
            logits.grad = by_fit + (l1 + slope / fit_weight) * open_probability * (1 - open_probability)
    return logits.sigmoid() * mask


def learn_dags(
    method: str,
    tables: list[np.ndarray],
    allowed: list[np.ndarray],
    seeds: list[int],
    *,
    device: str,
    l1: float,
    threshold: float,
    steps: float,
) -> list[np.ndarray]:
    """One DAG for each centred table (rows x variables)."""
    device = resolve_device(device)
    size = tables[0].shape[1]
    generators = [np.random.default_rng(seed) for seed in seeds]
    heads = np.stack([rng.uniform(-1, 1, (1, HIDDEN, size)) / math.sqrt(HIDDEN) for rng in generators])
    ends = np.cumsum([len(table) for table in tables])
    rows = [
        rng.integers(end - len(table), end, (int(steps), MINIBATCH), np.int32)
        for rng, table, end in zip(generators, tables, ends)
    ]
    data = np.column_stack([np.concatenate(tables), np.ones(ends[-1])])

    def floats(array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=device)

    with one_torch_thread():
        minibatches = torch.tensor(np.stack(rows, axis=1), device=device)
        problem = floats(data), minibatches, floats(np.stack(allowed)), floats(heads), l1
        if method == "masked-csl":
            noise = np.stack([rng.logistic(size=(_GATE_DRAWS, size, size)) for rng in generators], axis=1)
            strengths = _train_gates(*problem, floats(noise)).cpu().numpy()
        else:
            strengths = _train(method, *problem).cpu().numpy()
    if not np.isfinite(strengths).all():
        raise FloatingPointError("training diverged")
    return [without_cycles(strength * (strength > threshold))[0] for strength in strengths]
