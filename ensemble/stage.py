"""A step of a run whose values can be cached, or computed elsewhere."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

Values = dict[str, Any]  # arrays, and whatever JSON can hold


@dataclass(frozen=True)
class Stage:
    name: str
    inputs: list[Any]  # all that the values depend on, besides the code and the device
    compute: Callable[[], Values]
    device: str = "cpu"  # as the user asked for it


def digest_of(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
