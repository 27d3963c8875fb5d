"""One quantity in several columns, each for a later time."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....stats.correlation import correlations
from ....text import in_a_row
from ...tables.columns import Column
from ...tables.labels import are_dates
from ...tables.table import decoded
from ..glance import Glance, Recogniser
from ..names import any_of, has_word, words
from ..structure import Finding
from .scales import GENERIC, rating_range

_MARK = any_of("w wave t time visit wk week d day m mo month y yr year round session period h hour min age")
_DURATION = any_of("w wk week d day m mo month y yr year h hour min")
_MONTHS = (
    *("jan(uary)?", "feb(ruary)?", "mar(ch)?", "apr(il)?", "may", "june?", "july?", "aug(ust)?"),
    *("sep(t|tember)?", "oct(ober)?", "nov(ember)?", "dec(ember)?"),
)
_EARLY = any_of("pre before baseline base bl initial init prior previous prev")
_STAGES = (_EARLY, any_of("mid during midterm"), any_of("post after final end endline"), any_of("followup fu follow"))
_UNMARKED = 0.5  # the stage of a name without any, such as `score` beside `baseline_score`
_FEWEST_SURE = 4  # waves with bare numbers, whose correlations then fade with their distance
_FEWEST_QUANTITIES = 3  # so many with the same numbers were probably all measured again
_LIKELY = 0.9
_OFTEN_REPEATED = any_of(
    r"exam\w* test quiz score grade mark trial attempt reading measure\w* assess\w* rating response outcome weight wt "
    r"[sd]?bp bmi pain depress\w* anx\w* stress mood sales income wage"
)
_DOUBTFUL = "number, of something else"
_RELATED = 0.3  # a correlation
_FADING = 0.1  # from the correlation of neighbouring waves to that of the first and the last


class _Wave(NamedTuple):
    calendar: str  # waves of one calendar can be compared across quantities
    stem: str
    time: float


def _without(parts: tuple[str, ...], *places: int) -> str:
    return " ".join(part for place, part in enumerate(parts) if place not in places)


def _numbered(parts: tuple[str, ...], place: int) -> _Wave:
    digits = parts[place]
    stem = _without(parts, place)
    if len(digits) == 4 and 1500 <= int(digits) <= 2100:
        return _Wave("year", stem, int(digits))
    for mark, pattern in ((place - 1, _MARK), (place + 1, _DURATION)):
        is_a_word_of_its_own = place < mark < len(parts) - 1 and len(parts[mark]) == 1  # as in p1.h.donor
        if (
            0 <= mark < len(parts)
            and not is_a_word_of_its_own
            and re.fullmatch(f"{pattern}s?", parts[mark])
            and len(stem) > 1
        ):
            return _Wave(f"{parts[mark][0]}.", _without(parts, place, mark), int(digits))
    return _Wave("number", stem, int(digits))


def _wave_of(name: str) -> _Wave:
    if are_dates([name]) and not pd.isna(date := pd.to_datetime(name, errors="coerce")):
        return _Wave("date", "", date.timestamp())
    parts = words(re.sub(r"(?i)^(pre|post)(?=[a-z]{2})", r"\1 ", name))
    numbers = [place for place, part in enumerate(parts) if part.isdecimal() and len(part) < 9]
    for place, part in enumerate(parts):
        for calendar, patterns in (("stage", _STAGES), ("month", _MONTHS)):
            for time, pattern in enumerate(patterns):
                if re.fullmatch(pattern, part):
                    years = [k for k in numbers if calendar == "month"]
                    year = sum(int(parts[k]) for k in years)
                    return _Wave(calendar, _without(parts, place, *years).removesuffix(" up"), 12 * year + time)
    if len(numbers) > 1 and len(parts[numbers[0]]) == 4 and len(parts[numbers[-1]]) <= 2:  # as in 2020 Q1
        return _Wave("date", _without(parts, *numbers), 100 * int(parts[numbers[0]]) + int(parts[numbers[-1]]))
    return _numbered(parts, numbers[-1]) if numbers else _Wave("stage", " ".join(parts), _UNMARKED)


def _as_years(times: list[float]) -> list[float] | None:
    """Two-digit years, which may run from 99 to 00."""
    if max(times) > 99 or max(times) < 45 or any(25 < time < 45 for time in times) or (1 in times and 0 not in times):
        return None
    return [time + (1900 if time >= 45 else 2000) for time in times]


def _are_repeats(glance: Glance, stem: str, names: list[str], related: np.ndarray) -> bool:
    """Numbers alone also count the items of a questionnaire, and the variables of a simulation."""
    is_rating = rating_range(_in_order(glance.columns[names[0]])) is not None
    neighbours, ends = np.diagonal(related, 1).mean(), related[0, -1]
    fades = neighbours - ends > 2 * _FADING if is_rating else neighbours - ends > min(_FADING, (1 - neighbours) / 2)
    if len(stem) < 2 or re.fullmatch(GENERIC, stem):
        return stem in ("t", "w") and bool(fades)
    return len(names) == 2 or bool(fades) or (len(names) == 3 and not is_rating)


def _in_order(column: Column) -> np.ndarray:
    """Labels without an order count by the alphabet, which is the same in every wave."""
    numbers = column.as_numbers
    return decoded(column.values, np.argsort(np.argsort(column.categories)).tolist()) if numbers is None else numbers


def _quantities(glance: Glance) -> Iterator[tuple[str, dict[str, float]]]:
    """Each quantity's calendar, and the time of each of its columns."""
    variables = glance.variables(also_derived=True)
    by_stem: dict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for name in variables:
        wave = _wave_of(name)
        by_stem[wave.calendar, wave.stem][name] = wave.time
    for (calendar, stem), times in by_stem.items():
        names = sorted(times, key=times.__getitem__)
        if len(set(times.values())) < max(len(names), 2):
            continue
        values = np.array([_in_order(variables[name]) for name in names])
        ranks = pd.DataFrame(values.T).rank().to_numpy().T
        related = correlations(ranks, ranks)
        is_flag = any(len(variables[name].categories) == 2 for name in names)
        agreement = np.diagonal(related, 1).mean()
        is_related = agreement > _RELATED
        if glance.design.is_series and (
            calendar not in ("month", "date", "year") or len(names) < 3
        ):  # the rows hold the time
            continue
        if calendar == "number" and (years := _as_years([times[name] for name in names])):
            if is_related and not re.fullmatch(GENERIC, stem):
                yield "year", dict(zip(names, years))
        elif calendar == "number":
            is_counted = min(times.values()) <= 1 and (len(names) > 2 or np.ptp(list(times.values())) == 1)
            if is_related and is_counted and _are_repeats(glance, stem, names, related):
                is_likely = len(names) >= _FEWEST_SURE or has_word(stem, _OFTEN_REPEATED)
                yield calendar if is_likely else _DOUBTFUL, times
        elif not is_flag or agreement > 0:  # dummies of periods exclude each other
            yield calendar, times


