"""NOTEARS (Zheng et al. 2020) and DAGMA (Bello et al. 2022) with one small MLP per variable.

Many resamples train as one batch, in float32, on minibatches. Nothing is shared between them, and
nothing in the loop waits for the device.
"""

import math

import numpy as np
import torch
from torch import Tensor

from ..devices import one_torch_thread, resolve_device
from ..graphs.orientation import without_cycles

HIDDEN = 10
MINIBATCH = 96
LEARNING_RATE = 0.03
DECAY = 0.005
# The weight of the fit against acyclicity falls in stages, from this to that.
_FIT_WEIGHTS = {"dagma": (1.0, 1e-3), "notears": (1.0, 1e-6)}
_STAGES = 8


def _acyclicity_slope(method: str, strength: Tensor) -> tuple[Tensor, Tensor]:
    """The gradient of the acyclicity term in the squared strengths, and whether they are in its domain."""
    identity = torch.eye(strength.shape[-1], device=strength.device)
    if method == "dagma":
        inverse = torch.linalg.inv_ex(identity - strength)[0]
        return inverse.mT.clamp(0, 100), inverse.amin(dim=(1, 2), keepdim=True) > -1e-4
    paths = torch.linalg.matrix_exp(strength.clamp(max=9.0))
    cycles = (paths - identity).diagonal(dim1=1, dim2=2).sum(dim=1)[:, None, None]
    return (cycles * paths.mT).clamp(max=1e4), cycles < 1e3


def _train(method: str, data: Tensor, rows: Tensor, mask: Tensor, head: Tensor, l1: float) -> Tensor:
    """Edge strengths, resample x cause x effect. `rows` holds the minibatch of each step and resample."""
    batch, size = mask.shape[:2]
    # The last input is the constant 1, whose weights are the biases.
    inner = torch.zeros(batch, size + 1, HIDDEN, size, device=data.device)
    offset = torch.zeros(batch, 1, size, device=data.device)
    optimiser = torch.optim.Adam([inner, head, offset], betas=(0.9, 0.99), eps=1e-12, fused=True)
    weights, mask = inner[:, :size], mask[:, :, None]
    first, last = _FIT_WEIGHTS[method]
    variance = torch.ones(batch, 1, size, device=data.device)
    for step, minibatch in enumerate(rows):
        progress = step / len(rows)
        fit_weight = first * (last / first) ** (int(progress * _STAGES) / (_STAGES - 1))
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * (1 - progress) ** 2 + 1e-4
        # Gradients are written out: on networks this small, autograd would cost more than the arithmetic.
        inputs = data[minibatch]
        hidden = (inputs @ inner.flatten(2)).sigmoid_().unflatten(2, (HIDDEN, size))
        error = (hidden * head).sum(dim=2) + offset - inputs[..., :size]
        if method == "dagma":  # a Gaussian log likelihood with a variance per variable, where NOTEARS has squared error
            variance.lerp_(error.square().mean(dim=1, keepdim=True), 0.05)
            error /= variance + 0.01
        error /= MINIBATCH
        offset.grad = error.sum(dim=1, keepdim=True)
        pulled = hidden * error[:, :, None]
        head.grad = pulled.sum(dim=1, keepdim=True) + DECAY * head
        pulled = torch.addcmul(pulled, pulled, hidden, value=-1)
        inner.grad = (inputs.mT @ pulled.flatten(2)).view_as(inner) * head
        slope, in_domain = _acyclicity_slope(method, weights.square().sum(dim=2))
        inner.grad[:, :size] += weights * (DECAY + 2 / fit_weight * slope[:, :, None]) + l1 * weights.sign()
        optimiser.step()
        weights *= mask * torch.where(in_domain, 1.0, 0.8)[..., None]
    return weights.square().sum(dim=2).sqrt()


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
    """One DAG for each standardised table (rows x variables)."""
    device, size = resolve_device(device), tables[0].shape[1]
    generators = [np.random.default_rng(seed) for seed in seeds]
    heads = np.stack([rng.uniform(-1, 1, (1, HIDDEN, size)) / math.sqrt(HIDDEN) for rng in generators])
    ends = np.cumsum([len(table) for table in tables])
    rows = [
        rng.integers(end - len(table), end, (int(steps), MINIBATCH))
        for rng, table, end in zip(generators, tables, ends)
    ]
    data = np.column_stack([np.concatenate(tables), np.ones(ends[-1])])

    def floats(array: np.ndarray) -> Tensor:
        return torch.tensor(array, dtype=torch.float32, device=device)

    with one_torch_thread():
        minibatches = torch.tensor(np.stack(rows, axis=1), device=device)
        strengths = (
            _train(method, floats(data), minibatches, floats(np.stack(allowed)), floats(heads), l1).cpu().numpy()
        )
    if not np.isfinite(strengths).all():
        raise FloatingPointError("training diverged")
    return [without_cycles(strength * (strength > threshold))[0] for strength in strengths]
