"""The columns that may hold the time, and whether they give each row its own moment."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations

import numpy as np
import pandas as pd

from ...errors import InputError
from ..designs.clock import Clock
from ..designs.times import read_clock
from ..tables.labels import are_dates
from .glance import ROWS, Glance
from .names import any_of, has_word, is_named, words

_DATE = any_of(r"(?!candi|up|man|vali)\w*date datetime timestamp \w*stamp datum fecha dte\w* ts")
# From the coarsest part of a time to the finest.
_PARTS = (
    any_of(r"decades? \w?years? yrs? jahr annee ano anno fy"),
    any_of(r"quarters? qtr semester"),
    any_of(r"months? mnth mth mon"),
    any_of(r"weeks? wk"),
    any_of(r"days? doy (?:jul|j)day"),
    any_of("times? t tt period waves? visits? occasion timepoint (?:time)?steps? tick cycle episode round term trend"),
    any_of(r"hours? hr"),
    any_of(r"minutes? min seconds? sec"),
)
_WITHIN_A_UNIT = any_of(r"age trial session season exper experience tenure grade")
_OF_ANOTHER_EVENT = any_of(r"birth born dob brth per since built founded death")
_YEARS = (1500, 2100)
_FEW_REPEATS, _SOME_REPEATS = 0.02, 0.1
_MOST_CLOCKS, _MOST_PARTS, _MOST_TRIED = 7, 4, 3
_FEWEST_UNITS = 20
_MOST_PHASES = 60
_BY_CHANCE = 5.0  # pairs; so many would hardly ever fail to occur
_FILLED = 0.4  # of all pairs of a unit and a time


def _are_dates(cells: pd.Series) -> bool:
    is_typed = cells.dtype.kind == "M" or isinstance(cells.dtype, pd.PeriodDtype)
    return is_typed or are_dates([str(cell) for cell in cells.iloc[:50]])


def _are_years(cells: pd.Series) -> bool:
    if not re.fullmatch(r"\d{4}(\.0)?", str(cells.iloc[0])):
        return False
    years = pd.to_numeric(cells.iloc[:50], errors="coerce")
    if not (years.between(*_YEARS).all() and (years % 1 == 0).all()):
        return False
    steps = np.diff(np.unique(pd.to_numeric(cells, errors="coerce").dropna()))
    return len(steps) > 0 and bool(np.mean(steps == steps.min()) > 0.9)


def coarseness(glance: Glance, name: str) -> int | None:
    """0 for dates, more for each finer part of a time, and None for a column that is no time."""
    if name not in glance.sample or has_word(name, _OF_ANOTHER_EVENT):
        return None
    cells = glance.sample[name]
    if (name not in glance.columns and _are_dates(cells)) or has_word(name, _DATE):
        return 0
    for place, part in enumerate(_PARTS, 1):
        if has_word(name, part) if place == 1 else is_named(name, rf"(?:\w+ )?{part}(?: \w+)?"):
            return place
    if is_named(name, rf"{_WITHIN_A_UNIT}(?: \w+)?"):
        return len(_PARTS) + 1
    return 1 if _are_years(cells) else None


def clocks(glance: Glance, *, has_units: bool) -> list[str]:
    """Coarsest first."""
    if glance.declared.times:
        return list(glance.declared.times)
    if has_units not in glance.clocks:
        ranks = {name: rank for name in glance.may_describe_rows if (rank := coarseness(glance, name)) is not None}
        names = [
            name for name in ranks if (has_units or ranks[name] <= len(_PARTS)) and glance.is_nearly_complete(name)
        ]
        glance.clocks[has_units] = sorted(names, key=lambda name: (ranks[name], name))[:_MOST_CLOCKS]
    return glance.clocks[has_units]


def dated_rows(glance: Glance, rows: np.ndarray) -> np.ndarray:
    """Those that have a value in every column that may hold the time."""
    for name in clocks(glance, has_units=True):
        rows = rows[glance.codes_at(name, rows) >= 0]
    return rows


def whole_units(glance: Glance, name: str) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the first units, or the first rows of each where they are long, and their units."""
    units = glance.codes(name)
    count = min(units.max() + 1, max(_FEWEST_UNITS, ROWS * (units.max() + 1) // len(units)))
    rows = np.flatnonzero((units >= 0) & (units < count))
    if len(rows) > 2 * ROWS:
        rows = rows[pd.Series(rows).groupby(units[rows]).cumcount() < ROWS / count]
    rows = dated_rows(glance, rows)
    return rows, pd.factorize(units[rows])[0]


def moments(glance: Glance, names: Sequence[str], rows: np.ndarray) -> np.ndarray:
    """One number for each combination of these columns' values."""
    codes = np.zeros(len(rows), np.int64)
    for name in names:
        codes = _cells(codes, glance.codes_at(name, rows) + 1)
    return codes


def _cells(units: np.ndarray, times: np.ndarray) -> np.ndarray:
    return pd.factorize(units * (times.max() + 1) + times)[0]


def repeated_share(units: np.ndarray, times: np.ndarray) -> float:
    return 1 - (int(_cells(units, times).max()) + 1) / len(units)


def _pairs(codes: np.ndarray) -> float:
    """The number of pairs of rows that have the same code."""
    counts = np.bincount(codes)
    return float(counts @ (counts - 1) / 2)


def avoids_repeats(units: np.ndarray, times: np.ndarray) -> bool:
    """Whether far fewer pairs of rows share a unit and a time than would if the two were unrelated."""
    by_chance = _pairs(units) * _pairs(times) / _pairs(np.zeros(len(units), int))
    return by_chance > _BY_CHANCE + 3 * _pairs(_cells(units, times))


def readable(glance: Glance, names: Sequence[str], rows: np.ndarray, units: np.ndarray) -> Clock | None:
    key = tuple(names), rows.tobytes()
    if key not in glance.times:
        glance.times[key] = None
        with suppress(InputError):
            glance.times[key] = read_clock([glance.frame[name].iloc[rows] for name in names], units, glance.reading)
    return glance.times[key]


def _may_refine(glance: Glance, name: str) -> bool:
    """As an hour refines a date. A duration, such as `over_time`, would only tell rows apart by chance."""
    return len(words(name)) == 1 or name not in glance.columns or glance.sample[name].nunique() <= _MOST_PHASES


def own_moments(glance: Glance, rows: np.ndarray, units: np.ndarray) -> list[tuple[str, ...]]:
    """The columns, alone or together, in which hardly any time repeats within a unit. The fewest come first."""
    names = clocks(glance, has_units=bool(units.any()))
    shares: dict[tuple[str, ...], float] = {}
    for count in range(1, _MOST_PARTS + 1):
        for chosen in combinations(names, count):
            if all(_may_refine(glance, name) for name in chosen[1:]):
                shares[chosen] = repeated_share(units, moments(glance, chosen, rows))
        if sum(share <= _FEW_REPEATS for share in shares.values()) >= _MOST_TRIED:
            break
    found = [chosen for chosen in shares if shares[chosen] <= _FEW_REPEATS][:_MOST_TRIED]
    return found or [chosen for chosen in shares if shares[chosen] <= _SOME_REPEATS and len(chosen) == 1]


def rises_within(units: np.ndarray, clock: Clock) -> bool:
    moves = np.sign(pd.Series(clock.positions).groupby(units).diff().dropna())
    return bool(moves.abs().sum()) and abs(moves.sum()) >= 0.98 * moves.abs().sum()


def crosses(units: np.ndarray, times: np.ndarray) -> bool:
    """Whether most units are seen at several of the same few times."""
    cells, unit_count, time_count = (codes.max() + 1 for codes in (_cells(units, times), units, times))
    return bool(cells >= 1.7 * max(unit_count, time_count) and cells >= _FILLED * unit_count * time_count)
