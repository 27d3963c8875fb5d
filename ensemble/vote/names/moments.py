"""Marks of time in a name: `pre_` and `post_`, `wave2`, `week 12`, `t-1`, `1995`, and `wt71` beside `wt82`."""

import math
import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from .words import tokens_of


class Clock(IntEnum):
    """Only marks on one clock can be compared."""

    NONE = 0
    PHASE = 1  # before or after
    WAVE = 2
    ELAPSED = 3
    OFFSET = 4  # from now
    YEAR = 5
    SHORT_YEAR = 6  # two digits, which could be anything unless another column has the same stem


_BEFORE = ("pre", "before", "baseline", "bl", "initial", "init", "prior", "previous", "prev", "pretest")
_AFTER = ("post", "after", "final", "followup", "fu", "posttest")
_PHASES = dict.fromkeys(_BEFORE, -math.inf) | dict.fromkeys(_AFTER, math.inf)
_WAVES = ("t", "w", "time", "wave", "visit", "round", "session")
_DAYS = {
    **dict.fromkeys(("hr", "hrs", "hour", "hours"), 1 / 24),
    **dict.fromkeys(("day", "days"), 1.0),
    **dict.fromkeys(("wk", "wks", "week", "weeks"), 7.0),
    **dict.fromkeys(("mo", "mos", "month", "months"), 30.4),
    **dict.fromkeys(("yr", "yrs", "year", "years"), 365.0),
}
_OFFSET = re.compile(r"(?<![a-z])t ?([+-]) ?(\d{1,3})|(?<![a-z])lag[ _.]?(\d{0,3})(?![a-z])|(?<=[ _(\[])t[)\]]?$", re.I)
_YEARS, _SHORT_YEARS = range(1900, 2100), range(50, 100)


class Moment(NamedTuple):
    stem: str  # the name without its mark
    clock: Clock = Clock.NONE
    time: float = 0.0


def _counted(tokens: list[str], place: int) -> tuple[Clock, float, int] | None:
    """The clock and time of the number at `place`, and the place of the word that says so."""
    number = int(tokens[place][:9])
    if number in _YEARS:
        return Clock.YEAR, number, place
    if place and tokens[place - 1] in _WAVES:
        return Clock.WAVE, number, place - 1
    for beside in (place - 1, place + 1):
        if 0 <= beside < len(tokens) and tokens[beside] in _DAYS:
            return Clock.ELAPSED, number * _DAYS[tokens[beside]], beside
    return (Clock.SHORT_YEAR, number, place) if len(tokens[place]) == 2 else None


def moment_of(name: str) -> Moment:
    if found := _OFFSET.search(name):
        sign, steps, lag = found.groups()
        offset = -int(lag or 1) if lag is not None else int(sign + steps) if sign else 0
        return Moment("".join(tokens_of(_OFFSET.sub(" ", name))), Clock.OFFSET, offset)
    tokens = tokens_of(name)

    def without(*places: int) -> str:
        return "".join(token for place, token in enumerate(tokens) if place not in places)

    numbers = [place for place, token in enumerate(tokens) if token.isdigit()]
    if marks := [mark for place in numbers if (mark := _counted(tokens, place))]:
        clock, time, word = max(marks)  # a change such as wt82_71 is known only at its end
        return Moment(without(word, *numbers), clock, time)
    for place, token in enumerate(tokens):
        if token in _PHASES:
            return Moment(without(place), Clock.PHASE, _PHASES[token])
    for prefix in ("pre", "post"):  # as in prewt and postwt
        if len(tokens) == 1 and tokens[0].startswith(prefix):
            return Moment(tokens[0].removeprefix(prefix), Clock.NONE, _PHASES[prefix])
    return Moment(without())


def time_orders(names: Sequence[str]) -> np.ndarray:
    """d x d x 2: 1 where the row is marked as earlier and -1 as later; for the same stem, and for different ones."""
    moments = [moment_of(name) for name in names]
    stems = np.unique([moment.stem for moment in moments], return_inverse=True)[1]
    clocks = np.array([moment.clock for moment in moments])
    times = np.array([moment.time for moment in moments])
    is_same_stem = stems[:, None] == stems

    # Numbers that also run below the short years only count things.
    could_be_year = (clocks == Clock.SHORT_YEAR) & (times >= _SHORT_YEARS.start)
    is_numbered = np.array([bool(re.search(r"\d", name)) for name in names])
    bare = np.unique([re.sub(r"[\d\W_]", "", name).lower() for name in names], return_inverse=True)[1]
    is_year = could_be_year & ~np.isin(bare, bare[is_numbered & ~could_be_year])

    is_comparable = (clocks[:, None] == clocks) & ~np.isin(clocks, (Clock.NONE, Clock.SHORT_YEAR))
    is_comparable |= is_same_stem & is_year[:, None] & is_year
    is_comparable |= is_same_stem & np.isinf(times)[:, None] & np.isinf(times)
    is_baseline = (clocks == Clock.PHASE) & (times < 0)
    is_follow_up = np.isin(clocks, (Clock.WAVE, Clock.ELAPSED)) & (times > (clocks == Clock.WAVE))
    is_comparable |= is_baseline[:, None] & is_follow_up
    is_comparable |= is_same_stem & (clocks == Clock.OFFSET)[:, None] & (clocks == Clock.NONE) & (times == 0)

    is_earlier = (is_comparable | is_comparable.T) & (times[:, None] < times)
    order = is_earlier.astype(np.int8) - is_earlier.T
    return np.stack([order * is_same_stem, order * ~is_same_stem], axis=-1)
