"""Training one worth model. An epoch depends only on the seed, its number and the state before it."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from ..destination import written_whole
from ..devices import one_torch_thread
from ..vote.competence.inputs import Inputs
from ..vote.competence.worth_model import WorthModel
from .augmentation import augmented_features, plain_features
from .loss import mean_loss
from .progress import Progress
from .recipes import Fitting
from .targets import targets_of
from .voting import VotedTable


def _learning_rate(done: float, fitting: Fitting) -> float:
    """A straight rise and then half a cosine, as the share of steps that are `done` goes from 0 to 1."""
    if done < fitting.warm_up:
        return fitting.learning_rate * done / fitting.warm_up
    return fitting.learning_rate * (1 + math.cos(math.pi * (done - fitting.warm_up) / (1 - fitting.warm_up))) / 2


class Trainer:
    def __init__(self, inputs: Inputs, tables: Sequence[VotedTable], fitting: Fitting, seed: int, device: str) -> None:
        torch.manual_seed(seed)
        self.model = WorthModel(inputs, fitting.prior_width).to(device)
        self.epochs_done = 0
        self._optimiser = torch.optim.AdamW(self.model.parameters(), weight_decay=fitting.weight_decay, fused=True)
        self._inputs = inputs
        self._tables = tables
        self._targets = [targets_of(table, fitting) for table in tables]
        self._fitting = fitting
        self._seed = seed

    def run_epoch(self) -> float:
        """Returns the mean loss."""
        fitting = self._fitting
        rng = np.random.default_rng([self._seed, self.epochs_done])
        torch.manual_seed(int(rng.integers(2**31)))  # for dropout
        self.model.train()
        steps = math.ceil(len(self._tables) / fitting.tables_per_step)
        losses = []
        for step, chosen in enumerate(np.array_split(rng.permutation(len(self._tables)), steps)):
            done = (self.epochs_done + (step + 0.5) / steps) / fitting.epochs
            self._optimiser.param_groups[0]["lr"] = _learning_rate(done, fitting)
            features = [augmented_features(self._tables[k], self._inputs, fitting.augmentation, rng) for k in chosen]
            loss = mean_loss(self.model, features, [self._targets[k] for k in chosen], fitting)
            self._optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), fitting.largest_gradient)
            self._optimiser.step()
            losses.append(loss.detach())
        self.epochs_done += 1
        return float(torch.stack(losses).mean())

    def loss_on(self, tables: Sequence[VotedTable]) -> float:
        features = [plain_features(table, self._inputs) for table in tables]
        targets = [targets_of(table, self._fitting) for table in tables]
        with torch.no_grad():
            return float(mean_loss(self.model.eval(), features, targets, self._fitting))

    def save(self, path: Path) -> None:
        state = {"model": self.model.state_dict(), "optimiser": self._optimiser.state_dict(), "done": self.epochs_done}
        with written_whole(path) as draft:
            torch.save(state, draft)

    def restore(self, path: Path) -> None:
        state = torch.load(path, weights_only=True)
        self.model.load_state_dict(state["model"])
        self._optimiser.load_state_dict(state["optimiser"])
        self.epochs_done = state["done"]


def fit_model(
    inputs: Inputs,
    training: Sequence[VotedTable],
    validation: Sequence[VotedTable],
    fitting: Fitting,
    seed: int,
    checkpoint: Path,
    device: str = "cpu",
) -> dict[str, np.ndarray]:
    """The model's tensors. It goes on from `checkpoint` if that is there, and writes it after every epoch."""
    with one_torch_thread():
        trainer = Trainer(inputs, training, fitting, seed, device)
        if checkpoint.exists():
            trainer.restore(checkpoint)
        progress = Progress(f"model {seed}, epoch", fitting.epochs, trainer.epochs_done)
        while trainer.epochs_done < fitting.epochs:
            loss = trainer.run_epoch()
            trainer.save(checkpoint)
            progress.show(trainer.epochs_done, f"loss {loss:.3f}, validation {trainer.loss_on(validation):.3f}")
    return {name: tensor.cpu().half().numpy() for name, tensor in trainer.model.state_dict().items()}
