"""The batches and losses with which a worth model is trained."""

import math
from collections.abc import Sequence

import numpy as np
from torch import Tensor

from ..vote.competence.inputs import Inputs
from ..vote.competence.worth_model import WorthModel
from .augmentation import augmented_features, plain_features
from .loop import Objective
from .loss import mean_loss
from .recipes import Fitting
from .targets import targets_of
from .voting import VotedTable


def worth_objective(
    inputs: Inputs, training: Sequence[VotedTable], validation: Sequence[VotedTable], fitting: Fitting, device: str
) -> Objective[WorthModel, np.ndarray]:
    """A batch is the places of some training tables."""
    targets = [targets_of(table, fitting) for table in training]

    def batches(rng: np.random.Generator) -> list[np.ndarray]:
        return np.array_split(rng.permutation(len(training)), math.ceil(len(training) / fitting.tables_per_step))

    def loss(model: WorthModel, chosen: np.ndarray, rng: np.random.Generator) -> Tensor:
        features = [augmented_features(training[k], inputs, fitting.augmentation, rng) for k in chosen]
        return mean_loss(model, features, [targets[k] for k in chosen], fitting)

    def validation_loss(model: WorthModel) -> Tensor:
        features = [plain_features(table, inputs) for table in validation]
        return mean_loss(model, features, [targets_of(table, fitting) for table in validation], fitting)

    return Objective(lambda: WorthModel(inputs, fitting.prior_width).to(device), batches, loss, validation_loss)
