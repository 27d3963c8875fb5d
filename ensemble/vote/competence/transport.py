"""The minimum Kantorovich estimator of the voting paper's appendix C.

The backward network sees one vote at a time, so the loss depends on the votes only through their
shares. Pairs with the same shares are therefore fitted once, and all restarts are one batch. Tensors
keep restarts and pairs as their last axes, where the arithmetic vectorises.
"""

import numpy as np
import torch
from torch import Tensor

from ...devices import one_torch_thread, resolve_device
from ..states import STATES
from .matrices import PaperCompetence

STEPS = 300
# The paper's 0.001 moves a logit by 0.5 at most in its 500 steps, which leaves the random start in place.
LEARNING_RATE = 0.05
NETWORK_RATE = 0.003
HIDDEN = 192
DIVERGENCE_WEIGHT = 0.001
GUMBEL_TEMPERATURE = 0.5
SINKHORN_TEMPERATURE, SINKHORN_ROUNDS = 0.1, 3
MEMORY_BUDGET = 1024**3
CPU_MEMORY_BUDGET = 32 * 1024**2
_BYTES_PER_ENTRY = 200  # of a competence matrix, with all that autograd keeps for it
_TINY = 1e-6


def diagonally_dominant(logits: Tensor) -> Tensor:
    """Stochastic matrices (axes 0 and 1), their rows softly permuted to put the most on the diagonal."""
    rows = logits.softmax(dim=1)
    assignment = (rows / SINKHORN_TEMPERATURE).exp()
    for _ in range(SINKHORN_ROUNDS):
        assignment = assignment / assignment.sum(dim=1, keepdim=True)
        assignment = assignment / assignment.sum(dim=0, keepdim=True)
    return _product(assignment.transpose(0, 1), rows)


def _product(left: Tensor, right: Tensor) -> Tensor:
    """The matrix product over the two leading axes, as a short sum that fuses well."""
    columns, rows = left.unsqueeze(2).unbind(1), right.unbind(0)
    total = columns[0] * rows[0]
    for column, row in zip(columns[1:], rows[1:]):
        total = torch.addcmul(total, column, row)
    return total


def _cross_entropy(observed: Tensor, predicted: Tensor, dim: int) -> Tensor:
    hit, miss = (predicted + _TINY).log(), (1 + _TINY - predicted).log()
    return -torch.lerp(miss, hit, observed).sum(dim)


def _loss(shares: Tensor, prior_logits: Tensor, matrix_logits: Tensor, backward: Tensor, gumbel: Tensor) -> Tensor:
    """Equation 11 for each restart and pair.

    shares: vote x expert x 1 x pair; backward (log probabilities) and gumbel: vote x state x restart x pair.
    """
    prior = prior_logits.softmax(dim=0)
    matrices = diagonally_dominant(matrix_logits)
    drawn = ((backward + gumbel) / GUMBEL_TEMPERATURE).softmax(dim=1)
    votes = torch.eye(STATES, device=shares.device)[:, :, None, None, None]
    rebuilt = _cross_entropy(votes, _product(drawn[:, :, None], matrices), dim=1)
    marginal = _cross_entropy(shares, _product(prior[None, :, None], matrices)[0], dim=0)
    middle = ((backward.exp() + prior) / 2).log()
    divergence = (backward.exp() * (backward - middle) + prior * ((prior + _TINY).log() - middle)).sum(dim=1) / 2
    return ((shares * (rebuilt + DIVERGENCE_WEIGHT * divergence[:, None])).sum(dim=0) + marginal).sum(dim=0)


def _fit(
    shares: Tensor, repeats: Tensor, restarts: int, chunk: int, generator: torch.Generator, steps: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Priors and matrices summed over the restarts, and the loss at each step. Never waits for the device."""
    device = shares.device
    experts = shares.shape[1]

    def normal(*shape: int, scale: float = 1.0) -> Tensor:
        return (torch.randn(shape, generator=generator).to(device) * scale).requires_grad_()

    parts = list(zip(shares.split(chunk, dim=-1), repeats.split(chunk)))
    priors = [normal(STATES, restarts, len(weight)) for _, weight in parts]
    matrices = [normal(STATES, STATES, experts, restarts, len(weight)) for _, weight in parts]
    network = [
        normal(restarts, STATES, HIDDEN),
        normal(restarts, 1, HIDDEN),
        normal(restarts, HIDDEN, STATES, scale=1 / HIDDEN),
    ]
    groups = [{"params": [*priors, *matrices], "lr": LEARNING_RATE}, {"params": network, "lr": NETWORK_RATE}]
    optimiser = torch.optim.Adam(groups, eps=1e-12, fused=True)
    history = torch.zeros(steps, device=device)
    for step in range(steps):
        optimiser.zero_grad()
        for (part, weight), prior, matrix in zip(parts, priors, matrices):
            # Row v of the first layer is its output for the one-hot vote v.
            backward = ((network[0] + network[1]).relu() @ network[2]).log_softmax(dim=2).permute(1, 2, 0)
            uniform = torch.rand((STATES, *prior.shape), generator=generator).to(device)
            gumbel = -(-uniform.clamp(_TINY, 1 - _TINY).log()).log()
            loss = (_loss(part, prior, matrix, backward[..., None], gumbel) * weight).sum()
            loss.backward()
            history[step] += loss.detach()
        optimiser.step()
    with torch.no_grad():
        return (
            torch.cat([prior.softmax(dim=0).sum(dim=-2) for prior in priors], dim=-1),
            torch.cat([diagonally_dominant(matrix).sum(dim=-2) for matrix in matrices], dim=-1),
            history,
        )


def estimate_by_transport(
    states: np.ndarray,
    *,
    restarts: int = 30,
    seed: int = 0,
    device: str = "cpu",
    steps: int = STEPS,
    memory_budget: int = MEMORY_BUDGET,
) -> tuple[PaperCompetence, float]:
    """From vote shares (experts x pairs x states). Also returns the share by which the loss still fell at the end."""
    device = resolve_device(device)
    experts = len(states)
    distinct, place, repeats = np.unique(states.round(6), axis=1, return_inverse=True, return_counts=True)
    shares = torch.tensor(distinct.transpose(2, 0, 1)[:, :, None].copy(), dtype=torch.float32, device=device)
    weight = torch.tensor(repeats / repeats.sum(), dtype=torch.float32, device=device)
    # On a CPU, batches that fit its cache are faster than larger ones.
    budget = memory_budget if device == "cuda" else min(memory_budget, CPU_MEMORY_BUDGET)
    room = max(1, budget // (_BYTES_PER_ENTRY * STATES**2 * experts))
    together = max(1, min(restarts, room // len(repeats)))
    generator = torch.Generator().manual_seed(seed)  # on the CPU, so that every device gets the same numbers
    prior = matrices = history = np.zeros(())
    with one_torch_thread():
        for done in range(0, restarts, together):
            sums = _fit(shares, weight, min(together, restarts - done), room, generator, steps)
            prior, matrices, history = (
                total + part.cpu().numpy() / restarts for total, part in zip((prior, matrices, history), sums)
            )
    *_, before, last = (part.mean() for part in np.array_split(history, min(10, steps)))
    place = place.ravel()
    competence = PaperCompetence(prior=prior.T[place], matrices=matrices.transpose(2, 3, 0, 1)[:, place])
    return competence, float(1 - last / before)
