"""Putting the numbers of one column on one scale: units, K and M, currencies and percentages."""

import re
import shlex
from collections import Counter

import numpy as np
import pandas as pd

from ...errors import InputError
from ...text import listed
from .numbers import CURRENCY
from .options import MAX_CODES

_DAY = 86_400.0
_MULTIPLES = {"": 1.0, "k": 1e3} | dict.fromkeys(("m", "mm", "mn", "mio", "million"), 1e6)
_MULTIPLES |= dict.fromkeys(("b", "bn", "billion"), 1e9)
# Units that convert into each other, by their size.
_DIMENSIONS: tuple[dict[str, float], ...] = (
    {"µg": 1e-9, "mcg": 1e-9, "mg": 1e-6, "g": 1e-3, "kg": 1, "oz": 0.028349523125, "lb": 0.45359237},
    {"mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3, "in": 0.0254, "ft": 0.3048, "mi": 1609.344, "mile": 1609.344},
    {"ml": 1e-3, "cl": 1e-2, "l": 1},
    {"b": 1, "byte": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    {"ms": 1e-3, "s": 1, "sec": 1, "second": 1, "min": 60, "minute": 60, "h": 3600, "hr": 3600, "hour": 3600}
    | {"d": _DAY, "day": _DAY, "week": 7 * _DAY, "month": 30.4375 * _DAY, "yr": 365.25 * _DAY, "year": 365.25 * _DAY},
)
_LAST_CLASS = 13  # of a school, where 3K and 6M are no amounts


def _singular(unit: str) -> str:
    unit = unit.casefold().replace("μ", "µ").rstrip(".")
    return unit.removesuffix("s") if len(unit) > 2 else unit


def _is_varied(values: np.ndarray) -> bool:
    return len(np.unique(values)) > MAX_CODES


def _mixture(name: str, what: str, found: list[str]) -> InputError:
    return InputError(
        f"column {name!r} mixes the {what} {listed(found)}. Write all its values on one scale, "
        f"or leave it out with --drop {shlex.quote(name)}"
    )


def _are_multiples(values: np.ndarray, units: np.ndarray) -> bool:
    sizes = {_MULTIPLES.get(unit) for unit in set(units)}
    has_fraction = values % 1 != 0
    if None in sizes or not (1e3 in sizes or (1e6 in sizes and _is_varied(values))):
        return False
    # Sizes of files have a B too, after whole numbers only.
    are_bytes = np.count_nonzero(units == "b") > 2 and has_fraction.any() and not has_fraction[units == "b"].any()
    return bool((has_fraction.any() or values.max() > _LAST_CLASS) and not are_bytes)


def _lie_among(values: np.ndarray, has_unit: np.ndarray) -> bool:
    """A unit on a few cells may be there because it is not that of the rest."""
    return bool(values[~has_unit].min() <= np.median(values[has_unit]) <= values[~has_unit].max())


def _factors(name: str, values: np.ndarray, units: np.ndarray) -> tuple[dict[str, float], str]:
    """What to multiply each unit by, and a note. Cells of any other unit are no numbers, as in 2a, 1st or 12B."""
    stated = Counter(filter(None, units))
    bare = len(units) - stated.total()
    usual, count = stated.most_common(1)[0]
    if count == len(units):
        return {usual: 1.0}, ""
    if len(stated) > 1 and (same := next((own for own in _DIMENSIONS if own.keys() >= stated.keys()), None)):
        return {unit: size / same[usual] for unit, size in same.items()}, f"all values are converted to {usual}"
    if _are_multiples(values, units):
        return _MULTIPLES, "K, M and B stand for thousands, millions and billions"
    if not _is_varied(values):
        return {"": 1.0}, ""
    is_known = len(usual) > 1 and any(usual in own for own in _DIMENSIONS)
    if count > 0.8 * stated.total() and (count > bare or (is_known and _lie_among(values, units == usual))):
        return {usual: 1.0, "": 1.0}, ""
    is_measured = (values[units != ""] % 1).any() or re.search("[°/]", usual)
    if is_measured and 1 < len(stated) < 5 and stated.total() > bare:
        raise _mixture(name, "units or flags", list(stated))
    return {"": 1.0}, ""


def in_one_unit(name: str, labels: pd.Series, values: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, str]:
    """The values of `labels`, which are all numbers with these units, and a note on any conversion."""
    currencies = {sign[0].strip() for label in labels[:5000].tolist() if (sign := re.search(CURRENCY, label))}
    if len(currencies) > 1 and _is_varied(values):
        raise _mixture(name, "currencies", sorted(currencies))
    is_percent = labels.str.contains("%", regex=False).to_numpy()
    fractions = np.abs(values[~is_percent])
    if (
        is_percent.any()
        and ((fractions > 0) & (fractions < 1)).any()
        and fractions.max() <= 1 < np.median(values[is_percent])
    ):
        return np.where(is_percent, values, 100 * values), "fractions are converted to percentages"
    if not units.any():
        return values, ""
    codes, spellings = pd.factorize(units)
    if {"K", "m"} <= set(spellings) and not currencies and values[units == "m"].min() >= 100:  # races of 5K and 800m
        spellings = np.where(spellings == "K", "km", spellings)
    units = np.array(list(map(_singular, spellings)), object)[codes]
    is_bare_zero = (values == 0) & (units == "")  # 0 needs no unit
    factors, note = _factors(name, values[~is_bare_zero], units[~is_bare_zero])
    scaled = np.where(is_bare_zero, 0.0, values * pd.Series(units).map(factors).to_numpy(float))
    if note:  # 1.1 * 1000 is not quite 1100, and counts must stay whole
        scaled = np.array([float(f"{value:.15g}") for value in scaled])
    return scaled, note
