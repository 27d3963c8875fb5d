"""The time of each row, from one column or from several, such as a date and an hour."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ..tables.options import TableOptions
from .cells import labels_of, numbers_of, refuse_first
from .clock import DAY, Clock, clock_of
from .dates import Dates, NoDatesError, dates_in_format, dates_in_numbers, dates_in_text, times_of_day
from .periods import period_numbers

_HOUR = re.compile(r"(?i)(?:^|[\W_])(?:h|hr|hrs|hour|hours|time|hora|heure|stunde|uhrzeit)(?:$|[\W_])")
_MINUTE = re.compile(r"(?i)(?:^|[\W_])(?:min|minute|minutes)(?:$|[\W_])")
_PART_OF_A_YEAR = re.compile(r"(?i)(?:^|[\W_])(?:month|mnth|mon|quarter|qtr|week|wk)(?:$|[\W_])")
_CLOCK_FACE = r"(?i)\d\d?(?::\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?| ?[ap]m|\.\d\d\.\d\d)"

Times = Dates | np.ndarray


def _text(cells: pd.Series, reading: TableOptions) -> pd.Series:
    text = labels_of(cells, reading).reset_index(drop=True)
    refuse_first((text == "").to_numpy(), cells, "every row needs a time")
    return text


def _as_numbers(cells: pd.Series, text: pd.Series, reading: TableOptions) -> np.ndarray | None:
    """The stamps as numbers, or None unless all of them are numbers. A date such as 31.1.2024 is not one."""
    if text.str.fullmatch(r"\d\d?\.\d\d?\.\d+").all():
        return None
    numbers = numbers_of(cells, reading)
    return numbers if np.isfinite(numbers).all() else None


def _in_one_column(cells: pd.Series, units: np.ndarray, reading: TableOptions, form: str | None) -> Times:
    text = _text(cells, reading)
    if isinstance(cells.dtype, pd.PeriodDtype):
        return Dates(cells.dt.to_timestamp())
    if cells.dtype.kind == "M":
        local = cells.dt.tz_localize(None)
        return Dates(local, None if cells.dt.tz is None else local - cells.dt.tz_convert(None))
    if cells.dtype.kind == "m":
        return cells.dt.total_seconds().to_numpy()
    if form == "number":
        numbers = numbers_of(cells, reading)
        refuse_first(~np.isfinite(numbers), cells, "that is not a number")
        return numbers
    if form is not None:
        return dates_in_format(cells, text, form)
    if (found := _as_numbers(cells, text, reading)) is not None:
        return dates_in_numbers(cells, text, found, units) or found
    try:
        return dates_in_text(cells, text, units)
    except NoDatesError:
        if (is_number := np.isfinite(numbers_of(cells, reading))).mean() > 0.9:
            refuse_first(~is_number, cells, "the other times are numbers")
        return period_numbers(cells, text, units)


def _seconds_into_the_day(cells: pd.Series, reading: TableOptions) -> np.ndarray | None:
    """None unless the column holds a time of day, its hour or its minute."""
    text = labels_of(cells, reading).reset_index(drop=True)
    if text.str.fullmatch(_CLOCK_FACE).all():
        return times_of_day(text.str.replace(r"^(\d+)\.(\d+)\.", r"\1:\2:", regex=True)).dt.total_seconds().to_numpy()
    numbers = numbers_of(cells, reading)
    if _MINUTE.search(str(cells.name)) and ((numbers >= 0) & (numbers < 1440)).all():
        return 60 * numbers
    if not _HOUR.search(str(cells.name)) or not (numbers >= 0).all():
        return None
    if numbers.max() <= 24:
        return 3600 * numbers
    hours, minutes = np.divmod(numbers, 100)  # as in 930
    return 3600 * hours + 60 * minutes if hours.max() <= 24 and minutes.max() < 60 else None


def refines_the_time(cells: pd.Series, clock: Clock, reading: TableOptions) -> bool:
    """Whether a column divides the clock's steps, as an hour divides a day and a month a year."""
    assert clock.stamps is not None
    if clock.pace.unit:
        return _seconds_into_the_day(cells, reading) is not None
    return bool(_PART_OF_A_YEAR.search(str(cells.name))) or _seconds_into_the_day(cells, reading) is not None


def _within(coarser: Times, finest: np.ndarray) -> np.ndarray:
    """Numbered parts of each period, such as the shifts of a day."""
    periods = clock_of(coarser, "the time").positions
    parts = np.unique(finest, return_inverse=True)[1]
    return periods * (parts.max() + 1.0) + parts


def _in_columns(columns: Sequence[pd.Series], units: np.ndarray, reading: TableOptions, form: str | None) -> Times:
    *coarser, finest = columns
    if not coarser:
        return _in_one_column(finest, units, reading, form)
    first, *others = (_text(cells, reading) for cells in columns)
    if form is None and (seconds := _seconds_into_the_day(finest, reading)) is not None:
        days = _in_columns(coarser, units, reading, None)
        if isinstance(days, Dates):
            return replace(days, local=days.local + pd.to_timedelta(seconds, "s").to_numpy())
        is_of_hours = len(coarser) == 1 and _MINUTE.search(str(finest.name)) and _HOUR.search(str(coarser[0].name))
        return days + seconds / (3600 if is_of_hours else DAY)
    name = " ".join(str(cells.name) for cells in columns)
    text = first.str.cat(others, sep=" ")
    joined = pd.Series(text.to_numpy(), finest.index, name=name)
    if form is not None:
        return dates_in_format(joined, text, form)
    try:
        return dates_in_text(joined, text, units)
    except InputError:
        periods = _in_columns(coarser, units, reading, None)
        parts = _in_one_column(finest, clock_of(periods, name).steps, reading, None)
        if isinstance(parts, Dates):
            raise
        return _within(periods, parts)


def read_clock(
    columns: Sequence[pd.Series], units: np.ndarray, reading: TableOptions, form: str | None = None
) -> Clock:
    """The columns run from the coarsest part of the time to the finest."""
    name = " ".join(str(cells.name) for cells in columns)
    return clock_of(_in_columns(columns, units, reading, form), name)
