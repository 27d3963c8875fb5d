"""A follow-up time with its event flag."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....errors import InputError, require_known
from ...tables.columns import Column
from ...tables.table import Form, StandIn
from ..flags import flag
from ..glance import Glance, Recogniser
from ..names import any_of, has_word, is_named
from ..structure import Finding

_TIME = any_of(
    r"\w{0,7}time t tt\w? fu follow followup futime surv\w* srv os pfs dfs rfs dur durat duration spell t?stop "
    r"exit aval"
)
_SPAN = any_of(r"days? weeks? months? years? yrs? mos hours? cycles")
_FOLLOWED = any_of(r"to until till followed obs\w* risk study lived free")
_STAY = any_of("tenure lifetime los")
_CENSORING = any_of(r"cens\w* cnsr delta events? fustat")
_EVENT = any_of(
    r"\w{0,4}status \w{0,4}stat death dead died dies die deceased fail\w* relapsed? rel recur\w* progress\w* arrest "
    r"churn\w* attrition surv\w* alive dth d infect\w* reject\w* readmi\w* default\w* dropout quit exited left "
    r"divorce\w* cured healed recover\w* complete\w* cancel\w* remission"
)
_NOT_AN_EVENT = any_of(r"marital smok\w* employ\w* social performance")
_CENSORED = r"(?i)cens\w*|alive|living|surviv\w*|none|no event|ongoing|active|working"
_NONE = r"(?i)0|no|n|false"
_LONGER = 2.5  # a z-score
_FEWEST_TIMES = 6


class _Pair(NamedTuple):
    time: str
    event: str
    censored: str  # the category
    longer: float  # the z-score of the rank-sum test that censored rows are followed longer
    is_sure: bool


def _longer(times: np.ndarray, is_censored: np.ndarray) -> float:
    """The rank-sum test's z-score is the correlation with the ranks, times the root of their number."""
    frame = pd.DataFrame({"time": times, "is_censored": is_censored}).dropna().rank()
    return float(frame.corr().fillna(0).to_numpy()[0, 1] * np.sqrt(len(frame)))


def _censored_category(name: str, flag: Column, times: np.ndarray) -> tuple[str, float]:
    """By its label, or else the one that is followed longest. In `censored`, 1 has both meanings in practice."""
    labels = pd.Series(flag.categories)
    marks = [np.where(np.isnan(flag.values), np.nan, flag.values == code) for code in range(len(labels))]
    longer = pd.Series([_longer(times, is_censored) for is_censored in marks], labels)
    is_ambiguous = has_word(name, r"cens\w*|cnsr|surv\w*|alive|\w*status") and longer.max() > _LONGER
    for pattern in (_CENSORED, *(() if is_ambiguous else [_NONE])):
        if len(named := labels[labels.str.fullmatch(pattern)]):
            return named.iloc[0], longer[named.iloc[0]]
    return str(longer.idxmax()), float(longer.max())


def _ends_together(times: np.ndarray, flag: Column) -> bool:
    """Whether many rows last to the end of the study, and hardly any other row has their category."""
    is_last = times == np.nanmax(times)
    codes = flag.values[is_last]
    is_usual = flag.values == pd.Series(codes).mode().max()
    return bool(is_last.sum() >= 10 and is_usual[is_last].mean() > 0.95 and is_last[is_usual].mean() > 0.8)


def _is_a_span(name: str) -> bool:
    """As `months` or `days_to_death` is, and `school_years` is not."""
    is_about_follow_up = has_word(name, f"{_FOLLOWED}|{_EVENT}|{_CENSORING}")
    return is_named(name, _SPAN) or (has_word(name, _SPAN) and is_about_follow_up)


