"""The one training loop. An epoch depends only on the seed, its number and the state before it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from ..destination import written_whole
from ..devices import one_torch_thread
from ..progress import Progress, say
from .schedule import Schedule

Model = TypeVar("Model", bound=nn.Module)
Batch = TypeVar("Batch")


@dataclass(frozen=True)
class Objective(Generic[Model, Batch]):
    """What differs between our models."""

    new_model: Callable[[], Model]
    batches: Callable[[np.random.Generator], Sequence[Batch]]  # of one epoch, in the order in which they are shown
    loss: Callable[[Model, Batch, np.random.Generator], Tensor]
    validation_loss: Callable[[Model], Tensor] | None = None


def _learning_rate(done: float, schedule: Schedule) -> float:
    """A linear rise and then half a cosine, as the share of steps that are `done` goes from 0 to 1."""
    if done < schedule.warm_up:
        return schedule.learning_rate * done / schedule.warm_up
    return schedule.learning_rate * (1 + math.cos(math.pi * (done - schedule.warm_up) / (1 - schedule.warm_up))) / 2


class _Trainer(Generic[Model, Batch]):
    def __init__(self, objective: Objective[Model, Batch], schedule: Schedule, seed: int) -> None:
        torch.manual_seed(seed)
        self.model = objective.new_model()
        self.epochs_done = 0
        self._optimiser = torch.optim.AdamW(self.model.parameters(), weight_decay=schedule.weight_decay, fused=True)
        self._objective = objective
        self._schedule = schedule
        self._seed = seed

    def run_epoch(self) -> float:
        """Returns the mean loss."""
        rng = np.random.default_rng([self._seed, self.epochs_done])
        torch.manual_seed(int(rng.integers(2**31)))  # for dropout
        self.model.train()
        batches = self._objective.batches(rng)
        losses = []
        for step, batch in enumerate(batches):
            done = (self.epochs_done + (step + 0.5) / len(batches)) / self._schedule.epochs
            self._optimiser.param_groups[0]["lr"] = _learning_rate(done, self._schedule)
            loss = self._objective.loss(self.model, batch, rng)
            self._optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(self.model.parameters(), self._schedule.largest_gradient)
            self._optimiser.step()
            losses.append(loss.detach())
        self.epochs_done += 1
        return float(torch.stack(losses).mean())

    def save(self, path: Path) -> None:
        state = {"model": self.model.state_dict(), "optimiser": self._optimiser.state_dict(), "done": self.epochs_done}
        with written_whole(path) as draft:
            torch.save(state, draft)

    def restore(self, path: Path) -> None:
        state = torch.load(path, weights_only=True)
        self.model.load_state_dict(state["model"])
        self._optimiser.load_state_dict(state["optimiser"])
        self.epochs_done = state["done"]


def fit(objective: Objective[Model, Batch], schedule: Schedule, seed: int, checkpoint: Path | None = None) -> Model:
    """It resumes from `checkpoint` if that exists, and writes it after every epoch."""
    with one_torch_thread(), Progress() as progress:
        trainer = _Trainer(objective, schedule, seed)
        if checkpoint and checkpoint.exists():
            trainer.restore(checkpoint)
        while trainer.epochs_done < schedule.epochs:
            progress.show(f"training model {seed}", trainer.epochs_done, schedule.epochs)
            figures = f"loss {trainer.run_epoch():.3f}"
            if checkpoint:
                trainer.save(checkpoint)
            if objective.validation_loss:
                with torch.no_grad():
                    figures += f", validation {objective.validation_loss(trainer.model.eval()):.3f}"
            say(f"model {seed}, epoch {trainer.epochs_done} of {schedule.epochs}: {figures}")
    return trainer.model.eval()


def parameters_of(model: nn.Module) -> dict[str, np.ndarray]:
    """At half precision, as a model's file holds them."""
    return {name: tensor.cpu().half().numpy() for name, tensor in model.state_dict().items()}
