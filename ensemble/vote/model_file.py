"""The one file format of our trained models: safetensors, with several networks and a card that describes them."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from ..errors import InputError

Network = Mapping[str, np.ndarray]  # its parameters, by their names in torch
FORMAT_VERSION = 1
_CARD, _CHECKSUM = "card", "checksum"  # both are tensors of bytes, whose order in a file is fixed


class ModelFile(NamedTuple):
    card: dict[str, Any]
    networks: Sequence[Network]  # trained apart; their log-odds are averaged
    digest: str  # SHA-256 of the file


def _checksum(arrays: Mapping[str, np.ndarray]) -> bytes:
    return hashlib.sha256(save(dict(arrays))).digest()


def model_bytes(card: Mapping[str, Any], networks: Sequence[Network]) -> bytes:
    """A tensor's name starts with the number of its network."""
    arrays = {f"{number}.{name}": array for number, network in enumerate(networks) for name, array in network.items()}
    text = json.dumps({**card, "format_version": card.get("format_version", FORMAT_VERSION)})
    arrays[_CARD] = np.frombuffer(text.encode(), np.uint8)
    return save(arrays | {_CHECKSUM: np.frombuffer(_checksum(arrays), np.uint8)})


def read_model(content: bytes) -> ModelFile:
    try:
        arrays = load(content)
    except SafetensorError as error:
        raise InputError(f"it is damaged, or is not a safetensors file ({str(error).splitlines()[0]})") from error
    if not {_CARD, _CHECKSUM} <= arrays.keys():
        raise InputError("it does not name its inputs, so it was not made by python -m causal_ensemble.training")
    if arrays.pop(_CHECKSUM).tobytes() != _checksum(arrays):
        raise InputError("it is damaged: its checksum does not match")
    card = json.loads(arrays.pop(_CARD).tobytes())
    if card["format_version"] > FORMAT_VERSION:
        raise InputError(f"it has format {card['format_version']}; upgrade causal-ensemble")

    networks = defaultdict[int, dict[str, np.ndarray]](dict)
    for key, array in arrays.items():
        number, name = key.split(".", 1)
        networks[int(number)][name] = array
    return ModelFile(card, [networks[number] for number in sorted(networks)], hashlib.sha256(content).hexdigest())
