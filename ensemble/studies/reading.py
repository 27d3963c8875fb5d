"""From the user's table and design to the `Table` that experts see."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, require_known
from ..notices import Notice, Severity, Topic
from ..tables.options import MIN_ROWS, TableOptions
from ..tables.reading import as_frame, read_every_row, with_traits, with_useful_rows
from ..tables.table import RowStructure, Source, Table
from .cells import frequencies, labels_of, unit_numbers
from .clock import Clock, read_clock
from .contexts import context_variables, read_targets
from .levels import levels_of
from .options import DesignOptions
from .series import unrolled
from .survey import in_proportion, survey_notices, survey_weights
from .undeclared import undeclared_design


def with_targets_read(design: DesignOptions) -> DesignOptions:
    """A run stores the targets themselves, so that it does not depend on their file."""
    return design if design.targets is None else replace(design, targets=read_targets(design.targets))


def _arranged(
    frame: pd.DataFrame, reading: TableOptions, design: DesignOptions
) -> tuple[pd.DataFrame, np.ndarray, Clock]:
    """The rows that count, a series in order of unit and time; with each one's unit and step."""
    if design.weights is not None:
        repeats = frequencies(frame[design.weights], reading)
        frame = frame.iloc[np.repeat(np.arange(len(frame)), repeats)]
    units = np.zeros(len(frame), np.int64) if design.group is None else unit_numbers(frame[design.group], reading)
    if design.time is not None:
        clock = read_clock(frame[design.time], units, reading)
    elif design.is_series:
        clock = Clock(pd.Series(units).groupby(units).cumcount().to_numpy())
    else:
        clock = Clock(np.arange(len(units)))
    if not (design.is_series or design.window):
        return frame, units, clock
    rows = np.lexsort((clock.steps, units)) if design.is_series else np.arange(len(frame))
    if design.window:
        rows = rows[clock.steps[rows] > clock.steps.max() - design.window]
    steps = clock.steps[rows] - clock.steps[rows].min()
    return frame.iloc[rows], np.unique(units[rows], return_inverse=True)[1], replace(clock, steps=steps)


def _with_contexts(table: Table, frame: pd.DataFrame, reading: TableOptions, design: DesignOptions) -> Table:
    reasons = {
        design.group: "it names the units",
        design.weights: "it holds the weights",
        design.survey_weights: "it holds the weights",
        design.time: "it holds the time",
    }
    set_aside = {name: reasons.get(name, why) for name, why in table.set_aside.items() if name not in design.context}
    pairs = list(zip(table.columns, table.values))
    targets = with_targets_read(design).targets
    for name in design.context:
        added = context_variables(labels_of(frame[name], reading), targets, table)  # type: ignore[arg-type]
        if taken := [column.name for column, _ in added if column.name != name and column.name in frame.columns]:
            raise InputError(f"the column {taken[0]!r} has the name that a condition of {name!r} needs; rename it")
        pairs += added
        if targets is not None:
            set_aside[name] = f"each of its conditions is a variable, such as {added[0][0].name!r}"
    return Table.of(pairs, table.structure, set_aside, table.notices)


def _noting_levels(table: Table, name: str) -> Table:
    assert table.structure.units is not None
    count = int(table.structure.units.max()) + 1
    levels = levels_of(table)
    if count < 2 or not levels:
        raise InputError(f"{name!r} names {count} units in {table.rows} rows, too few to compare; try --context")
    where = ", and within units" if len(levels) > 1 else ""
    notice = Notice(Topic.DESIGN, Severity.NOTE, f"edges are sought between the means of the {count:,} units{where}")
    if count < MIN_ROWS:
        message = f"{count} units are too few to compare, so edges are sought only within them"
        notice = Notice(
            Topic.DESIGN, Severity.WARNING, message, (name,), "to see what differs between them, use --context"
        )
    return replace(table, notices=(*table.notices, notice))


def read_study(data: Any, reading: TableOptions, design: DesignOptions) -> Table:
    frame = as_frame(data, reading)
    require_known("column", design.columns, frame.columns)
    of_weights = [] if design.weights is None else survey_notices(frame, reading, design.weights)
    frame, units, clock = _arranged(frame, reading, design)
    table = read_every_row(frame, replace(reading, drop=(*reading.drop, *design.columns)))
    if design.columns:
        table = _with_contexts(table, frame, reading, design)
    strata = units
    for name in design.context:
        codes = pd.factorize(frame[name])[0]
        strata = pd.factorize(strata * (len(frame) + 1) + codes)[0]  # one number for each (stratum, code)
    if design.weights is None:  # repeating a row for its weight makes it resemble the one before
        table = replace(table, notices=(*table.notices, *undeclared_design(frame, table, design, strata)))
    else:
        table = replace(table, notices=(*table.notices, *of_weights))
    weights = None if design.survey_weights is None else survey_weights(frame[design.survey_weights], reading)
    structure = RowStructure(None if design.group is None else units, weights=weights)
    if design.lags is not None:
        series = unrolled(with_traits(table, reading), units, clock, design.lags)
        is_panel = units.any()
        return replace(series, source=Source(replace(table, structure=structure), clock.steps)) if is_panel else series
    may_hold_copies = design.weights is None and design.group is None
    table = with_traits(with_useful_rows(replace(table, structure=structure), drop_copies=may_hold_copies), reading)
    if weights is not None:
        table = in_proportion(table)
    return table if design.group is None else _noting_levels(table, design.group)