def _pairs(glance: Glance) -> Iterator[_Pair]:
    variables = glance.variables()
    flags = {
        name: column
        for name, column in variables.items()
        if 2 <= len(column.categories) <= (8 if has_word(name, "status|event|delta") else 2)
        if not has_word(name, _NOT_AN_EVENT) and _may_be_an_event(column)
    }
    for time, times in glance.numbers().items():
        is_time, is_stay = has_word(time, _TIME), has_word(time, _STAY)
        is_namesake = any(has_word(event, _EVENT) and event in time for event in flags)
        if not (is_time or is_stay or is_namesake or _is_a_span(time)) or has_word(time, "age|per|start|wait|entry"):
            continue
        if np.nanmin(times) < 0 or len(np.unique(times)) < _FEWEST_TIMES or 1900 < np.nanmin(times) < 2100:
            continue
        for event, column in flags.items():
            if event == time or not (is_time or is_stay or event in time or _is_a_span(time)):
                continue
            is_censoring, is_event = is_named(event, rf"(?:\w+ )?{_CENSORING}(?: \w+)?"), has_word(event, _EVENT)
            is_event &= is_time or not has_word(event, "d")
            ends_together = _ends_together(times, column)
            if is_censoring or is_event or ends_together:
                censored, longer = _censored_category(event, column, times)
                is_evident = ends_together or longer > _LONGER
                if is_evident or is_censoring or (is_event and is_time):
                    yield _Pair(time, event, censored, longer, not is_stay)


def _matched(glance: Glance) -> list[_Pair]:
    """Each column once. Of several, those with like names belong together, as rtime and recur do."""

    def fit(pair: _Pair) -> float:
        likeness = SequenceMatcher(None, pair.time.casefold(), pair.event.casefold()).ratio()
        is_conventional = is_named(pair.event, f"{_CENSORING}|status") + has_word(pair.time, _TIME)
        return likeness + (pair.time[0] == pair.event[0]) + is_conventional + pair.longer / np.sqrt(len(glance.rows))

    chosen: list[_Pair] = []
    for pair in sorted(_pairs(glance), key=fit, reverse=True):
        is_free = not any({pair.time, pair.event} & {other.time, other.event} for other in chosen)
        if is_free and (not chosen or pair.longer > _LONGER):
            chosen.append(pair)
    return chosen


def follow_up_times(glance: Glance) -> list[str]:
    return [pair.time for pair in _matched(glance)]


def _may_be_an_event(column: Column) -> bool:
    return (
        len(column.categories) == 2
        or len(column.numbers) == 3
        or any(re.fullmatch(f"{_CENSORED}|0", label) for label in column.categories)
    )


class Survival(Recogniser):
    kind = "survival"

    def _outcome(self, pair: _Pair, unaffected: list[str], declared_by: str = "") -> Finding:
        time, event = pair.time, pair.event
        return Finding(
            self.kind,
            (time, event),
            f"{time} is how long each row was followed, and {event} = {pair.censored} means that no event was seen",
            f"the two are one outcome, so an edge into {event} changes how soon the event comes",
            rules={"forbidden": [[event, other] for other in unaffected]},
            stand_ins={time: StandIn(Form.NOISE, (event,)), event: StandIn(Form.MARTINGALE, (time,), pair.censored)},
            declared_by=declared_by,
        )

    def declared(self, glance: Glance) -> Iterator[Finding]:
        if not glance.declared.survival:
            return
        require_known("column", glance.declared.survival, glance.frame.columns)
        time, event = glance.declared.survival
        times, column = glance.numbers().get(time), glance.columns.get(event)
        if times is None or np.nanmin(times) < 0:
            raise InputError(
                f"the follow-up time {time!r}, which comes first, must be in use and have numbers from 0 up"
            )
        if column is None or not _may_be_an_event(column):
            raise InputError(
                f"the event flag {event!r}, which comes second, must be in use and have two values, "
                "or a few of which one is 0 or 'censored'"
            )
        pair = _Pair(time, event, *_censored_category(event, column, times), is_sure=True)
        yield self._outcome(pair, ["*"], "--survival")

    def recognised(self, glance: Glance) -> Iterator[Finding]:
        pairs = [pair for pair in _matched(glance) if not {pair.time, pair.event} & set(glance.found("time"))]
        for pair in pairs:
            if pair.is_sure:
                others = [name for name in glance.columns if name not in [other.event for other in pairs]]
                yield self._outcome(pair, ["*"] if len(pairs) == 1 else others)
            else:
                option = flag("survival", pair.time, pair.event)
                question = f"Does `{pair.event}` end the time in `{pair.time}`? If so, add {option}."
                evidence, if_so = f"{pair.time} may be a follow-up time", {"survival": [pair.time, pair.event]}
                yield Finding(self.kind, pair[:2], evidence, options=if_so, question=question, is_used=False)
