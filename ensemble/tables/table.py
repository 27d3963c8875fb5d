"""The typed, standardised table that every later stage reads."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

CONTINUOUS, CATEGORICAL, MIXED = KINDS = ("continuous", "categorical", "mixed")


def kind_of(levels: np.ndarray) -> str:
    return CATEGORICAL if levels.all() else MIXED if levels.any() else CONTINUOUS


@dataclass(frozen=True, eq=False)
class Table:
    """Variables in name order. `values` is variables x rows: z-scores or category codes, NaN if missing."""

    variables: tuple[str, ...]
    values: np.ndarray
    categories: tuple[tuple[str, ...], ...]  # empty for a continuous variable
    scales: np.ndarray  # standard deviations, in the user's units
    set_aside: dict[str, str] = field(default_factory=dict)
    notices: tuple[str, ...] = ()
    empty_rows: int = 0  # read, but without a value in any variable

    @property
    def rows(self) -> int:
        return self.values.shape[1]

    @cached_property
    def levels(self) -> np.ndarray:
        return np.array([len(names) for names in self.categories], np.int64)

    @property
    def kind(self) -> str:
        return kind_of(self.levels)

    @cached_property
    def fingerprint(self) -> str:
        digest = hashlib.sha256(json.dumps([self.variables, self.categories]).encode())
        digest.update(np.ascontiguousarray(self.values).data)
        return digest.hexdigest()

    def describe(self) -> dict[str, Any]:
        """How each column was handled, as stored in `run.json`."""
        missing = np.isnan(self.values).sum(axis=1).tolist()
        used = {
            name: {"type": CATEGORICAL if names else CONTINUOUS, "levels": list(names), "missing": holes}
            for name, names, holes in zip(self.variables, self.categories, missing)
        }
        return {"used": used, "set_aside": self.set_aside}
