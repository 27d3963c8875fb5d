"""The learned estimator's weights, and the card that says what they read and how they were made."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from ...errors import InputError
from ...files import Location, read_bytes
from ...plain import from_plain, to_plain
from ..model_file import ModelFile, Network, model_bytes, read_model
from .features import feature_names
from .inputs import Inputs

SHIPPED = str(files(__package__) / "learned.safetensors")


@dataclass(frozen=True)
class Card:
    inputs: Inputs
    features: dict[str, tuple[str, ...]]  # the names that those inputs gave, in the order that the model reads them
    prior_width: int = 24  # hidden units of the network that gives the prior
    recipe: dict[str, Any] | None = None
    validation: dict[str, dict[str, float]] = field(default_factory=dict)
    probe: dict[str, list[float]] = field(default_factory=dict)  # see `training.staleness`


@dataclass(frozen=True, eq=False)
class Weights:
    card: Card
    networks: Sequence[Network]
    digest: str = ""

    def to_bytes(self) -> bytes:
        return model_bytes(to_plain(self.card), self.networks)


def _checked(file: ModelFile) -> Weights:
    card = from_plain(Card, file.card)
    if unknown := card.inputs.beyond(Inputs.declared()):
        raise InputError(f"it was made for other inputs: this version does not compute {unknown[0]!r}")
    if card.features != feature_names(card.inputs):
        raise InputError("it was made for other inputs: this version lays out its features in another way")
    if not file.networks:
        raise InputError("it holds no network")
    return Weights(card, file.networks, file.digest)


def read_weights(location: Location) -> Weights:
    content = read_bytes(location)
    try:
        return _checked(read_model(content))
    except InputError as error:
        raise InputError(f"cannot use the estimator file {location}: {error}") from error
    except (KeyError, TypeError, ValueError) as error:
        cause = f"it is damaged, or holds another of our models ({str(error).splitlines()[0]})"
        raise InputError(f"cannot use the estimator file {location}: {cause}") from error


@cache
def shipped_weights() -> Weights:
    return read_weights(SHIPPED)
