"""The labels that Stata and SPSS give to codes. A column keeps its codes, and the labels show them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
import pandas as pd

from .columns import Column
from .options import MAX_CODES, TableOptions
from .orders import is_scale
from .table import Kind

VALUE_LABELS = "value labels"  # the key of a frame's attrs


@dataclass(frozen=True, eq=False)
class ValueLabels:
    labels: Mapping[str, Mapping[float, str]]  # of each column's codes
    measures: Mapping[str, str]  # SPSS's nominal, ordinal or scale

    def __deepcopy__(self, memo: object) -> ValueLabels:
        """pandas copies a frame's attrs at every step."""
        return self


_NONE = ValueLabels({}, {})


def _declared(cells: pd.Series) -> tuple[Mapping[float, str], str]:
    found: ValueLabels = cells.attrs.get(VALUE_LABELS, _NONE)
    labels = found.labels.get(str(cells.name), {})
    if cells.dtype.kind in "iuf":  # Stata's missing values .a to .z have labels too
        labels = {code: label for code, label in labels.items() if not isinstance(code, str)}
    return labels, found.measures.get(str(cells.name), "")


def _of_every_code(cells: pd.Series) -> dict[float, str]:
    """The labels in the order of their codes. Empty unless every code has its own, unlike a scale with named ends."""
    labels = _declared(cells)[0]
    used = sorted(cells.dropna().unique()) if labels else []
    found = {code: labels[code].strip() for code in used if code in labels}
    return found if len(set(found.values())) == len(used) else {}


def as_labels(cells: pd.Series, is_ordinal: bool = False) -> pd.Series:
    if not (labels := _of_every_code(cells)):
        return cells
    is_ordered = is_ordinal or _declared(cells)[1] == "ordinal"
    return cells.map(labels).astype(pd.CategoricalDtype(list(labels.values()), is_ordered))


def _are_numbers(labels: Mapping[float, str]) -> bool:
    """Whether most labels repeat their code, as "18 years" does for 18."""
    return fmean(f"{code:.12g}" in re.findall(r"\d+(?:\.\d+)?", label) for code, label in labels.items()) >= 0.8


def codes_or_labels(cells: pd.Series, options: TableOptions, order: Sequence[str]) -> pd.Series:
    """The codes or the labels, whichever the column's type is inferred from. --missing and --ordinal take either."""
    labels, measure = _declared(cells)
    if not labels or cells.dtype.kind not in "iuf":
        return as_labels(cells)
    missing = [code for code, label in labels.items() if {f"{code:.12g}", label.strip()} & set(options.missing)]
    cells = cells.mask(cells.isin(missing))
    used = _of_every_code(cells)
    if not used or cells.name in options.continuous:
        return cells
    if order:
        return as_labels(cells) if set(order) & set(used.values()) else cells
    is_ordered = measure == "ordinal" or cells.name in options.ordinal or _are_numbers(used)
    has_many_names = len(used) > MAX_CODES and not is_ordered
    return as_labels(cells) if has_many_names or cells.name in options.categorical else cells


def with_labels(column: Column, cells: pd.Series, options: TableOptions) -> Column:
    """A column that was typed by its codes, with their labels as the names of its categories."""
    labels, measure = _declared(cells)
    by_code = {f"{code:.12g}": label.strip() for code, label in labels.items() if not isinstance(code, str)}
    shown = tuple(by_code[code] for code in column.categories if code in by_code)
    if not shown or len(set(shown)) < len(column.categories):
        return column
    is_ordered = measure == "ordinal" or cells.name in options.ordinal  # "scale" is SPSS's default for any number
    is_ordered = is_ordered or is_scale([shown[place] for place in np.argsort(column.numbers)])
    # Codes of regions have an order too, so without a sign that it means something, only some views use it.
    kind = column.kind if is_ordered else Kind.CATEGORICAL
    return replace(column, categories=shown, kind=kind)
