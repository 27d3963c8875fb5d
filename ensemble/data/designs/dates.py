"""Dates as people write them. Every format that fits all cells is tried, and the most plausible series is chosen."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from ...errors import InputError
from .cells import refuse_first

_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d(?::\d\d(?::\d\d(?:\.\d+)?)?)?)?"
_OFFSET = r"(?i)^(.*\d:\d\d(?:[.,]\d+)?(?: ?[ap]m)?) ?(?:z|(?:utc|gmt)?([-+]\d\d?):?(\d\d)?|(utc|[a-z]{1,3}[sdem]t))$"
_SUMMER_TIME = r"(?i)[a-z]+dt|[a-z]{2}st|bst"
_TIME_OF_DAY = r"(?i)(?<![\d:])(\d{1,3})(?=:\d\d| ?[ap]m$)(?::(\d\d))?(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)?"
_FILLER = r"\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(?:st|nd|rd|th|t)\b|\bof\b|\bat\b"
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# The order of a date's parts, in the letters of strptime.
_ORDERS = (
    *("Ymd", "mdY", "dmY", "dbY", "bdY", "Ybd", "mY", "bY", "Yb"),
    *("mdy", "dmy", "ymd", "dby", "bdy", "by", "yb", "my", "ym"),
    *("bd", "db", "md", "dm"),
)
_RUN_TOGETHER = {6: ("mY", "ymd", "dmy", "mdy"), 7: ("Yj",), 8: ("Ymd", "dmY", "mdY"), 10: ("YmdH",)}
_RUN_TOGETHER |= {12: ("YmdHM",), 14: ("YmdHMS",)}
_DIGITS = {"Y": 4, "j": 3}
_USUAL_YEARS = (1800, 2100)  # the years accepted where the digits could equally be a plain number
_SERIAL_DAYS = (20_000, 60_000)  # 1954 to 2064, as a spreadsheet counts days
_DATE_NAME = re.compile(r"(?i)date|datum|fecha|\bday\b")
_MONTHS_IN = {"q": 3, "h": 6, "s": 6, "m": 1}
_LAST_SHORT_YEAR = 2049
_REMEDY = "say how they are written with --time-format, such as %d/%m/%Y"


class NoDatesError(InputError):
    """Most of the cells are no dates in any format, so they may be labels."""


@dataclass(frozen=True, eq=False)
class Dates:
    local: pd.Series  # local time
    offsets: pd.Series | None = None  # from UTC
    form: str = "Ymd"

    @property
    def instants(self) -> pd.Series:
        return self.local if self.offsets is None else self.local - self.offsets


def _in_one_century(dates: pd.Series) -> pd.Series:
    """Assign centuries to two-digit years, so that the series starts after the longest run of absent years."""
    years = np.unique(dates.dt.year.dropna().astype(int) % 100)
    if not len(years):
        return dates
    last = int(years[np.diff(years, append=years[0] + 100).argmax()])
    last = _LAST_SHORT_YEAR - (_LAST_SHORT_YEAR - last) % 100
    dates = dates.mask(dates.dt.year > last, dates - pd.DateOffset(years=100))
    return dates.mask(dates.dt.year <= last - 100, dates + pd.DateOffset(years=100))


def _parsed(words: pd.Series, form: str) -> pd.Series:
    """Parse `words`, the parts of each date separated by blanks, in the order that `form` gives."""
    pattern = " ".join(f"%{letter}" for letter in form)
    if "y" not in form.lower():
        year = "2000" if words.str.fullmatch(r"29 (feb|0?2)|(feb|0?2) 29").any() else "2001"
        words, pattern = f"{year} " + words, f"%Y {pattern}"
    codes, distinct = pd.factorize(words, use_na_sentinel=False)
    dates = pd.Series(pd.to_datetime(distinct, format=pattern, errors="coerce")[codes], words.index)
    return _in_one_century(dates) if "y" in form else dates


def _weeks(years: pd.Series, weeks: pd.Series) -> pd.Series:
    """Dates from week numbers. Calendars differ on which years have a week 53, so the data decide that."""
    span = pd.RangeIndex(int(years.min()), int(years.max()) + 1)
    lengths = weeks.groupby(years).max().reindex(span).fillna(52).clip(lower=52)
    counts = years.map(lengths.cumsum() - lengths) + weeks - 1
    return pd.Timestamp.fromisocalendar(span[0], 1, 1).as_unit("s") + pd.to_timedelta(7 * counts, "D").dt.as_unit("s")


def _periods(text: pd.Series) -> Iterator[Dates]:
    """A year and a period's number in it, as in 1970q1, Q1 1970, 2005M01 and 2018-W01."""
    spelled = text.str.lower().str.replace(r"^([1-4])(q)", r"\2\1", regex=True)
    spelled = spelled.str.replace(r"^([qhswm] ?\d\d?)\W*(\d{4})$", r"\2\1", regex=True)
    if spelled.str.fullmatch(r"\d{4}[.,]0\d").any():  # as a number, October has lost its last digit
        spelled = spelled.str.replace(r"^(\d{4}[.,]\d)$", r"\g<1>0", regex=True)
    parts = spelled.str.extract(r"^([12]\d{3})(?:\W*([qhswm]) ?|\W|(?=\d\d$))(\d\d?)$")
    if parts[0].isna().all():
        return
    years, numbers = parts[0].astype(float), parts[2].astype(float)
    kinds = list(parts[1].dropna()[:1]) or ["m", *("qw" if years.nunique() > 1 else "")]
    for kind in kinds:
        if kind == "w":
            yield Dates(_weeks(years, numbers.where(numbers.between(1, 53))), form="YW")
        else:
            months = ((numbers - 1) * _MONTHS_IN[kind] + 1).astype("Int64").astype("str")
            yield Dates(_parsed(parts[0] + " " + months, "Ym"), form="Ym")


