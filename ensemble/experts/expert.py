"""What an expert declares about itself."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

from ..data.tables.table import KINDS

# The options of every search that maximises the local score.
SCORE_OPTIONS = {"penalty": 1.0, "sparsity": 0.5}


@dataclass(frozen=True)
class Expert:
    """An algorithm, and the data that it can take.

    `fit(sample, **options)` returns an adjacency matrix in the sample's variable order. With
    `uses_gpu`, it is `fit(samples, device, **options)` on up to `batch_size`, and returns one for each.
    """

    name: str
    fit: Callable[..., Any]
    kinds: tuple[str, ...] = KINDS
    options: Mapping[str, float] = field(default_factory=dict)
    version: str = "1"  # raise it when results change: cached fits are keyed on it
    batch_size: int = 1
    uses_gpu: bool = False
    min_rows_per_variable: float = 0.0
    max_variables: float = math.inf
    needs_lags: bool = False
    sees_hidden: bool = False  # its matrix holds the bits of `graphs.endpoints`
    package: str | None = None  # an optional dependency, which not every Python version supports

    @property
    def is_installed(self) -> bool:
        return self.package is None or find_spec(self.package) is not None

    def objection(self, kind: str, rows: int, variables: int, has_lags: bool = False) -> str | None:
        """Why this expert cannot fit such a table, if it cannot."""
        if self.needs_lags and not has_lags:
            return "it takes a series, so run discover with --lags"
        if not self.is_installed:
            return f"it needs the package {self.package}, which is not installed"
        if kind not in self.kinds:
            return f"it takes {' or '.join(self.kinds)} data, and this table is {kind}"
        if rows < self.min_rows_per_variable * variables:
            needed = math.ceil(self.min_rows_per_variable * variables)
            return f"it needs {needed} rows for {variables} variables, and has {rows}"
        if variables > self.max_variables:
            return f"it takes at most {self.max_variables:.0f} variables"
        return None
