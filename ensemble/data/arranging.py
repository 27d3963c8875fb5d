"""Which rows a run uses, in which order, and the unit and the time of each."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..notices import Notice, Severity, Topic
from ..text import listed
from .designs.cells import labels_of, numbers_of, unit_numbers
from .designs.clock import Clock
from .designs.options import DesignOptions
from .designs.repeats import completing_columns, crossed
from .designs.times import read_clock, refines_the_time
from .series.events import counted_events, is_event_log
from .series.timeline import Timeline
from .tables.options import TableOptions


class Arranged(NamedTuple):
    frame: pd.DataFrame
    timeline: Timeline  # without a design, all rows are of one unit, and their order is their time
    notices: tuple[Notice, ...] = ()
    counted: tuple[str, ...] = ()  # the columns that were made from a log of events

    def noting(self, message: str, remedy: str = "") -> "Arranged":
        return self._replace(notices=(*self.notices, Notice(Topic.DESIGN, Severity.NOTE, message, remedy=remedy)))

    def of_rows(self, rows: np.ndarray) -> "Arranged":
        return self._replace(frame=self.frame.iloc[rows], timeline=self.timeline.of_rows(rows))


def other_columns(frame: pd.DataFrame, reading: TableOptions, design: DesignOptions) -> list[str]:
    unread = (*design.columns, *reading.drop)
    return [name for name in reading.columns or frame.columns if name in frame and name not in unread]


def _with_repeats_told_apart(rows: Arranged, reading: TableOptions, design: DesignOptions) -> Arranged:
    """By a finer part of the time, or by finer units. Rows that no column tells apart are averaged later."""
    frame, timeline = rows.frame, rows.timeline
    candidates = [name for name in frame.columns if name not in (design.group, *design.times)]
    names = completing_columns(frame[candidates], timeline.units, timeline.clock.positions)
    finer = [name for name in names if refines_the_time(frame[name], timeline.clock, reading)]
    if labels := [name for name in names if name not in finer]:
        for name in labels:
            timeline = replace(timeline, units=crossed(timeline.units, frame[name].astype("str").to_numpy()))
        within = f" within each {design.group!r}" if design.group else ""
        rows = rows.noting(f"times repeat, so each value of {listed(labels)}{within} is taken as a series of its own")
    if finer and design.time_format is None:
        clock = read_clock([frame[name] for name in (*design.times, *finer)], timeline.units, reading)
        timeline = replace(timeline, clock=clock)
        rows = rows.noting(f"times repeat, so {listed(finer)} is taken as a part of the time")
    return rows._replace(timeline=timeline)


def _noting_labels(rows: Arranged, name: str, reading: TableOptions) -> Arranged:
    """Where the time is neither a date nor a number, the user should see the order that it was given."""
    first = np.unique(rows.timeline.clock.positions, return_index=True)[1]
    cells = rows.frame[name].iloc[first]
    if rows.timeline.clock.pace.unit or cells.dtype.kind == "m" or np.isfinite(numbers_of(cells, reading)).all():
        return rows
    return rows.noting(f"the periods in {name!r} are taken in this order: {listed(list(labels_of(cells, reading)))}")


def _as_counts(rows: Arranged, name: str, reading: TableOptions, design: DesignOptions) -> Arranged:
    labels = labels_of(rows.frame[name], reading).to_numpy()
    counts, timeline = counted_events(pd.Series(labels), rows.timeline, design.step)
    counts = counts.add_prefix(f"{name}=")
    rows = rows._replace(counted=tuple(counts))
    counts = counts.assign(**dict.fromkeys(rows.frame.columns, 0))  # the options may still name these
    message = f"each row is an event, so each kind of {name!r} is counted in steps of {timeline.clock.pace.in_words()}"
    return rows._replace(frame=counts, timeline=timeline).noting(message, "choose another step length with --step")


def arranged(frame: pd.DataFrame, reading: TableOptions, design: DesignOptions) -> Arranged:
    """A series is sorted by unit and time."""
    units = np.zeros(len(frame), np.int64) if design.group is None else unit_numbers(frame[design.group], reading)
    if design.times:
        clock = read_clock([frame[name] for name in design.times], units, reading, design.time_format)
    elif design.is_series:
        clock = Clock(pd.Series(units).groupby(units).cumcount().to_numpy())
    else:
        clock = Clock(np.arange(len(units)))
    rows = Arranged(frame, Timeline(units, clock))

    others = other_columns(frame, reading, design)
    is_log = (
        bool(design.times) and not design.context and len(others) == 1 and is_event_log(frame[others[0]], rows.timeline)
    )
    if design.times and not is_log:
        rows = _with_repeats_told_apart(rows, reading, design)
    if design.is_series:
        rows = rows.of_rows(np.lexsort((rows.timeline.clock.positions, rows.timeline.units)))
    if len(design.times) == 1:
        rows = _noting_labels(rows, design.times[0], reading)
    if is_log:
        rows = _as_counts(rows, others[0], reading, design)
    if design.window:
        steps = rows.timeline.steps
        rows = rows.of_rows(np.flatnonzero(steps > steps.max() - design.window))
    return rows
