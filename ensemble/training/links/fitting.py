"""Fitting one network to examples."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from ...devices import one_torch_thread
from ...vote.links.network import LinkNetwork
from .corpus import Example

_PAIRS_IN_A_BATCH = 1500
_RATE, _DECAY = 3e-3, 0.1
_JITTER = 0.08  # noise on the features, so that the network does not lean on the simulator's finest traits


def _batches(examples: Sequence[Example], rng: np.random.Generator) -> list[list[Example]]:
    by_size = defaultdict(list)
    for place in rng.permutation(len(examples)):
        by_size[len(examples[place].is_link)].append(examples[place])
    batches = []
    for size, alike in by_size.items():
        count = int(np.clip(_PAIRS_IN_A_BATCH // size**2, 1, 48))
        batches += [alike[start : start + count] for start in range(0, len(alike), count)]
    return [batches[place] for place in rng.permutation(len(batches))]


@one_torch_thread()
def fit_network(examples: Sequence[Example], epochs: int, seed: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    network = LinkNetwork(len(examples[0].features.names))
    batches = [batch for _ in range(epochs) for batch in _batches(examples, rng)]
    optimiser = torch.optim.AdamW(network.parameters(), _RATE, weight_decay=_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, total_steps=len(batches) + 1, pct_start=0.1)
    for batch in batches:
        features = torch.from_numpy(np.stack([example.features.values for example in batch])).float()
        is_link = torch.from_numpy(np.stack([example.is_link for example in batch])).float()
        size = is_link.shape[1]
        log_odds = network(features + _JITTER * torch.randn_like(features))
        losses = binary_cross_entropy_with_logits(log_odds, is_link, reduction="none") * (1 - torch.eye(size))
        optimiser.zero_grad()
        (losses.sum() / size / 100).backward()  # each variable counts alike
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
    return {name: values.numpy() for name, values in network.state_dict().items()}
