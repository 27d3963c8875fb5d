"""The file of the learned estimator's weights: tensors, and a card that says what they read and how they were made."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from ...errors import InputError
from ...files import Location, read_bytes
from ...plain import from_plain, to_plain
from .features import feature_names
from .inputs import Inputs

SHIPPED = str(files(__package__) / "learned.safetensors")
_FORMAT_VERSION = 1
_CARD, _CHECKSUM = "card", "checksum"  # both are tensors of bytes, whose order in a file is fixed


@dataclass(frozen=True)
class Card:
    inputs: Inputs
    features: dict[str, tuple[str, ...]]  # the names that those inputs gave, in the order that the model reads them
    prior_width: int = 24  # hidden units of the network that gives the prior
    recipe: dict[str, Any] | None = None
    validation: dict[str, dict[str, float]] = field(default_factory=dict)
    probe: dict[str, list[float]] = field(default_factory=dict)  # see `training.staleness`
    format_version: int = _FORMAT_VERSION


@dataclass(frozen=True, eq=False)
class Weights:
    """Of several worth models, trained apart. A tensor's name starts with the number of its model."""

    card: Card
    tensors: Mapping[str, np.ndarray]
    digest: str  # SHA-256 of the file


def weights_file(card: Card, tensors: Mapping[str, np.ndarray]) -> bytes:
    arrays = {**tensors, _CARD: np.frombuffer(json.dumps(to_plain(card)).encode(), np.uint8)}
    return save(arrays | {_CHECKSUM: np.frombuffer(_checksum(arrays), np.uint8)})


def _checksum(arrays: Mapping[str, np.ndarray]) -> bytes:
    return hashlib.sha256(save(dict(arrays))).digest()


def _card(arrays: dict[str, np.ndarray]) -> Card:
    """Takes the card and the checksum out of `arrays`."""
    if not {_CARD, _CHECKSUM} <= arrays.keys():
        raise InputError("it does not name its inputs, so python -m causal_ensemble.training did not write it")
    if arrays.pop(_CHECKSUM).tobytes() != _checksum(arrays):
        raise InputError("it is damaged: its checksum does not match")
    plain = json.loads(arrays.pop(_CARD).tobytes())
    if plain["format_version"] > _FORMAT_VERSION:
        raise InputError(f"it has format {plain['format_version']}; upgrade causal-ensemble")
    card = from_plain(Card, plain)
    if unknown := card.inputs.beyond(Inputs.declared()):
        raise InputError(f"it was made for other inputs: this version does not compute {unknown[0]!r}")
    if card.features != feature_names(card.inputs):
        raise InputError("it was made for other inputs: this version lays out its features in another way")
    return card


def read_weights(location: Location) -> Weights:
    content = read_bytes(location)
    try:
        tensors = load(content)
        return Weights(_card(tensors), tensors, hashlib.sha256(content).hexdigest())
    except InputError as error:
        raise InputError(f"cannot use the estimator file {location}: {error}") from error
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        cause = f"it is damaged, or no safetensors file of weights ({str(error).splitlines()[0]})"
        raise InputError(f"cannot use the estimator file {location}: {cause}") from error


@cache
def shipped_weights() -> Weights:
    return read_weights(SHIPPED)
