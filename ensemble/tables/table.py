"""The typed, standardised table that every later stage reads."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

import numpy as np

from ..notices import Notice

# The kinds of whole table, which experts declare that they can take.
CONTINUOUS, CATEGORICAL, MIXED = KINDS = ("continuous", "categorical", "mixed")
CONSTANT = "it is constant"  # the reason for setting such a column aside


def kind_of(levels: np.ndarray) -> str:
    return CATEGORICAL if levels.all() else MIXED if levels.any() else CONTINUOUS


class Kind(StrEnum):
    CONTINUOUS = "continuous"
    ZERO_INFLATED = "zero-inflated"
    COUNT = "count"
    ORDINAL = "ordinal"
    CATEGORICAL = "categorical"


class Role(StrEnum):
    MEASURED = "measured"
    CONTEXT = "context"  # set by the study's design, so that nothing in the table causes it


@dataclass(frozen=True)
class Scale:
    """How a quantity's values came from the user's: `transform`, then division by `unit`, then centring."""

    transform: str = "none"
    unit: float = 1.0


@dataclass(frozen=True)
class Variable:
    name: str
    kind: Kind
    categories: tuple[str, ...] = ()  # the label of each code; empty where the values are z-scores
    scale: Scale = Scale()
    numbers: tuple[float, ...] = ()  # what each code stands for, where the categories have an order
    parts: tuple[str, ...] = ()  # the dummy columns that it was made from
    is_coarse: bool = False  # equal values stand for unequal ones underneath, which each resample draws
    role: Role = Role.MEASURED
    lag: int = 0  # steps into the past

    @property
    def levels_in_order(self) -> list[str]:
        return [label for _, label in sorted(zip(self.numbers or range(len(self.categories)), self.categories))]

    @property
    def is_given(self) -> bool:
        """Whether the row's other variables cannot have caused it."""
        return self.role is Role.CONTEXT or self.lag > 0


@dataclass(frozen=True, eq=False)
class RowStructure:
    units: np.ndarray | None = None  # each row's unit, numbered from 0; None where rows are independent
    left_out: int = 0  # rows that were read, but add nothing


@dataclass(frozen=True, eq=False)
class Table:
    """Variables in name order. `values` is variables x rows: z-scores or category codes, NaN if missing."""

    columns: tuple[Variable, ...]
    values: np.ndarray
    structure: RowStructure = RowStructure()
    set_aside: dict[str, str] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def categories(self) -> tuple[tuple[str, ...], ...]:
        return tuple(column.categories for column in self.columns)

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
    def data_hash(self) -> str:
        """Of names, labels and values. Runs store it to recognise their table, so its recipe never changes."""
        digest = hashlib.sha256(json.dumps([self.variables, self.categories]).encode())
        digest.update(np.ascontiguousarray(self.values).data)
        return digest.hexdigest()

    @cached_property
    def fingerprint(self) -> str:
        """Of all that a fit can see, which leaves out the user's units."""
        design = [(own.kind, own.numbers, own.is_coarse, own.role, own.lag) for own in self.columns]
        units = b"" if self.structure.units is None else self.structure.units.tobytes()
        return hashlib.sha256(json.dumps([self.data_hash, design]).encode() + units).hexdigest()
