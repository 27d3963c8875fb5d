"""Rows that follow each other in time, in one series or in each unit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ....text import in_a_row
from ...designs.clock import Clock
from ...designs.repeats import completing_columns, crossed
from ...tables.columns import Column
from ..clocks import (
    avoids_repeats,
    clocks,
    coarseness,
    crosses,
    dated_rows,
    moments,
    own_moments,
    readable,
    rises_within,
    whole_units,
)
from ..flags import flags
from ..glance import ROWS, Glance, Recogniser
from ..memory import is_laid_out, memories, predictable
from ..structure import Finding
from .survival import follow_up_times
from .units import is_identifier

_SERIES = "causes are sought among earlier rows too, after trends and seasons are removed"
_FULL = 0.6  # the least share of rows that are one step after another
_LONG = 20  # rows of a unit; so many can be averaged to even steps
_MOST_PERIODS = 50
# Of `memories`. Rows that are listed by place or by maker have some memory too, but seldom a strong one.
_SOME, _CLEAR, _STRONG = 0.3, 0.4, 0.6
_MANY_ROWS = 300


def _fullness(clock: Clock, units: np.ndarray) -> float:
    order = np.lexsort((clock.positions, units))
    steps = np.diff(clock.positions[order])[np.diff(units[order]) == 0]
    return float(np.mean(steps == 1)) if clock.is_even else 0.0


def _is_in_order(clock: Clock) -> bool:
    moves = np.diff(clock.positions)
    return bool((moves >= 0).all() or (moves <= 0).all())


def _remembering(memory: pd.Series, least: float) -> list[str]:
    return list(memory.index[memory > least])


class Times(Recogniser):
    kind = "time"

    def declared(self, glance: Glance) -> Iterator[Finding]:
        if glance.declared.is_series:
            yield self.as_declared("--time" if glance.declared.times else "--lags", *glance.declared.times)

    def recognised(self, glance: Glance) -> Iterator[Finding]:
        design = glance.design
        if design.is_series or design.weights or design.survey_weights:
            return
        found = self._of_units(glance, design.group) if design.group else self._dated(glance) or self._undated(glance)
        if found:
            yield found

    def _series(self, names: Sequence[str], evidence: str) -> Finding:
        return Finding(self.kind, tuple(names), evidence, _SERIES, {"time": list(names)} if names else {"lags": "auto"})

    def _panel(self, names: tuple[str, ...], unit: str, clock: Clock, units: np.ndarray) -> Finding:
        evidence = f"each {unit} has one row for each {in_a_row(names)}"
        if _fullness(clock, units) >= _FULL or np.median(np.bincount(units)) >= _LONG:
            return self._series(names, evidence)
        consequence = "the times are too uneven for lags, so the time is a variable that nothing causes"
        return Finding(self.kind, names, evidence, consequence, rules={"exogenous": list(names)})

    def _of_units(self, glance: Glance, unit: str) -> Finding | None:
        rows, units = whole_units(glance, unit)
        follow_ups = set(follow_up_times(glance))
        for names in own_moments(glance, rows, units):
            clock = readable(glance, names, rows, units)
            if clock is None:
                continue
            # Rows that are sorted by date rise within any label, so that counts only for a subject's own visits.
            are_visits = unit == glance.declared.group or is_identifier(unit) or _fullness(clock, units) >= _FULL
            rises = are_visits and rises_within(units, clock) and follow_ups.isdisjoint(names)
            times = moments(glance, names, rows)
            if rises or crosses(units, times) or avoids_repeats(units, times):
                return self._panel(names, unit, clock, units)
        return self._periods(glance, unit, rows, units)

    def _periods(self, glance: Glance, unit: str, rows: np.ndarray, units: np.ndarray) -> Finding | None:
        """Several rows for each unit and time: finer units, or else repeated cross-sections."""
        for name in clocks(glance, has_units=False):
            times = moments(glance, [name], rows)
            if not crosses(units, times) or (clock := readable(glance, [name], rows, units)) is None:
                continue
            labels = [other for other in (*glance.found("site"), *glance.variables()) if other in glance.frame]
            labels = [other for other in labels if coarseness(glance, other) is None]
            if finer := completing_columns(glance.frame[labels].iloc[rows], units, times):
                finer_units = crossed(units, moments(glance, finer, rows))
                return self._panel((name,), f"{unit} and {in_a_row(finer)}", clock, finer_units)
            if times.max() < _MOST_PERIODS and (coarseness(glance, name) or 0) <= 1 and not glance.is_left_out(name):
                evidence = f"each {unit} has several rows in each of {times.max() + 1} periods of {name}"
                consequence = "the period may shift any column, and nothing causes it"
                return Finding(self.kind, (name,), evidence, consequence, {"context": [name]})
        return None

    def _dated(self, glance: Glance) -> Finding | None:
        rows = dated_rows(glance, np.arange(min(len(glance.frame), ROWS)))
        units = np.zeros(len(rows), np.int64)
        for names in own_moments(glance, rows, units):
            if (clock := readable(glance, names, rows, units)) is None:
                continue
            # A count of visits or days can be unique by chance, and is a time only if the rows follow it.
            if (coarseness(glance, names[0]) or 0) > 1 and not (clock.pace.unit or _is_in_order(clock)):
                continue
            columns = glance.columns_at(rows[np.argsort(clock.positions, kind="stable")])
            columns = {name: column for name, column in columns.items() if coarseness(glance, name) is None}
            # At uneven times a trend is just as likely an effect of the date, as of a customer's first order.
            is_even = _fullness(clock, units) >= _FULL
            if remembering := predictable(columns) if is_even else _remembering(memories(columns), _SOME):
                evidence = (
                    f"each row has its own {in_a_row(names)}, and earlier rows predict {in_a_row(remembering, 3)}"
                )
                return self._series(names, evidence)
        return None

    def _undated(self, glance: Glance) -> Finding | None:
        rows = np.arange(min(len(glance.frame), ROWS))
        columns = glance.columns_at(rows)
        columns = {name: columns[name] for name in columns if coarseness(glance, name) is None}
        sites = {name: Column(glance.codes_at(name, rows).astype(float)) for name in glance.found("site")}
        if is_laid_out(columns | sites):
            return None
        memory = memories(columns)
        some, clear, strong = (len(_remembering(memory, least)) for least in (_SOME, _CLEAR, _STRONG))
        names = in_a_row(_remembering(memory, _SOME), 3)
        found = self._series((), f"each row is closer to the next than to later ones in {names}")
        if strong >= max(2, 0.4 * len(memory)) or (len(rows) >= _MANY_ROWS and clear >= max(4, 0.75 * len(memory))):
            return found
        if some >= max(2, 0.5 * len(memory)) or (strong and len(rows) >= _MANY_ROWS):
            return replace(
                found, question=f"Are the rows in time order? If so, add {flags(found.options)}.", is_used=False
            )
        return None
