"""Fitting one network to examples."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from ...vote.links.network import LinkNetwork
from ..loop import Objective, fit, parameters_of
from ..schedule import Schedule
from .corpus import Example

_PAIRS_IN_A_BATCH = 1500
_JITTER = 0.08  # noise on the features, so that the network does not overfit the details of the simulator


def _batches(examples: Sequence[Example], rng: np.random.Generator) -> list[list[Example]]:
    by_size = defaultdict(list)
    for place in rng.permutation(len(examples)):
        by_size[len(examples[place].is_link)].append(examples[place])
    batches = []
    for size, alike in by_size.items():
        count = int(np.clip(_PAIRS_IN_A_BATCH // size**2, 1, 48))
        batches += [alike[start : start + count] for start in range(0, len(alike), count)]
    return [batches[place] for place in rng.permutation(len(batches))]


def _loss(network: LinkNetwork, batch: list[Example], _: np.random.Generator) -> torch.Tensor:
    features = torch.from_numpy(np.stack([example.features.values for example in batch])).float()
    is_link = torch.from_numpy(np.stack([example.is_link for example in batch])).float()
    size = is_link.shape[1]
    log_odds = network(features + _JITTER * torch.randn_like(features))
    losses = binary_cross_entropy_with_logits(log_odds, is_link, reduction="none") * (1 - torch.eye(size))
    return losses.sum() / size / 100  # each variable counts alike


def fit_network(examples: Sequence[Example], epochs: int, seed: int) -> dict[str, np.ndarray]:
    objective = Objective(partial(LinkNetwork, len(examples[0].features.names)), partial(_batches, examples), _loss)
    schedule = Schedule(epochs, learning_rate=3e-3, warm_up=0.1, weight_decay=0.1, largest_gradient=1.0)
    return parameters_of(fit(objective, schedule, seed))
