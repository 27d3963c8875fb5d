"""Converting time stamps to numbered time steps."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...errors import InputError
from .dates import Dates

DAY = 86_400  # seconds
_YEAR = 365.25  # days
_A_MONDAY = np.datetime64("1970-01-05")
_TIME_UNITS = (("day", DAY), ("hour", 3600), ("minute", 60), ("second", 1))
_MOST_JITTER = 0.3  # of a step
_MOST_UNEVEN = 0.2  # of the intervals


@dataclass(frozen=True)
class StepLength:
    """The time from one step of a series to the next."""

    length: float = 1.0
    unit: str = ""  # second, month or working day; empty without dates, where the length counts observations

    @property
    def seconds(self) -> float:
        """The length in seconds, or 0 for a series without dates."""
        return self.length * {"second": 1, "month": _YEAR * DAY / 12, "working day": DAY * 7 / 5, "": 0}[self.unit]

    @property
    def periods(self) -> tuple[float, ...]:
        """The periods of the calendar's cycles (day, week and year), in steps."""
        cycles = {"second": (DAY, 7 * DAY, _YEAR * DAY), "month": (12,), "working day": (5, _YEAR * 5 / 7), "": ()}
        return tuple(cycle / self.length for cycle in cycles[self.unit])

    def in_words(self, *steps: int) -> str:
        """The duration of one step, of a number of steps, or of a range given as two numbers."""
        lengths = [count * self.length for count in steps or (1,)]
        word, size = self.unit or ("step" if self.length == 1 else "observation"), 1
        if self.unit == "month" and not self.length % 12:
            word, size = "year", 12
        if self.unit == "second":
            fitting = [unit for unit in _TIME_UNITS if max(*lengths, self.length) >= unit[1]] or [_TIME_UNITS[-1]]
            whole = [unit for unit in fitting[:2] if not any(length % unit[1] for length in lengths)]
            word, size = (whole or fitting)[0]
        return " to ".join(f"{length / size:.4g}" for length in lengths) + f" {word}" + "s" * (lengths != [size])


@dataclass(frozen=True, eq=False)
class Clock:
    positions: np.ndarray  # of each row, in steps from the earliest; whole numbers unless the times are uneven
    pace: StepLength = StepLength()
    stamps: np.ndarray | None = None  # of each row: a date or a number

    @cached_property
    def steps(self) -> np.ndarray:
        return self.positions.astype(np.int64)

    @property
    def is_even(self) -> bool:
        return self.positions.dtype.kind == "i"

    @property
    def is_weekend(self) -> np.ndarray:
        assert self.stamps is not None
        return ~np.is_busday(self.stamps.astype("datetime64[D]"))

    def phase(self, length: float) -> float:
        """The offset in steps of the earliest row within its calendar interval, such as an hour, of `length` steps."""
        if self.stamps is None or not self.pace.unit:
            return 0.0
        first = self.stamps.min()
        if self.pace.unit == "second":
            since = (first - _A_MONDAY) / np.timedelta64(1, "s")
        elif self.pace.unit == "month":
            since = first.astype("datetime64[M]").astype(int)
        else:
            since = np.busday_count(_A_MONDAY, first.astype("datetime64[D]"))
        return float(since / self.pace.length % length)

    def moment(self, row: int) -> str:
        """A row's time, in words."""
        if self.stamps is None:
            return f"row {self.steps[row] * self.pace.length + 1:,.0f}"
        if not self.pace.unit:
            return f"the time {self.stamps[row]:.10g}"
        return str(pd.Timestamp(self.stamps[row]).round("s")).removesuffix(" 00:00:00")

    def of_rows(self, rows: slice | np.ndarray) -> "Clock":
        positions = self.positions[rows]
        return Clock(positions - positions.min(), self.pace, None if self.stamps is None else self.stamps[rows])


def _positions(times: np.ndarray, name: str) -> tuple[np.ndarray, float]:
    """Each time in steps of the typical interval, and that interval. Rounding each interval stops jitter adding up."""
    distinct, place = np.unique(times, return_inverse=True)
    if len(distinct) < 2:
        raise InputError(f"{name!r} has fewer than two values, so it cannot order a series")
    intervals = np.diff(distinct)
    usual = float(np.quantile(intervals, 0.4, method="nearest"))
    counts = np.maximum(np.rint(intervals / usual), 1)
    if np.mean(np.abs(intervals / usual - counts) > _MOST_JITTER) > _MOST_UNEVEN:
        return (times - distinct[0]) / usual, usual
    return np.r_[0, np.cumsum(counts)].astype(np.int64)[place], usual


def _calendar(moments: Dates, name: str) -> Clock:
    local, stamps = moments.local, moments.instants
    dates = local.to_numpy()
    days = local.to_numpy("datetime64[D]")
    spacing = np.diff(np.unique(days)).astype(int)
    is_daily_or_slower = len(spacing) > 0 and len(spacing) + 1 == stamps.nunique()
    if is_daily_or_slower and spacing.min() >= 28 and (local.dt.day.nunique() == 1 or local.dt.day.min() >= 25):
        positions, months = _positions(days.astype("datetime64[M]").astype(int), name)
        return Clock(positions, StepLength(months, "month"), dates)
    if is_daily_or_slower and np.median(spacing) == 1 and np.is_busday(days).all() and spacing.max() > 2:
        return Clock(np.busday_count(days.min(), days), StepLength(1, "working day"), dates)
    if is_daily_or_slower:
        seconds = (days - days.min()).astype(int) * DAY
    else:
        seconds = (stamps - stamps.min()).dt.total_seconds()
    positions, usual = _positions(np.asarray(seconds, float), name)
    return Clock(positions, StepLength(usual, "second"), dates)


def clock_of(times: Dates | np.ndarray, name: str) -> Clock:
    return _calendar(times, name) if isinstance(times, Dates) else Clock(_positions(times, name)[0], stamps=times)
