"""A series as a table: each step beside the steps before it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import InputError
from ...notices import Notice, Severity, Topic
from ...text import in_a_row, lagged, listed
from ..designs.levels import as_numeric, is_flat
from ..designs.options import DesignOptions
from ..tables.options import MAX_COLUMNS, MIN_ROWS
from ..tables.table import Role, Source, Table
from . import scale
from .breaks import find_break
from .calendar import follows_the_calendar
from .detrending import choose_detrending, detrended, follows_time
from .lags import choose_lags
from .panels import is_shared
from .plan import Detrending, SeriesPlan
from .quantities import Quantities
from .table import History, SeriesTable, Steps

Lags = dict[str, tuple[int, ...]]
Regimes = dict[str, np.ndarray]
_MOST_REGIMES = 4
_WHY_UNTIMED = {
    Role.CALENDAR: "given by the time alone",
    Role.SHARED: "the same for all units",
    Role.FIXED: "fixed for each unit",
}


class TooFewStepsError(InputError):
    """The series has too few steps for any lag."""


def _note(message: str, remedy: str = "") -> Notice:
    return Notice(Topic.DESIGN, Severity.NOTE, message, remedy=remedy)


def _noting(steps: Steps, notice: Notice) -> Steps:
    return Steps(steps.table.with_notices(notice), steps.timeline)


def numbers_of(steps: Steps) -> np.ndarray:
    """Measured variables x rows. Categories without an order count by their codes."""
    pairs = [(steps.table.columns[place], steps.table.values[place]) for place in steps.measured]
    return np.array([(as_numeric(*pair) or pair)[1] for pair in pairs], float)


def _observations_per_step(observations: Steps, design: DesignOptions) -> float:
    timeline = observations.timeline
    if design.step == "auto":
        return scale.chosen_length(timeline, numbers_of(observations))
    return scale.grid_for(timeline) if design.step is None else scale.as_asked(design.step, timeline.clock.pace)


def in_steps(observations: Steps, per_step: float) -> Steps:
    if per_step == 1 and observations.timeline.clock.is_even and not observations.timeline.has_repeats:
        return observations
    timeline, places = scale.binned(observations.timeline, per_step)
    length = timeline.clock.pace.in_words()
    if len(timeline) < MIN_ROWS:
        raise TooFewStepsError(
            f"steps of {length} leave {len(timeline)} rows, and {MIN_ROWS} are needed; shorten --step"
        )
    if len(timeline) == len(observations.timeline):
        return Steps(observations.table, timeline)
    why = "times repeat, so " * (per_step == 1) if observations.timeline.clock.is_even else "the times are uneven, so "
    message = f"{why}the observations are averaged to {len(timeline):,} steps of {length}"
    notice = _note(message, "choose another step length with --step")
    return Steps(scale.averaged(observations.table, places).with_notices(notice), timeline)


def _detrending(steps: Steps, steady: str) -> Detrending:
    quantities = Quantities.of(steps)
    if steady == "none" or not quantities.names:
        return Detrending()
    if steady == "difference":
        return Detrending(differenced=tuple(quantities.names))
    detrending = choose_detrending(steps.timeline, quantities.names, quantities.values)
    table = steps.table
    two_valued = [place for place in steps.varying if table.levels[place] == 2]
    indicators = [
        table.variables[place]
        for place in two_valued
        if follows_time(steps.timeline, table.values[place].astype(float), detrending)
    ]
    return replace(detrending, indicators=tuple(indicators))


def _untimed_as_observed(observations: Steps) -> dict[str, Role]:
    """The columns that are given by the time alone, or fixed for each unit."""
    timeline = observations.timeline
    roles = {column.name: column.role for column in observations.table.columns if column.is_untimed}
    for place in observations.varying:
        column, values = observations.table.columns[place], observations.table.values[place]
        if timeline.is_panel and is_flat(timeline.centred(values[None])[0], values):
            roles[column.name] = Role.FIXED
        elif follows_the_calendar(timeline, column, values):
            roles[column.name] = Role.CALENDAR
    return roles


def _untimed_by_detrending(steps: Steps, detrended_steps: Steps, detrending: Detrending) -> dict[str, Role]:
    """The columns that detrending leaves nothing of. It cannot remove a shared category, which is just as absent."""
    timeline = steps.timeline
    roles = {}
    for place in steps.varying:
        name = steps.table.variables[place]
        is_gone = name not in detrended_steps.table.variables
        if not timeline.is_panel:
            role = Role.CALENDAR
        elif is_shared(timeline, steps.table.values[place][None])[0]:
            role, is_gone = Role.SHARED, is_gone or detrending.has_shared_shocks
        else:
            role = Role.FIXED
        if is_gone:
            roles[name] = role
    return roles


def _untimed_notices(roles: dict[str, Role]) -> Iterator[Notice]:
    for role, why in _WHY_UNTIMED.items():
        if names := [name for name in roles if roles[name] is role]:
            tested = "their edges are tested on the data before detrending"
            yield _note(f"columns that are {why} get no lags, and {tested}: {listed(names)}")


def _detrended_steps(steps: Steps, detrending: Detrending) -> Steps:
    quantities = Quantities.of(steps, detrending.indicators)
    values = quantities.values
    if quantities.names:
        values = detrended(steps.timeline, quantities.names, values, detrending)
    return quantities.replaced(values, detrending)


def _contexts(steps: Steps) -> Regimes:
    """The most frequent contexts, in order of first appearance."""
    table = steps.table
    given = [place for place, column in enumerate(table.columns) if column.role is Role.CONTEXT]
    if not given:
        return {}
    codes = pd.DataFrame(table.values[given].T).groupby(list(range(len(given))), sort=False).ngroup().to_numpy()

    def label(row: int) -> str:
        levels = {table.variables[place]: table.categories[place][int(table.values[place, row])] for place in given}
        return "where " + " and ".join(f"{name} is {level}" for name, level in levels.items())

    commonest = np.sort(np.argsort(-np.bincount(codes), kind="stable")[:_MOST_REGIMES])
    return {label(int(np.argmax(codes == code))): codes == code for code in commonest}


def _sides(steps: Steps, row: int | None = None) -> Regimes:
    """The rows before a row's time, and those from then on. By default that row is the middle one."""
    timeline = steps.timeline
    row = int(np.argsort(timeline.steps)[len(timeline) // 2]) if row is None else row
    is_later = timeline.steps >= timeline.steps[row]
    return {f"before {timeline.clock.moment(row)}": ~is_later, "from then on": is_later}


def _lags_notice(lags: Lags, tried: int) -> Notice:
    shared = set.intersection(*map(set, lags.values()))
    short = next(lag for lag in range(len(shared) + 1) if lag + 1 not in shared)
    singles = [lagged(name, lag) for name, of_name in lags.items() for lag in of_name if lag > short]
    if singles:
        why = f"as well as {in_a_row(singles, 8)}; no other lag up to {tried} improves prediction enough"
    elif tried > short:
        why = f"since no lag from {short + 1} to {tried} improves prediction enough"
    else:
        why = "since the table's size allows no more"
    return _note(f"lags up to {short} are used, {why}", "choose others with --lags")


def _with_lags(steps: Steps, asked: int | str | Sequence[int] | None) -> tuple[Steps, Lags, int]:
    """The steps with a notice, each variable's lags, and the longest lag that was screened."""
    names = [steps.table.variables[place] for place in steps.measured]
    if isinstance(asked, int):
        return steps, dict.fromkeys(names, tuple(range(1, asked + 1))), 0
    if isinstance(asked, tuple):
        return steps, dict.fromkeys(names, asked), 0
    regimes = _contexts(steps) or _sides(steps)
    chosen, tried = choose_lags(steps.timeline, numbers_of(steps), list(regimes.values()))
    lags = dict(zip(names, map(tuple, chosen)))
    return _noting(steps, _lags_notice(lags, tried)), lags, tried


def _with_regimes(steps: Steps, lags: Lags) -> tuple[Steps, Regimes]:
    """The contexts, or else the two sides of a break, which gets a notice. Without either, the two halves."""
    if contexts := _contexts(steps):
        return steps, contexts
    timeline = steps.timeline
    found = find_break(timeline, numbers_of(steps), [list(of_name) for of_name in lags.values()])
    if found is None:
        return steps, _sides(steps)
    names = list(lags)
    target = names[found.target]
    involved = (target,) if found.source in (None, found.target) else (names[found.source or 0], target)
    if len(involved) == 2:
        what = f"the relation between {involved[0]!r} and {target!r}"
    else:
        what = f"the {'mean' if found.source is None else 'autocorrelation'} of {target!r}"
    message = f"the series has a structural break near {timeline.clock.moment(found.row)}, where {what} changes"
    remedy = "label the periods in a column and give it as --context, or keep only the latest one with --window"
    notice = Notice(Topic.BREAK, Severity.WARNING, message, involved, remedy)
    return _noting(steps, notice), _sides(steps, found.row)


def laid_out(history: History) -> SeriesTable:
    """The table of lagged variables. A row is kept if its unit has a row at each of the lags."""
    steps, lags = history.detrended, history.plan.lags
    table, timeline = steps.table, steps.timeline
    wanted = [(name, lag) for name in table.variables for lag in (0, *lags.get(name, ()))]
    longest = max(lag for _, lag in wanted)
    distinct = len({lag for _, lag in wanted}) - 1
    if len(wanted) > MAX_COLUMNS:
        raise InputError(
            f"{distinct} lags make {len(wanted):,} columns; the limit is {MAX_COLUMNS:,}. Use fewer lags or columns"
        )
    rows = history.rows
    if len(rows) < (needed := max(MIN_ROWS, 2 * distinct)):
        raise TooFewStepsError(
            f"with lags up to {longest}, only {len(rows)} of {table.rows} rows have all their lags, and {needed} are "
            "needed; use fewer lags"
        )
    gaps = int(((np.diff(timeline.steps) > 1) & (np.diff(timeline.units) == 0)).sum())
    pace = f"a step is {timeline.clock.pace.in_words()}; " if timeline.clock.pace.unit else ""
    broken = f"; rows with a lag in a gap are left out (gaps: {gaps:,})" if gaps else ""
    notice = _note(f"{pace}{len(rows):,} of {table.rows:,} rows have all their lags{broken}")
    notices = (*table.notices, *_untimed_notices(history.plan.untimed), notice)
    pairs = (steps.at_lag(name, lag, rows) for name, lag in wanted)
    unrolled_table = Table.of(pairs, steps.structure_of(rows), table.set_aside, notices)
    is_empty = np.isnan(unrolled_table.values).all(axis=1)
    if lost := [name for (name, lag), empty in zip(wanted, is_empty) if empty and not lag]:
        message = f"no causes can be found for {listed(lost)}: every value is in a row that lacks one of the lags"
        unrolled_table = unrolled_table.with_notices(_note(message, "use fewer --lags"))
    observations = history.observations
    source = Source(observations.table, observations.timeline.steps)
    return SeriesTable(**vars(replace(unrolled_table, source=source)), history=history)


def unrolled(observations: Steps, design: DesignOptions) -> SeriesTable:
    """Prepare a series with the step, detrending and lags that the design names, or else that tests choose."""
    untimed = _untimed_as_observed(observations)
    observations = observations.with_roles(untimed)
    if not observations.measured:
        raise InputError(f"no column varies over time, apart from trend and seasonality: {listed(list(untimed))}")
    per_step = _observations_per_step(observations, design)
    steps = in_steps(observations, per_step)
    detrending = _detrending(steps, design.steady)
    detrended_steps = _detrended_steps(steps, detrending)
    if removed := _untimed_by_detrending(steps, detrended_steps, detrending):
        untimed |= removed
        observations = observations.with_roles(removed)
        detrending = replace(
            detrending, differenced=tuple(name for name in detrending.differenced if name not in removed)
        )
        detrended_steps = _detrended_steps(steps.with_roles(removed), detrending)
    steps, lags, screened = _with_lags(detrended_steps, design.lags)
    steps, regimes = _with_regimes(steps, lags)
    plan = SeriesPlan(per_step, steps.timeline.clock.pace, detrending, lags, screened, untimed)
    return laid_out(History(observations, steps, plan, regimes))


def unrolled_again(observations: Steps, plan: SeriesPlan) -> SeriesTable:
    """Prepare a series as an earlier run's plan says."""
    observations = observations.with_roles(plan.untimed)
    steps = _detrended_steps(in_steps(observations, plan.readings_per_step), plan.detrending)
    names = [steps.table.variables[place] for place in steps.measured]
    steps, regimes = _with_regimes(steps, {name: plan.lags.get(name, ()) for name in names})
    return laid_out(History(observations, steps, plan, regimes))