def _as_likely(found: Finding, tiers: list[list[str]]) -> Finding:
    """A few bare numbers may also count twins or sensors, so they only lean on the directions."""
    pairs = [pair for earlier, later in combinations(tiers, 2) for pair in product(earlier, later)]
    first, second = tiers[0][0], tiers[1][0]
    return replace(
        found,
        consequence="a link between two waves probably runs forwards",
        rules={"beliefs": [[*pair, _LIKELY] for pair in pairs]},
        question=f"Was `{first}` measured before `{second}`? If not, add {found.undo}.",
    )


class Waves(Recogniser):
    kind = "waves"

    def recognised(self, glance: Glance) -> Iterator[Finding]:
        calendars: dict[str, dict[str, float]] = defaultdict(dict)
        quantities = list(_quantities(glance))
        is_a_pattern = sum(calendar in ("number", _DOUBTFUL) for calendar, _ in quantities) >= _FEWEST_QUANTITIES
        for calendar, times in quantities:
            calendars["number" if calendar == _DOUBTFUL and is_a_pattern else calendar] |= times
        for calendar, times in calendars.items():
            tiers = [[name for name in times if times[name] == time] for time in sorted(set(times.values()))]
            names = tuple(name for tier in tiers for name in tier)
            firsts = [tier[0] for tier in tiers]
            evidence = f"the names of {len(names)} columns give {len(tiers)} times: {in_a_row(firsts, 4)}"
            found = Finding(self.kind, names, evidence, "nothing causes an earlier wave", rules={"tiers": tiers})
            if calendar == _DOUBTFUL:
                question = f"Was `{firsts[0]}` measured before `{firsts[1]}`? If so, give them as tiers."
                yield replace(found, question=question, is_used=False)
            else:
                yield _as_likely(found, tiers) if calendar == "number" and len(tiers) < _FEWEST_SURE else found
