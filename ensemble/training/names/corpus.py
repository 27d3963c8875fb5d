"""Names in tiers to learn from: those of real tables, and of studies that a language model invented.

All tiers are model-labelled. Each line of a file in `studies/` is one study, with `|` between its tiers.
"""

from collections.abc import Iterator
from importlib.resources import files
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...vote.names.model import Heading
from ..everyday import Labelled, labelled_tables

_MOST_CATEGORIES = 30


class Study(NamedTuple):
    field: str
    headings: list[Heading]
    tiers: np.ndarray  # the number of each column's
    is_real: bool = False


def _tier_numbers(tiers: list[list[str]] | tuple[tuple[str, ...], ...]) -> np.ndarray:
    return np.repeat(np.arange(len(tiers)), list(map(len, tiers)))


def invented_studies() -> Iterator[Study]:
    for path in sorted((files(__package__) / "studies").iterdir(), key=lambda path: path.name):
        for line in path.read_text("utf-8").splitlines():
            tiers = [tier.split() for tier in line.split("|")]
            headings = [Heading(name) for tier in tiers for name in tier]
            yield Study(path.name.removesuffix(".txt"), headings, _tier_numbers(tiers))


def _heading(column: pd.Series) -> Heading:
    has_labels = not pd.api.types.is_numeric_dtype(column) and column.nunique() <= _MOST_CATEGORIES
    return Heading(str(column.name), labels=list(map(str, column.dropna().unique())) if has_labels else ())


def real_study(table: Labelled) -> Study:
    headings = [_heading(column) for _, column in table.read().items()]
    return Study(table.field, headings, _tier_numbers(table.tiers), is_real=True)


def training_studies() -> list[Study]:
    return [*invented_studies(), *map(real_study, labelled_tables(held_out=False))]