def _in_numbers(text: pd.Series) -> Iterator[Dates]:
    """Dates that look like numbers, and so may have lost a leading or trailing zero."""
    if text.str.fullmatch(r"\d\d?[.,]\d{1,4}").all():
        parts = text.str.split(r"[.,]", expand=True)
        yield Dates(_parsed(parts[0] + " " + parts[1].str.ljust(4, "0"), "mY"), form="mY")
        if (parts[1].str.len() == 2).all():
            yield from (Dates(_parsed(parts[0] + " " + parts[1], form), form=form) for form in ("my", "ym", "dm"))
    elif text.str.fullmatch(r"\d+").all():
        longest = int(text.str.len().max())
        for width in (longest, longest + 1):
            for form in _RUN_TOGETHER.get(width, ()):
                ends = np.cumsum([0, *(_DIGITS.get(letter, 2) for letter in form)])
                first, *rest = (text.str.zfill(width).str[start:end] for start, end in pairwise(ends))
                yield Dates(_parsed(first.str.cat(rest, sep=" "), form), form=form)


def _without_offsets(text: pd.Series) -> tuple[pd.Series, pd.Series | None]:
    if not text[:100].str.fullmatch(_OFFSET).any():
        return text, None
    parts = text.str.extract(_OFFSET)
    sign = np.where(parts[1].str.startswith("-"), -1, 1)
    minutes = 60 * parts[1].astype(float).fillna(0) + sign * parts[2].astype(float).fillna(0)
    minutes += 60 * parts[3].str.fullmatch(_SUMMER_TIME)  # from a zone's name, only summer time matters
    return parts[0].fillna(text), pd.to_timedelta(minutes, "min").dt.as_unit("s")


def times_of_day(text: pd.Series) -> pd.Series:
    parts = text.str.extract(_TIME_OF_DAY)
    hours, minutes, seconds = (parts[k].str.replace(",", ".").astype(float).fillna(0) for k in range(3))
    hours = hours.where(parts[3].isna(), hours % 12 + 12 * (parts[3].str.lower() == "pm"))
    return pd.to_timedelta((3600 * hours + 60 * minutes + seconds).round(6), "s").dt.as_unit("us")


def _in_words(text: pd.Series) -> Iterator[Dates]:
    text, offsets = _without_offsets(text)
    if text.str.fullmatch(_ISO).all():
        yield Dates(pd.to_datetime(text, format="ISO8601", errors="coerce"), offsets)
        return
    yield from _periods(text)
    yield Dates(pd.to_datetime(text.str.removesuffix("Z"), format="%Y%m%dT%H%M%S", errors="coerce"))
    text = text.str.replace(r"(\d{4}):(\d\d:)", r"\1 \2", regex=True)  # as SAS and web servers join the two
    times = times_of_day(text)
    words = text.str.replace(_TIME_OF_DAY, " ", regex=True).str.lower().str.replace(_FILLER, " ", regex=True)
    words = words.str.replace(_MONTH, r" \1 ", regex=True).str.replace(r"[^0-9a-z]+", " ", regex=True).str.strip()
    words = words.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True)
    has_time_alone = (words == "") & text.str.contains(r"\d")
    yield Dates((pd.Timestamp("2001-01-01") + times).where(has_time_alone), offsets, "H")
    for form in _ORDERS:
        if _parsed(words[:50], form).notna().any():
            yield Dates(_parsed(words, form) + times, offsets, form)


def _fullness(times: np.ndarray) -> float:
    """The median interval over the mean: 1 for even steps, and small if misread dates fall into distant clusters."""
    intervals = np.diff(np.unique(times)).astype(float)
    return min(1.0, float(np.median(intervals) / intervals.mean())) if len(intervals) else 0.0


def _rising_share(dates: Dates, units: np.ndarray) -> float:
    """The share of moves from row to row within a unit that go forwards in time, or backwards if that is larger."""
    moves = dates.instants.groupby(units).diff().dt.total_seconds()
    rising, falling = (moves > 0).sum(), (moves < 0).sum()
    return max(rising, falling) / max(rising + falling, 1)


