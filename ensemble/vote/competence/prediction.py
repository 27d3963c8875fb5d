"""Predictions of the worth models. Their log-odds are averaged, so the vote stays a sum."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...errors import InputError
from ...files import Location
from .features import Features
from .inputs import Inputs
from .weights import Weights
from .worth_arrays import Layers, predict

if TYPE_CHECKING:
    from .worth_model import WorthModel


class MeanPrediction(NamedTuple):
    """The fields of `worth_model.Prediction`, for one table."""

    prior: np.ndarray
    worth: np.ndarray
    log_odds: np.ndarray
    hidden: np.ndarray
    membership: np.ndarray


@dataclass(frozen=True, eq=False)
class Predictor:
    weights: Weights
    device: str

    @staticmethod
    @lru_cache(maxsize=2)
    def of(weights: Weights, device: str) -> Predictor:
        return Predictor(weights, device)

    @property
    def inputs(self) -> Inputs:
        return self.weights.card.inputs

    @cached_property
    def models(self) -> Sequence[WorthModel]:
        import torch

        from .worth_model import WorthModel

        with torch.random.fork_rng(devices=[]):  # initialising layers must not advance the user's random stream
            models = [WorthModel(self.inputs, self.weights.card.prior_width) for _ in self.weights.networks]
        for model, network in zip(models, self.weights.networks):
            model.load_state_dict({name: torch.tensor(array) for name, array in network.items()})
            model.double().eval().to(self.device)
        return models

    def by_torch(self, features: Features) -> MeanPrediction:
        import torch

        from .worth_model import Batch

        batch = Batch.of([features], self.device, torch.float64)
        with torch.no_grad():
            predictions = [model(batch) for model in self.models]
            return MeanPrediction(*(torch.stack(field).mean(dim=0).cpu().numpy() for field in zip(*predictions)))

    def __call__(self, features: Features) -> MeanPrediction:
        if self.device != "cpu":
            return self.by_torch(features)
        predictions = [predict(Layers(network), features) for network in self.weights.networks]
        return MeanPrediction(*(np.mean(field, axis=0) for field in zip(*predictions)))


def require_usable(weights: Weights, location: Location) -> None:
    try:
        _ = Predictor.of(weights, "cpu").models
    except RuntimeError as error:
        raise InputError(f"cannot use the estimator file {location}: its network has another shape") from error
