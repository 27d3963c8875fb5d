"""Numbers as people write them."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError

# Currency, percent signs and blanks between digit groups change at most a column's unit.
_DECORATION = "[$€£¥%\u00a0\u202f'\u2019]"
_AMBIGUOUS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


def _pattern(decimal: str) -> str:
    point = re.escape(decimal)
    group = "[, ]" if decimal == "." else "[. ]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+)"
    return rf"[-+]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?"


def plain_numbers(text: pd.Series) -> np.ndarray | None:
    """The fast way: all cells as Python would read them, or None."""
    cells = pa.array(text)
    try:
        pc.cast(cells[:20], pa.float64())  # a failing cast is slow, so most columns of words fail here
        return pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _undecorated(text: pd.Series) -> pd.Series:
    if len(text) < 200:
        text = text.astype(object)  # Python keeps its compiled patterns; Arrow compiles them at each call
    text = text.str.replace(_DECORATION, "", regex=True).str.replace("\u2212", "-").str.strip()
    return text.str.replace(r"^\((.*)\)$", r"-\1", regex=True).str.replace(r"^(.*\d)-$", r"-\1", regex=True)


def written_numbers(text: pd.Series, decimal: str) -> np.ndarray:
    """Each cell's value, or NaN where it is not a number with this decimal mark."""
    bare = _undecorated(text)
    digits = bare.where(bare.str.fullmatch(_pattern(decimal)), "nan")
    digits = digits.str.replace("[, ]" if decimal == "." else "[. ]", "", regex=True).str.replace(",", ".")
    return digits.astype("float64").to_numpy()


def decimal_mark(cells: pd.DataFrame) -> str:
    """The decimal mark that the table's cells imply. Raises an error where 1,234 could mean two things."""
    if not any(isinstance(kind, pd.StringDtype) for kind in cells.dtypes.tolist()):
        return "."
    sample = cells.iloc[:: max(1, len(cells) // 2000)]
    text = [column for _, column in sample.items() if isinstance(column.dtype, pd.StringDtype)]
    if not any(column.str.contains(",", regex=False).any() for column in text):
        return "."
    distinct = _undecorated(pd.concat(text).dropna().drop_duplicates())
    with_point, with_comma = (distinct.str.fullmatch(_pattern(mark)) for mark in ".,")
    points = int((with_point & ~with_comma).sum())
    commas = int((with_comma & ~with_point).sum())
    doubtful = distinct[distinct.str.fullmatch(_AMBIGUOUS) & distinct.str.contains(",", regex=False)]
    if points == commas == 0 and len(doubtful) and cells.attrs.get("separator") != ",":
        raise InputError(
            f"{doubtful.iloc[0]!r} could have a decimal comma or a thousands separator; "
            "say which with --decimal , or --decimal ."
        )
    return "," if commas > points else "."
