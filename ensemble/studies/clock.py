"""From time stamps, as people write them, to whole steps."""

import re
import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from ..errors import InputError
from ..tables.columns import where
from ..tables.options import TableOptions
from .cells import labels_of, numbers_of, refuse_first

_DAY = 86_400  # seconds
_YEAR = 365.25  # days
_TIME_UNITS = (("day", _DAY), ("hour", 3600), ("minute", 60), ("second", 1))
# Usual forms that pandas does not guess.
_UNGUESSED = (
    *("%b %Y", "%B %Y", "%b-%y", "%d-%b-%y", "%m/%Y", "%H:%M", "%H:%M:%S"),
    *(f"{day} {hour} %p" for day in ("%m/%d/%Y", "%d/%m/%Y") for hour in ("%I:%M", "%I:%M:%S")),
)
_MOST_JITTER = 0.3  # of a step
_MOST_UNEVEN = 0.2  # of the intervals


@dataclass(frozen=True, eq=False)
class Clock:
    steps: np.ndarray  # of each row, counted from the earliest
    pace: str = ""  # in words, where the stamps are dates
    periods: tuple[float, ...] = ()  # the calendar's cycles, in steps


def _irregularity(stamps: pd.Series) -> int:
    """Under the wrong order of day and month, dates jump about."""
    days = np.diff(np.unique(stamps.dt.tz_localize(None).to_numpy("datetime64[D]"))).astype(int)
    is_month = (days >= 28) & (days <= 31)
    return len(set(np.where(is_month, 30, np.minimum(days, 400))))


def _dates(cells: pd.Series, text: pd.Series) -> pd.Series:
    spelled = text.str.replace(r"^(\d{4})[- ]?Q([1-4])$", lambda m: f"{m[1]}-{3 * int(m[2]) - 2:02}", regex=True)
    first = spelled.iloc[0]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # it warns where it overrules `dayfirst`
        guessed = [guess_datetime_format(first, dayfirst=day_first) for day_first in (False, True)]
    if re.match(r"\d{4}\D", first):
        forms = ["ISO8601", guessed[0]]
    elif mark := re.fullmatch(r"\d{1,2}([-/.])\d{1,2}\1\d{2}", first):
        forms = [mark[1].join(order) for order in (("%m", "%d", "%y"), ("%d", "%m", "%y"))]
    else:
        forms = [*guessed, *_UNGUESSED]
    readings = [pd.to_datetime(spelled, format=form, errors="coerce", utc=True) for form in forms if form]
    readings.sort(key=lambda stamps: (stamps.isna().sum(), _irregularity(stamps.dropna())))
    best = readings[0]
    refuse_first(best.isna().to_numpy(), cells, "that is no date like the others; write dates as 2024-01-31")
    for other in readings[1:]:
        if other.notna().all() and not other.equals(best) and _irregularity(other) == _irregularity(best):
            raise InputError(f"in {cells.name!r}, {first!r} may have the day or the month first; write 2024-01-31")
    return best


def _even_steps(times: np.ndarray, name: str) -> tuple[np.ndarray, float]:
    """Steps of the usual interval, and its length. Each interval is rounded by itself, so jitter does not add up."""
    distinct, place = np.unique(times, return_inverse=True)
    if len(distinct) < 2:
        raise InputError(f"{name!r} has only one value, so it cannot order a series")
    intervals = np.diff(distinct)
    usual = float(np.quantile(intervals, 0.4, method="nearest"))
    counts = np.maximum(np.rint(intervals / usual), 1)
    if np.mean(np.abs(intervals / usual - counts) > _MOST_JITTER) > _MOST_UNEVEN:
        raise InputError(
            f"the times in {name!r} are not evenly spaced, so a lag has no one length. Average the rows to even "
            "steps, or sort them and give --lags without --time to count in rows"
        )
    return np.r_[0, np.cumsum(counts)].astype(np.int64)[place], usual


def _calendar(stamps: pd.Series, name: str) -> Clock:
    local = stamps.dt.tz_localize(None)
    days = local.to_numpy("datetime64[D]")
    spacing = np.diff(np.unique(days)).astype(int)
    is_daily_or_slower = len(spacing) > 0 and len(spacing) + 1 == stamps.nunique()
    if is_daily_or_slower and spacing.min() >= 28 and (local.dt.day.nunique() == 1 or local.dt.day.min() >= 25):
        steps, months = _even_steps(days.astype("datetime64[M]").astype(int), name)
        return Clock(steps, f"{months:g} month" + ("" if months == 1 else "s"), (12 / months,))
    if is_daily_or_slower and np.median(spacing) == 1 and np.is_busday(days).all() and spacing.max() > 2:
        return Clock(np.busday_count(days.min(), days), "1 working day", (5, _YEAR * 5 / 7))
    if is_daily_or_slower:
        seconds = (days - days.min()).astype(int) * _DAY
    else:
        seconds = (stamps - stamps.min()).dt.total_seconds()
    steps, usual = _even_steps(np.asarray(seconds, float), name)
    word, length = next(((word, length) for word, length in _TIME_UNITS if usual >= length), _TIME_UNITS[-1])
    pace = f"{usual / length:.3g} {word}" + ("" if usual == length else "s")
    return Clock(steps, pace, tuple(cycle * _DAY / usual for cycle in (1, 7, _YEAR)))


def _as_numbers(cells: pd.Series, text: pd.Series, reading: TableOptions) -> np.ndarray | None:
    """None unless every stamp is a number. Dates such as 31.1.2024 are not."""
    if text.str.fullmatch(r"\d\d?\.\d\d?\.\d+").all():
        return None
    numbers = numbers_of(cells, reading)
    return numbers if np.isfinite(numbers).all() else None


def read_clock(cells: pd.Series, units: np.ndarray, reading: TableOptions) -> Clock:
    name = str(cells.name)
    text = labels_of(cells, reading)
    refuse_first((text == "").to_numpy(), cells, "every row needs its time")
    if isinstance(cells.dtype, pd.PeriodDtype):
        clock = _calendar(cells.dt.to_timestamp(), name)
    elif cells.dtype.kind == "M":
        clock = _calendar(cells, name)
    elif text.str.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?").all() and _compact_dates(text).notna().all():
        clock = _calendar(_compact_dates(text), name)
    elif (numbers := _as_numbers(cells, text, reading)) is not None:
        clock = Clock(_even_steps(numbers, name)[0])
    else:
        clock = _calendar(_dates(cells, text), name)
    moments = pd.DataFrame({"unit": units, "step": clock.steps})
    is_repeat = moments.duplicated().to_numpy()
    if is_repeat.any():
        later = int(is_repeat.argmax())
        earlier = int((moments == moments.iloc[later]).all(axis=1).to_numpy().argmax())
        remedy = "" if units.any() else ". If these are different units, name their column with --group"
        raise InputError(
            f"{where(cells.index, later)} repeats the time {text.iloc[later]!r} of {where(cells.index, earlier)}"
            + remedy
        )
    return clock


def _compact_dates(text: pd.Series) -> pd.Series:
    return pd.to_datetime(text.str.ljust(7, "0").str.ljust(8, "1"), format="%Y%m%d", errors="coerce")
