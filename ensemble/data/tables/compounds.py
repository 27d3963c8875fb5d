"""Amounts that are written in several parts: 14:10, 1h 20m, 5'11" and 7 lb 4 oz."""

import re

import numpy as np
import pandas as pd

_WITH_COLONS = r"\d{1,6}:[0-5]\d(?::[0-5]\d)?(?:[.,]\d+)?"
_UNDER_A_MINUTE = r"[0-5]?\d[.,]\d+"
_WITH_WORDS = r"(?:\d{1,5} ?(?:days?|d|hours?|hr|h|min|m|sec|s),? ?){1,4}(?:\d\d?:\d\d:\d\d(?:\.\d+)?)?"
_RATIO_NAME = re.compile(r"(?i)score|(?<![a-z])ratio|odds|tit(er|re)|dilution")
# The larger unit's marks, the smaller one's, how many of these make one of those, and the smaller one's name.
_PAIRS = (
    ("['\u2019\u2032]|ft\\.?|feet|foot", "[\"\u201d\u2033]|''|in\\.?|inch(?:es)?", 12, "inches"),
    ("lbs?", "oz", 16, "ounces"),
    ("st", "lbs?", 14, "pounds"),
)

Amounts = tuple[np.ndarray, str]  # NaN where a cell is written otherwise; and a note on their unit


def _past_midnight(values: np.ndarray, day: float) -> np.ndarray:
    """Times that gather around midnight, such as bedtimes, count on from 24:00."""
    times = np.unique(values[~np.isnan(values)])
    if len(times) < 2 or not (times[0] < day / 8 and day * 7 / 8 < times[-1] < day and np.diff(times).max() > day / 4):
        return values
    return np.where(values <= times[np.diff(times).argmax()], values + day, values)


def _with_colons(labels: pd.Series) -> Amounts | None:
    has_colons = labels.str.fullmatch(_WITH_COLONS)
    is_timed = has_colons | labels.str.fullmatch(_UNDER_A_MINUTE)
    if not has_colons.any() or is_timed.mean() <= 0.5 or (has_colons.mean() <= 0.5 and has_colons.sum() < 3):
        return None
    fields = labels.where(is_timed, "nan").str.replace(",", ".").str.split(":")
    as_written = np.array([sum(float(field) * 60**place for place, field in enumerate(own[::-1])) for own in fields])
    has_hours = (fields.str.len() == 3).any()
    values = _past_midnight(as_written, 86_400 if has_hours else 1440)
    example = int(np.where(has_colons, values, -1).argmax())
    unit = "seconds" if has_hours else "their smaller unit (seconds for m:ss, minutes for h:mm)"
    start = ", counted on past midnight" if np.nanmax(values) > np.nanmax(as_written) else ""
    return values, f"times are converted to {unit}{start}, so {labels.iloc[example]} is {values[example]:g}"


def _with_words(labels: pd.Series) -> Amounts | None:
    has_words = labels.str.fullmatch(_WITH_WORDS)
    if has_words.mean() <= 0.5 or not labels[has_words].str.contains(r"\d\D+\d").any():
        return None
    spans = pd.to_timedelta(labels.where(has_words).str.replace(r"(\d ?)d\b", r"\1D", regex=True), errors="coerce")
    return spans.dt.total_seconds().to_numpy(), "durations are in seconds"


def _in_two_units(labels: pd.Series) -> Amounts | None:
    for large, small, ratio, unit in _PAIRS:
        pattern = rf"^(\d\d?) ?(?:{large})[ ,-]*(?:(\d\d?(?:\.\d+)?) ?(?:{small})?)?$"
        if labels[:200].astype(object).str.fullmatch(pattern).mean() > 0.5:
            parts = labels.str.extract(pattern).astype(float)
            if parts[1].notna().any():
                return (ratio * parts[0] + parts[1].fillna(0)).to_numpy(), f"values are in {unit}"
    return None


def compound_amounts(name: str, labels: pd.Series) -> Amounts | None:
    """If most of a column's labels are written so."""
    return (None if _RATIO_NAME.search(name) else _with_colons(labels)) or _with_words(labels) or _in_two_units(labels)
