"""Asking the worth models. Their log-odds are averaged, so the vote stays a sum."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch

from ..devices import one_torch_thread
from ..errors import InputError
from ..files import Location
from .features import Features
from .inputs import Inputs
from .weights import Weights
from .worth_model import Batch, WorthModel


class MeanPrediction(NamedTuple):
    """The fields of `worth_model.Prediction`, for one table."""

    prior: np.ndarray
    worth: np.ndarray
    log_odds: np.ndarray
    hidden: np.ndarray
    membership: np.ndarray


@dataclass(frozen=True, eq=False)
class Predictor:
    inputs: Inputs
    models: Sequence[WorthModel]
    device: str

    @staticmethod
    @lru_cache(maxsize=2)
    def of(weights: Weights, device: str) -> Predictor:
        count = len({name.split(".")[0] for name in weights.tensors})
        with torch.random.fork_rng(devices=[]):  # making a layer draws numbers, and the user's stream is not ours
            models = [WorthModel(weights.card.inputs, weights.card.prior_width) for _ in range(max(count, 1))]
        together = torch.nn.ModuleList(models)
        together.load_state_dict({name: torch.tensor(array) for name, array in weights.tensors.items()})
        together.double().eval().to(device)
        return Predictor(weights.card.inputs, models, device)

    def __call__(self, features: Features) -> MeanPrediction:
        batch = Batch.of([features], self.device, torch.float64)
        with torch.no_grad(), one_torch_thread():
            predictions = [model(batch) for model in self.models]
            return MeanPrediction(*(torch.stack(field).mean(dim=0).cpu().numpy() for field in zip(*predictions)))


def require_usable(weights: Weights, location: Location) -> None:
    try:
        Predictor.of(weights, "cpu")
    except RuntimeError as error:
        raise InputError(f"cannot use the estimator file {location}: it is for a model of another shape") from error
