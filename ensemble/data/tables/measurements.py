"""A column whose cells say more than a number: a unit, K or M, a detection limit, or a duration."""

import math
import re
import shlex
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import listed
from .numbers import CURRENCY, written
from .options import MAX_CODES

_MULTIPLES = {"": 1.0, "k": 1e3, "m": 1e6, "mn": 1e6, "mio": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9}
_DAY = 86_400.0
# Units that convert into each other, by their size.
_DIMENSIONS: tuple[dict[str, float], ...] = (
    {"µg": 1e-9, "mcg": 1e-9, "mg": 1e-6, "g": 1e-3, "kg": 1, "oz": 0.028349523125, "lb": 0.45359237},
    {"mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mi": 1609.344, "mile": 1609.344},
    {"ml": 1e-3, "cl": 1e-2, "l": 1},
    {"b": 1, "byte": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    {"ms": 1e-3, "s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600}
    | {"d": _DAY, "day": _DAY, "week": 7 * _DAY, "month": 30.4375 * _DAY, "yr": 365.25 * _DAY, "year": 365.25 * _DAY},
)
_UNSTATED_LIMIT = r"(?i)< ?(?:lod|l?loq|m?dl)|bdl|blq|bloq"
_WITH_COLONS = r"\d{1,6}:[0-5]\d(?::[0-5]\d)?(?:[.,]\d+)?"
_WITH_WORDS = r"(?:\d{1,5} ?(?:days?|d|hours?|hr|h|min|m|sec|s),? ?){1,4}(?:\d\d?:\d\d:\d\d(?:\.\d+)?)?"


class Measurements(NamedTuple):
    values: np.ndarray  # NaN where a cell is no number
    is_bare: bool = True  # whether the values say all that the cells do
    note: str = ""  # on how they were read


def _singular(unit: str) -> str:
    unit = unit.casefold().replace("μ", "µ").rstrip(".")
    return unit.removesuffix("s") if len(unit) > 2 else unit


def _convert_or_drop(name: str) -> str:
    return f"convert them, or leave it out with --drop {shlex.quote(name)}"


def _factors(name: str, units: Counter[str], is_varied: bool, has_fractions: bool) -> tuple[dict[str, float], str]:
    """What to multiply each unit by, and a note. Cells of any other unit are no numbers, as in 2a, 1st or 12B."""
    stated = Counter({unit: count for unit, count in units.items() if unit})
    usual, count = stated.most_common(1)[0]
    if len(units) == 1:
        return {usual: 1.0}, ""
    sizes = {_MULTIPLES.get(unit) for unit in stated}
    if None not in sizes and (1e3 in sizes or (1e6 in sizes and is_varied)):
        return _MULTIPLES, "K, M and B stand for thousands, millions and billions"
    if len(stated) > 1 and (same := next((own for own in _DIMENSIONS if own.keys() >= stated.keys()), None)):
        return {unit: size / same[usual] for unit, size in same.items()}, f"all values are converted to {usual}"
    is_known = len(usual) > 1 and any(usual in own for own in _DIMENSIONS)
    if count > 0.8 * stated.total() and is_varied and (is_known or count > units[""]):
        return {usual: 1.0, "": 1.0}, ""
    if is_varied and has_fractions and 1 < len(stated) < 5 and stated.total() > units[""]:
        raise InputError(f"column {name!r} mixes the units {listed(list(stated))}; {_convert_or_drop(name)}")
    return {"": 1.0}, ""


def _refuse_two_currencies(name: str, labels: pd.Series) -> None:
    found = {sign[0].strip() for label in labels[:5000].tolist() if (sign := re.search(CURRENCY, label))}
    if len(found) > 1:
        raise InputError(f"column {name!r} mixes the currencies {listed(sorted(found))}; {_convert_or_drop(name)}")


def _within_bounds(values: np.ndarray, bounds: np.ndarray, lacks_limit: np.ndarray) -> np.ndarray:
    """Below a detection limit L, a value is taken as L / sqrt(2) (Hornung and Reed 1990). Others just pass theirs."""
    measured = np.unique(values[(bounds == "") & ~np.isnan(values)])
    if len(measured) < 3:  # classes, such as <=50K and >50K
        return np.where(bounds == "", values, np.nan)
    step = np.diff(measured).min()
    values = np.where(lacks_limit, measured[0], values)
    below = np.where(values > 0, values / math.sqrt(2), values - step)
    return np.select([np.isin(bounds, ("<", "≤")) | lacks_limit, bounds != ""], [below, values + step], values)


def _durations(labels: pd.Series) -> Measurements | None:
    has_colons = labels.str.fullmatch(_WITH_COLONS)
    if has_colons.mean() > 0.5:
        fields = labels.where(has_colons, "nan").str.replace(",", ".").str.split(":")
        values = np.array([sum(float(field) * 60**place for place, field in enumerate(own[::-1])) for own in fields])
        first = int(has_colons.argmax())
        unit = "seconds" if (fields.str.len() == 3).any() else "seconds, or minutes if it is h:mm"
        return Measurements(values, False, f"a duration such as {labels.iloc[first]} is {values[first]:g} {unit}")
    has_words = labels.str.fullmatch(_WITH_WORDS)
    if has_words.mean() > 0.5 and labels[has_words].str.contains(r"\d\D+\d").any():
        spans = pd.to_timedelta(labels.where(has_words).str.replace(r"(\d ?)d\b", r"\1D", regex=True), errors="coerce")
        return Measurements(spans.dt.total_seconds().to_numpy(), False, "durations are in seconds")
    return None


def measurements(name: str, labels: pd.Series, decimal: str) -> Measurements:
    """The values of a column's distinct labels."""
    values, bounds, units = written(labels, decimal)
    is_number = ~np.isnan(values)
    if not is_number.all() and (durations := _durations(labels)):
        return durations
    is_varied = len(np.unique(values[is_number])) > MAX_CODES
    if is_varied:
        _refuse_two_currencies(name, labels[is_number])
    if labels[is_number].str.endswith(")").any() and not (values == 0).any():  # accounts write 0 as a dash
        values = np.where(labels.isin(["-", "\u2013", "\u2014"]), 0.0, values)
    notes = []
    has_unit = is_number & (units != "")
    if has_unit.any():
        codes, spellings = pd.factorize(units)
        singular = np.array(list(map(_singular, spellings)), object)[codes]
        is_bare_zero = (values == 0) & ~has_unit  # 0 needs no unit
        counts = Counter(singular[is_number & ~is_bare_zero].tolist())
        factors, note = _factors(name, counts, is_varied, has_fractions=bool((values[has_unit] % 1).any()))
        scaled = values * pd.Series(singular).map(factors).to_numpy(float)
        values = np.where(is_bare_zero, 0.0, [float(f"{value:.15g}") for value in scaled] if note else scaled)
        notes.append(note)
    lacks_limit = labels.str.fullmatch(_UNSTATED_LIMIT).to_numpy()
    has_bound = (bounds != "") | lacks_limit
    if has_bound.any():
        values = _within_bounds(values, bounds, lacks_limit)
        first = int(has_bound.argmax())
        if not np.isnan(values[first]):
            notes.append(
                f"a value past a detection limit, such as {labels.iloc[first]}, is read as {values[first]:.4g}"
            )
    return Measurements(values, not (has_unit.any() or has_bound.any()), "; ".join(filter(None, notes)))
