"""The trained model of links."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy

from ...devices import one_torch_thread
from ...errors import RunError
from ..model_file import Network, model_bytes, read_model
from .features import Features

SHIPPED = Path(__file__).with_name("links.safetensors")


class Pool(NamedTuple):
    """log-odds(link) = of_model * the model's + of_vote * the vote's + constant"""

    of_model: float = 1.0
    of_vote: float = 0.0
    constant: float = 0.0

    def probability(self, by_model: np.ndarray, by_vote: np.ndarray) -> np.ndarray:
        """From those two log-odds."""
        return scipy.special.expit(self.of_model * by_model + self.of_vote * by_vote + self.constant)


class Trust(NamedTuple):
    """How much the rows as observed count. `levels.with_levels` has the formula."""

    share: float = 0.0
    of_refutation: float = 0.0
    of_direction: float = 0.0


@dataclass(frozen=True, eq=False)
class LinkModel:
    features: Sequence[str]
    networks: Sequence[Network]
    pool: Pool = Pool()
    trust: Trust = Trust()
    digest: str = ""

    @classmethod
    def of(cls, content: bytes) -> "LinkModel":
        file = read_model(content)
        card = file.card
        return cls(card["features"], file.networks, Pool(**card["pool"]), Trust(**card["trust"]), file.digest)

    def to_bytes(self, **about: Any) -> bytes:
        card = {"features": list(self.features), "pool": self.pool._asdict(), "trust": self.trust._asdict()}
        return model_bytes(card | about, self.networks)

    def log_odds(self, features: Features) -> np.ndarray:
        """Sources x targets."""
        if list(features.names) != list(self.features):
            raise RunError("the model of links was trained on other features; train it again")
        return self.predict(features.values)

    def predict(self, values: np.ndarray) -> np.ndarray:
        """From sources x targets x features."""
        import torch  # it takes seconds, and a cached run does without it

        from .network import LinkNetwork

        network = LinkNetwork(len(self.features))
        found = []
        with one_torch_thread(), torch.no_grad():
            for tensors in self.networks:
                network.load_state_dict({name: torch.tensor(values) for name, values in tensors.items()})
                found.append(network(torch.from_numpy(values).float()[None])[0].numpy())
        return np.mean(found, axis=0, dtype=float)


@cache
def shipped_link_model() -> LinkModel:
    return LinkModel.of(SHIPPED.read_bytes())
