"""A column whose cells may say more than a number: a unit, a duration or a detection limit."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...text import number
from .compounds import compound_amounts
from .numbers import written
from .units import in_one_unit

_UNSTATED_LIMIT = r"(?i)< ?(?:lod|l?loq|m?dl)|bdl|blq|bloq"


class Measurements(NamedTuple):
    values: np.ndarray  # NaN where a cell is no number
    is_bare: bool = True  # whether the values say all that the cells do
    note: str = ""  # on how they were read


def _within_bounds(values: np.ndarray, bounds: np.ndarray, lacks_limit: np.ndarray) -> np.ndarray:
    """Below a detection limit L, a value is taken as L / sqrt(2) (Hornung and Reed 1990). Others just pass theirs."""
    measured = np.unique(values[(bounds == "") & ~np.isnan(values)])
    if len(measured) < 3:  # classes, such as <=50K and >50K
        return np.where(bounds == "", values, np.nan)
    step = np.diff(measured).min()
    values = np.where(lacks_limit, measured[0], values)
    below = np.where(values > 0, values / math.sqrt(2), values - step)
    is_above = (bounds != "") & ((bounds == ">") | np.isin(values, measured))  # 80+ may be 80, unless that is listed
    return np.select([np.isin(bounds, ("<", "≤")) | lacks_limit, is_above], [below, values + step], values)


def measurements(name: str, labels: pd.Series, decimal: str) -> Measurements:
    """The values of a column's distinct labels."""
    values, bounds, units = written(labels, decimal)
    is_number = ~np.isnan(values)
    if not is_number.all() and (amounts := compound_amounts(name, labels)):
        return Measurements(amounts[0], False, amounts[1])
    values = values.copy()
    values[is_number], conversion = in_one_unit(name, labels[is_number], values[is_number], units[is_number])
    notes = [conversion] if conversion else []
    if labels[is_number].str.endswith(")").any() and not (values == 0).any():  # accounts write 0 as a dash
        values[labels.isin(["-", "\u2013", "\u2014"])] = 0.0
    lacks_limit = labels.str.fullmatch(_UNSTATED_LIMIT).to_numpy()
    has_bound = (bounds != "") | lacks_limit
    if has_bound.any():
        values = _within_bounds(values, bounds, lacks_limit)
        first = int(has_bound.argmax())
        notes.append(f"a censored value, such as {labels.iloc[first]}, is read as {number(values[first], digits=4)}")
    return Measurements(values, not (notes or units[is_number].any()), "; ".join(notes))
