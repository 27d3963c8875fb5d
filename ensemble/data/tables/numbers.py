"""Numbers as people write them: with groups of digits, a currency, a unit or a bound."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import InputError

_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|RUB|KRW|SGD|HKD|AED|NGN|KES|IDR"
CURRENCY = rf"[A-Z]{{0,2}}\$|[€£¥₹₩₽₺₪฿₫₦]|^(?:{_CODES}) |^(?:Rs|kr|Rp)\.? ?"
# These change at most a column's unit, or point to a footnote. A spreadsheet writes ="850" to keep a number as text.
_DECORATION = rf'{CURRENCY}|%|^="|"$|\*+$'
_GROUP_MARK = "([0-9])['\u2019]([0-9]{3})"
_DASH = "[-\u2013\u2014]"
_ACCOUNTING_ZERO = rf"^(?:(?:{CURRENCY})\s*{_DASH}|{_DASH}\s*(?:{CURRENCY}))$"
_LETTERS = "A-Za-zµ°À-\u052f\u3040-\ud7a3"  # the class of all letters takes 20 ms to compile
_PARTS = (
    r"^(?P<bound>[<>≤≥]?)=? ?(?P<digits>[-+]?[.,]?\d(?:[\d., ]*[\d.,])?(?:[eE][-+]?\d+)?)"
    rf" ?(?P<unit>(?:[{_LETTERS}/][{_LETTERS}/²³^·.]{{0,11}}[23]?(?: [{_LETTERS}]{{1,8}})?)?)$"
)
_ONE_GROUP = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_SAMPLED_CELLS = 100_000


class Written(NamedTuple):
    """The parts of each cell. Its value is NaN if it is no number."""

    values: np.ndarray
    bounds: np.ndarray  # such as "<", or ""
    units: np.ndarray  # such as "kg" or "K", or ""


def _pattern(decimal: str) -> str:
    point = re.escape(decimal)
    group = "[, ]" if decimal == "." else "[. ]"
    in_lakhs = r"|[1-9]\d?(?:,\d\d)+,\d{3}" * (decimal == ".")  # as in India
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+{in_lakhs})"
    return rf"[-+]?(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?"


def plain_numbers(text: pd.Series) -> np.ndarray | None:
    """The fast way: all cells as Python would read them, or None."""
    cells = pa.array(text)
    try:
        pc.cast(cells[:20], pa.float64())  # a failing cast is slow, so most columns of words fail here
        return pc.cast(cells, pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _parts(text: pd.Series) -> pd.DataFrame:
    """Each cell's bound, digits and unit, or three empty strings."""
    if len(text) < 200:
        text = text.astype(object)  # Python keeps its compiled patterns; Arrow compiles them at each call
    text = text.str.replace(_ACCOUNTING_ZERO, "0", regex=True).str.replace(_DECORATION, "", regex=True)
    for _ in range(2):  # the matches in 1'234'567 overlap
        text = text.str.replace(_GROUP_MARK, r"\1\2", regex=True)
    text = text.str.replace("[\u00a0\u202f\u2009]|^'|'$", "", regex=True)
    text = text.str.replace(r"^(\d.*)\+$", r"≥\1", regex=True).str.replace(r"^>=", "≥", regex=True)
    text = text.str.replace("\u2212", "-").str.strip().str.replace(r"^([-+(]) +", r"\1", regex=True)
    text = text.str.replace(r"^\((.*?) *\)$", r"-\1", regex=True).str.replace(r"^(.*\d)-$", r"-\1", regex=True)
    found = pc.extract_regex(pa.array(text, pa.large_string(), from_pandas=True), _PARTS)
    parts = {name: pc.struct_field(found, name).fill_null("") for name in ("bound", "digits", "unit")}
    return pa.table(parts).to_pandas()


def written(text: pd.Series, decimal: str) -> Written:
    parts = _parts(text)
    digits = parts.digits.where(parts.digits.str.fullmatch(_pattern(decimal)), "nan")
    digits = digits.str.replace("[, ]" if decimal == "." else "[. ]", "", regex=True).str.replace(",", ".")
    return Written(digits.astype("float64").to_numpy(), parts.bound.to_numpy(object), parts.unit.to_numpy(object))


def written_numbers(text: pd.Series, decimal: str) -> np.ndarray:
    """Each cell's value, or NaN where it is not a bare number with this decimal mark."""
    values, bounds, units = written(text, decimal)
    return np.where((bounds == "") & (units == ""), values, np.nan)


def _doubt(cell: str, name: object) -> InputError:
    as_decimal, as_group = (",", ".") if "," in cell else (".", ",")
    whole = re.sub("[.,]", "", cell)
    return InputError(
        f"in column {name!r}, {cell!r} could have a decimal mark or a thousands separator. "
        f"If it means {whole}, add --decimal {as_group!r}; if {int(whole) / 1000:g}, add --decimal {as_decimal!r}"
    )


def decimal_mark(cells: pd.DataFrame) -> str:
    """The decimal mark that the table's cells imply. Raises an error where 1,234 or 1.234 could mean two things."""
    places = [place for place, kind in enumerate(cells.dtypes.tolist()) if isinstance(kind, pd.StringDtype)]
    if not places or not len(cells):
        return "."
    sample = cells.iloc[:: max(1, len(cells) // min(2000, _SAMPLED_CELLS // len(places) + 1)), places]
    text = pd.Series(sample.to_numpy(object).ravel("F"), dtype="str").fillna("")
    if not text.str.contains(r",|\.\d{3}(?:\D|$)").any():  # nothing could be a decimal comma or a group of digits
        return "."
    found = pd.DataFrame({"column": np.repeat(sample.columns, len(sample)), "text": text})
    found = found[text.str.contains(r"\d")].drop_duplicates()
    digits = _parts(found.text).digits.set_axis(found.index)
    with_point, with_comma = (digits.str.fullmatch(_pattern(mark)) for mark in ".,")
    # Some IP addresses and versions look like numbers too, but not most in their column.
    is_numeric = (with_point | with_comma).groupby(found.column).transform("mean") > 0.5
    points = int((is_numeric & with_point & ~with_comma).sum())
    commas = int((is_numeric & with_comma & ~with_point).sum())
    if points or commas:
        return "," if commas > points else "."

    separator = cells.attrs.get("separator")
    is_doubtful = is_numeric & digits.str.fullmatch(_ONE_GROUP)
    for name, own in digits[is_doubtful].groupby(found.column):
        if own.str.contains(",", regex=False).any():
            is_open = separator != ","  # such a file has decimal points
        else:
            # Beside 850, 2.631 is no rounded decimal, for then some cells would have fewer digits.
            whole = digits[found.column == name].str.fullmatch(r"[-+]?[1-9]\d{0,2}").sum()
            is_open = separator == ";" or (separator is not None and whole >= 3)
        if is_open:
            raise _doubt(own.iloc[0], name)
    return "."


def are_whole(values: np.ndarray) -> bool:
    """Missing values do not count."""
    return not np.nansum(values % 1)
