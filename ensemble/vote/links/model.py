"""The trained model of links, and its file."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save

from ...devices import one_torch_thread
from ...errors import RunError
from .features import Features

SHIPPED = Path(__file__).with_name("links.safetensors")


class Pool(NamedTuple):
    """log-odds(link) = of_model * the model's + of_vote * the vote's + constant"""

    of_model: float = 1.0
    of_vote: float = 0.0
    constant: float = 0.0


@dataclass(frozen=True, eq=False)
class LinkModel:
    features: Sequence[str]
    networks: Sequence[Mapping[str, np.ndarray]]  # their log-odds are averaged
    pool: Pool = Pool()

    @classmethod
    def read(cls, path: Path) -> "LinkModel":
        with safe_open(path, "numpy") as file:
            card = json.loads(file.metadata()["card"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        networks = [dict(zip(tensors, of_one)) for of_one in zip(*tensors.values())]
        return cls(card["features"], networks, Pool(**card["pool"]))

    def to_bytes(self, **about: Any) -> bytes:
        stacked = {name: np.stack([network[name] for network in self.networks]) for name in self.networks[0]}
        card = {"features": list(self.features), "pool": self.pool._asdict(), **about}
        return save({name: values.astype(np.float16) for name, values in stacked.items()}, {"card": json.dumps(card)})

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.to_bytes()).hexdigest()

    def log_odds(self, features: Features) -> np.ndarray:
        """Sources x targets."""
        import torch  # it takes seconds, and a cached run does without it

        from .network import LinkNetwork

        if list(features.names) != list(self.features):
            raise RunError("the model of links was trained on other features; train it again")
        network = LinkNetwork(len(self.features))
        found = []
        with one_torch_thread(), torch.no_grad():
            for tensors in self.networks:
                network.load_state_dict({name: torch.tensor(values) for name, values in tensors.items()})
                found.append(network(torch.from_numpy(features.values).float()[None])[0].numpy())
        return np.mean(found, axis=0, dtype=float)


@cache
def shipped_link_model() -> LinkModel:
    return LinkModel.read(SHIPPED)