def _is_odd(dates: Dates) -> bool:
    """Whether all dates share an implausible day of the month: a monthly or yearly series is not dated the 21st."""
    days = dates.local.dt.day.unique()
    return len(days) == 1 and days[0] not in (1, 15, 28, 30, 31) and dates.local.dt.year.nunique() > 1


def _likeliest(candidates: list[Dates], units: np.ndarray) -> list[Dates]:
    fullness = {dates: _fullness(dates.instants.to_numpy()) for dates in candidates}
    best = max(fullness.values())
    for is_likely in (
        lambda dates: fullness[dates] >= best / 2,
        lambda dates: not _is_odd(dates),
        lambda dates: _rising_share(dates, units) == 1,
        lambda dates: fullness[dates] >= 0.9,
    ):
        candidates = list(filter(is_likely, candidates)) or candidates
    return candidates


def _chosen(candidates: list[Dates], cells: pd.Series, units: np.ndarray) -> Dates:
    best, *others = likely = _likeliest(candidates, units) if len(candidates) > 1 else candidates
    for dates in likely:
        if "y" not in dates.form.lower() and 0.9 < _rising_share(dates, units) < 1:
            lacking = "date" if dates.form == "H" else "year"
            raise InputError(f"the times in {cells.name!r} start again, and lack the {lacking} that would order them")
    for other in others:
        if (other.local - best.local).nunique() > 1:
            row = int((other.local != best.local).argmax())
            raise InputError(
                f"in {cells.name!r}, {str(cells.iloc[row])!r} may be {best.local.iloc[row]:%Y-%m-%d} or "
                f"{other.local.iloc[row]:%Y-%m-%d}, with the year, the day or the month first; {_REMEDY}"
            )
    return best


def dates_in_text(cells: pd.Series, text: pd.Series, units: np.ndarray) -> Dates:
    candidates = list(_in_words(text))
    nearest = max(candidates, key=lambda dates: dates.local.count())
    if nearest.local.count() < len(text) / 2:
        raise NoDatesError(f"{cells.name!r} holds no dates that can be read; {_REMEDY}")
    refuse_first(
        nearest.local.isna().to_numpy(),
        cells,
        f"that is not a date in the format of the others; correct it, or {_REMEDY}",
    )
    return _chosen([dates for dates in candidates if dates.local.notna().all()], cells, units)


def dates_in_numbers(cells: pd.Series, text: pd.Series, numbers: np.ndarray, units: np.ndarray) -> Dates | None:
    """The numbers read as dates, or None if they make an equally regular series as plain numbers."""

    def parsings(some: pd.Series) -> list[Dates]:
        found = (*_periods(some), *_in_numbers(some))
        return [dates for dates in found if dates.local.dt.year.between(*_USUAL_YEARS).all()]

    if _DATE_NAME.search(str(cells.name)) and _SERIAL_DAYS[0] < numbers.min() and numbers.max() < _SERIAL_DAYS[1]:
        return Dates(pd.Series(pd.to_datetime(numbers, unit="D", origin="1899-12-30").round("s")))
    if not parsings(text[:200]):
        return None
    as_numbers = _fullness(numbers)
    likelier = [
        dates
        for dates in parsings(text)
        if _fullness(dates.local.to_numpy()) > (0.9 if dates.form.startswith("Y") else 1.01) * as_numbers
        or (as_numbers < 0.999 and _rising_share(dates, units) == 1 > _rising_share(_as_dates(numbers), units))
    ]
    return _chosen(likelier, cells, units) if likelier else None


def _as_dates(numbers: np.ndarray) -> Dates:
    """Dummy dates that have the same order as the numbers."""
    return Dates(pd.Series(np.unique(numbers, return_inverse=True)[1].astype("datetime64[s]")))


def dates_in_format(cells: pd.Series, text: pd.Series, form: str) -> Dates:
    """Parse the dates by `form`, a strptime format."""
    bare, offsets = _without_offsets(text) if re.search("%[zZ]$", form) else (text, None)
    bare_form = form if offsets is None else form[:-2].rstrip()
    if re.fullmatch(r"(%[dmyYHMS])+", form):  # a number has lost its leading zero
        bare = bare.str.zfill(len(form) + 2 * form.count("%Y"))
    try:
        local = pd.to_datetime(bare, format=bare_form, errors="coerce", utc=True).dt.tz_localize(None)
    except (ValueError, re.error) as error:
        raise InputError(f"--time-format {form!r} is not a strptime format, such as %d/%m/%Y: {error}") from error
    refuse_first(local.isna().to_numpy(), cells, f"that does not fit --time-format {form!r}")
    dates = Dates(local, offsets)
    return replace(dates, local=_in_one_century(local)) if "%y" in form else dates
