"""Training one network on stored lessons."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, logsigmoid

from ..competence.network import Batch, Judge
from ..devices import one_torch_thread
from ..votes.states import NONE
from .lessons import Lesson
from .variants import Example, example

_TABLES_PER_STEP, _LEARNING_RATE, _WEIGHT_DECAY = 24, 4e-3, 0.05
_EPOCHS = 40
_HIDDEN_WEIGHT = 0.6  # of the loss on hidden causes, beside that on edges
_GAP_WEIGHT = 0.15  # one factor makes hundreds of such pairs, which are one fact
# Many sums give one posterior. This small price on squares picks the one that spreads it over the voters that agree.
_TERM_PRICE = 6e-4


def _loss_on_gaps(membership: Tensor, examples: Sequence[Example]) -> Tensor:
    """For hidden causes among the pairs that have no edge, and that nobody proposed."""
    firsts = np.cumsum([0, *(len(own.briefing.columns) for own in examples)])
    gaps = np.vstack([own.gaps + np.array([first, first, 0]) for own, first in zip(examples, firsts)])
    a, b, is_confounded = torch.tensor(gaps.T.copy(), device=membership.device)
    log_odds = membership.index_select(0, a) + membership.index_select(0, b)
    return _GAP_WEIGHT * binary_cross_entropy_with_logits(log_odds, is_confounded.float(), reduction="sum")


def mean_loss(judge: Judge, examples: Sequence[Example], device: str) -> Tensor:
    """The negative log likelihood of the true states under the knowledge, for each table."""
    batch = Batch.of([own.briefing for own in examples], device)
    states, is_allowed, is_confounded = (
        torch.tensor(np.concatenate([getattr(own, part) for own in examples]), device=device)
        for part in ("states", "is_allowed", "is_confounded")
    )
    edges, gaps = batch.arcs.new_tensor(np.array([own.others for own in examples])).T
    found, count = judge(batch), len(states)
    terms = found.terms(batch)
    edge, direction = (found.prior + terms.sum(dim=1)).T
    ways = logsigmoid(edge[:count, None]) + logsigmoid(torch.stack([direction, -direction], dim=1)[:count])
    logits = torch.cat([ways.masked_fill(~is_allowed, -30), logsigmoid(-edge[:count, None])], dim=1)
    is_apart = states == NONE
    hidden = binary_cross_entropy_with_logits(found.hidden[is_apart], is_confounded[is_apart].float(), reduction="sum")
    hidden += _loss_on_gaps(found.membership, examples)
    loss = cross_entropy(logits, states, reduction="sum") - edges @ logsigmoid(edge[count:])
    loss -= gaps @ logsigmoid(-edge[count:])
    price = found.worth.square().sum() + found.prior.square().sum() / 8
    return (loss + _HIDDEN_WEIGHT * hidden + _TERM_PRICE * price) / len(examples)


def train(lessons: Sequence[Lesson], epochs: int, seed: int, device: str = "cpu") -> Judge:
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    judge, steps = Judge().to(device), math.ceil(len(lessons) / _TABLES_PER_STEP)
    optimiser = torch.optim.AdamW(judge.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, epochs * steps, pct_start=0.1)
    for _ in range(epochs):
        for chosen in np.array_split(rng.permutation(len(lessons)), steps):
            optimiser.zero_grad()
            mean_loss(judge, [example(lessons[number], rng) for number in chosen], device).backward()
            torch.nn.utils.clip_grad_norm_(judge.parameters(), 5.0)
            optimiser.step()
            schedule.step()
    return judge.eval()


def store_network(seed: int, lessons: Sequence[Path], root: Path, device: str) -> Path:
    """Its file, made unless it is there."""
    path = root / f"network-{seed}.safetensors"
    if not path.exists():
        with one_torch_thread():
            judge = train([Lesson.read(folder) for folder in lessons], _EPOCHS, seed, device)
        save_file(judge.cpu().half().state_dict(), path.with_suffix(".part"))
        path.with_suffix(".part").replace(path)
    return path
