"""The cells of a column that describes the design, as labels or as numbers."""

import numpy as np
import pandas as pd

from ...errors import InputError
from ..tables.labels import MISSING_MARKS, where
from ..tables.numbers import decimal_mark, written_numbers
from ..tables.options import TableOptions


def labels_of(cells: pd.Series, reading: TableOptions) -> pd.Series:
    """The cells as text, with "" for a missing value. A whole number reads the same whether or not it is a float."""
    if cells.dtype.kind == "f":
        cells = cells.map(lambda value: f"{value:.15g}", na_action="ignore")
    text = cells.astype("str").str.strip().fillna("")
    return text.mask(text.isin({*MISSING_MARKS, *reading.missing} - set(reading.not_missing)), "")


def numbers_of(cells: pd.Series, reading: TableOptions) -> np.ndarray:
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(float, na_value=np.nan)
    return written_numbers(labels_of(cells, reading), reading.decimal or decimal_mark(cells.to_frame()))


def refuse_first(is_bad: np.ndarray, cells: pd.Series, why: str) -> None:
    if is_bad.any():
        place = int(is_bad.argmax())
        cell = cells.iloc[place]
        shown = "is blank" if pd.isna(cell) or cell == "" else f"is {str(cell)!r}"
        raise InputError(f"{where(cells.index, place)}: {cells.name!r} {shown}, but {why}")


def unit_numbers(cells: pd.Series, reading: TableOptions) -> np.ndarray:
    labels = labels_of(cells, reading)
    refuse_first((labels == "").to_numpy(), cells, "every row needs its unit")
    return pd.factorize(labels, sort=True)[0]
