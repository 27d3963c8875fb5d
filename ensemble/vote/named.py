"""Arrays that carry the names of their last axis, so that nothing is ever read by its index."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Named:
    names: tuple[str, ...]
    values: np.ndarray  # ... x names

    def __post_init__(self) -> None:
        if self.values.shape[-1:] != (len(self.names),):
            raise ValueError(f"{len(self.names)} names do not fit an array of shape {self.values.shape}")

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[..., self.names.index(name)]

    def __contains__(self, name: str) -> bool:
        return name in self.names

    @classmethod
    def of(cls, arrays: Mapping[str, np.ndarray | float]) -> Named:
        return cls(tuple(arrays), np.stack([np.asarray(array) for array in arrays.values()], axis=-1))

    @classmethod
    def joined(cls, parts: Sequence[Named]) -> Named:
        names = tuple(name for part in parts for name in part.names)
        return cls(names, np.concatenate([part.values for part in parts], axis=-1))

    def prefixed(self, prefix: object) -> Named:
        text = f"{prefix}: "
        return Named(tuple(text + name for name in self.names), self.values)

    def selected(self, defaults: Mapping[str, float]) -> Named:
        """The entries that `defaults` names, in its order. One that is absent takes its default throughout."""
        if tuple(defaults) == self.names:
            return self
        shape = self.values.shape[:-1]
        return Named.of(
            {name: self[name] if name in self else np.full(shape, value) for name, value in defaults.items()}
        )
