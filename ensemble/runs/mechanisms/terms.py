"""The terms of a mechanism's regression. They use the user's units and labels, so they apply to any table."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...data.designs.levels import as_numeric
from ...data.tables.table import Table
from ...stats.curves import hinge


def digest_of(label: str) -> str:
    """A run does not store the labels of categories, which may name people."""
    return hashlib.sha256(label.encode()).hexdigest()[:12]


class Cells:
    """Some rows of a table, as numbers and labels."""

    def __init__(self, table: Table, rows: np.ndarray) -> None:
        self._table = table
        self._rows = rows
        self._place = {name: place for place, name in enumerate(table.variables)}

    def __len__(self) -> int:
        return len(self._rows)

    def numbers(self, name: str) -> np.ndarray:
        """NaN throughout for categories that stand for no numbers."""
        column, values = self._table.columns[self._place[name]], self._table.values[self._place[name], self._rows]
        if not column.categories:
            return column.scale.centre + column.scale.unit * values.astype(float)
        quantity = as_numeric(column, values) if column.numbers else None
        return np.full(len(values), np.nan) if quantity is None else quantity[1]

    def _labels(self, name: str) -> dict[str, str]:
        return {digest_of(label): label for label in self._table.categories[self._place[name]]}

    def label(self, name: str, digest: str) -> str:
        return self._labels(name).get(digest, "a category that no longer occurs")

    def has_label(self, name: str, digest: str) -> np.ndarray:
        digests = list(self._labels(name))
        values = self._table.values[self._place[name], self._rows]
        return np.where(np.isnan(values), np.nan, values == (digests.index(digest) if digest in digests else -1))


@dataclass(frozen=True)
class Factor:
    """One category's indicator, or (number - centre) / unit, or the linear spline term of that at a knot."""

    variable: str
    label: str | None = None  # its digest
    centre: float = 0.0
    unit: float = 1.0
    knot: float | None = None

    def values(self, cells: Cells) -> np.ndarray:
        if self.label is not None:
            return cells.has_label(self.variable, self.label)
        scores = (cells.numbers(self.variable) - self.centre) / self.unit
        return scores if self.knot is None else hinge(scores, self.knot)


Term = tuple[Factor, ...]  # their product; the empty one is the constant


def is_linear(term: Term) -> bool:
    return len(term) == 1 and term[0].knot is None


def design_of(terms: Sequence[Term], cells: Cells) -> np.ndarray:
    """Terms x rows."""
    known = {factor: factor.values(cells) for factor in {factor for term in terms for factor in term}}
    return np.array([np.prod([np.ones(len(cells)), *map(known.__getitem__, term)], axis=0) for term in terms])
