"""A stage of a run, and whoever computes it. The flow and the in-process API differ only in their runner."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ..data.tables.table import Table

T = TypeVar("T")
Values = dict[str, Any]  # arrays, and whatever JSON can hold


@dataclass(frozen=True)
class Stage:
    name: str
    inputs: list[Any]  # all that the values depend on, besides the code and the device
    compute: Callable[[], Values]
    device: str = "cpu"  # as the user asked for it


class Runner:
    """Computes stages here, one after another."""

    def stage(self, stage: Stage) -> Values:
        return stage.compute()

    def stages(self, stages: Sequence[Stage]) -> list[Values]:
        """For stages that do not depend on each other, and that can be sent to other processes."""
        return [self.stage(stage) for stage in stages]

    def aside(self, name: str, work: Callable[[], T], table: Table | None = None) -> Callable[[], T]:
        """Let any workers begin on `work`, which carries `table`. Returns what to call for its result."""
        return work


def digest_of(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
