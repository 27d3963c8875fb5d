"""Fitting one network to examples."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from ...vote.links.network import LinkNetwork
from ..keys import key_of, link_fitting_code
from ..loop import Objective, fit, parameters_of
from ..schedule import Schedule
from .corpus import Arrays
from .store import read_portion

_PAIRS_IN_A_BATCH = 1500
_JITTER = 0.08  # noise on the features, so that the network does not overfit the details of the simulator


def _batches(examples: Sequence[Arrays], rng: np.random.Generator) -> list[list[Arrays]]:
    by_size = defaultdict(list)
    for place in rng.permutation(len(examples)):
        by_size[len(examples[place]["is_link"])].append(examples[place])
    batches = []
    for size, alike in by_size.items():
        count = int(np.clip(_PAIRS_IN_A_BATCH // size**2, 1, 48))
        batches += [alike[start : start + count] for start in range(0, len(alike), count)]
    return [batches[place] for place in rng.permutation(len(batches))]


def _loss(network: LinkNetwork, batch: list[Arrays], _: np.random.Generator) -> torch.Tensor:
    features, is_link, is_known = (
        torch.from_numpy(np.stack([example[part] for example in batch])).float()
        for part in ("features", "is_link", "is_known")
    )
    log_odds = network(features + _JITTER * torch.randn_like(features))
    loss = binary_cross_entropy_with_logits(log_odds, is_link, is_known, reduction="sum")
    return loss / is_link.shape[1] / 100  # each variable counts alike


def fit_network(portions: Sequence[Path], schedule: Schedule, folder: Path, seed: int) -> Arrays:
    examples = [example for path in portions for example in read_portion(path)]
    objective = Objective(partial(LinkNetwork, len(examples[0]["names"])), partial(_batches, examples), _loss)
    key = key_of(link_fitting_code(), [path.name for path in portions], schedule, seed)
    return parameters_of(fit(objective, schedule, seed, folder / "models" / f"{key}.pt"))
