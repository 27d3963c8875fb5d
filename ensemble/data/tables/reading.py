"""From whatever the user has to a `Table`."""

import csv
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from itertools import compress
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd

from ...errors import InputError, require_known
from ...notices import Notice, Severity, Topic
from ...text import in_name_order, listed
from . import dummies, formulas
from .columns import Column, numeric_column, read_column
from .copies import original_rows
from .files.loading import read_file
from .frames import in_memory
from .matrices import refuse_matrix
from .numbers import decimal_mark
from .options import MIN_ROWS, TableOptions, refuse_oversize
from .outliers import Incidents, blank_outliers, refuse_row_of_totals
from .scaling import knots_of, rounded_z_scores, transformed
from .scores import Score
from .screening import redundant_columns
from .table import RowStructure, Scale, StandIn, Table, Variable
from .traits import with_traits
from .value_labels import codes_or_labels, with_labels

LEFT_OUT = "you left it out"
_COLUMN_LISTS = ("columns", "drop", "categorical", "continuous", "ordinal")


@dataclass(frozen=True)
class ColumnPlan:
    """What a table's design does with its columns."""

    sets_formulas_aside: bool = True
    stand_ins: Mapping[str, StandIn] = field(default_factory=dict)
    scales: Mapping[str, Score] = field(default_factory=dict)
    expendable: Sequence[str] = ()  # of columns that determine each other, these are the ones to set aside

    @property
    def columns(self) -> set[str]:
        """Those that the design accounts for, so that they are not screened."""
        return {*self.stand_ins, *self.scales, *(item for score in self.scales.values() for item in score.items)}


NO_PLAN = ColumnPlan()


def as_frame(data: Any, options: TableOptions) -> pd.DataFrame:
    """A path, URL, DataFrame or two-dimensional array, with distinct text as column names."""
    frame = read_file(data, options) if isinstance(data, str | Path) else in_memory(data, options.names)
    names = [str(name).strip() or f"(unnamed column {place + 1})" for place, name in enumerate(frame.columns.tolist())]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}; give each its own name")
    return frame.set_axis(pd.Index(names, object), axis=1)  # Arrow's strings are slow to go through one by one


def _resolved(options: TableOptions, columns: pd.Index) -> tuple[TableOptions, dict[str, list[str]]]:
    """Check the names in the options, and split off the orders of levels. A word may be a list with commas."""
    orders = {}
    lists = {name: list(getattr(options, name)) for name in _COLUMN_LISTS}
    for place, word in enumerate(options.ordinal):
        if word not in columns and "=" in word:
            column, levels = word.split("=", 1)
            lists["ordinal"][place] = column
            orders[column] = [level.strip() for level in next(csv.reader([levels]))]
    for option, given in lists.items():
        lists[option] = [part.strip() for name in given for part in ([name] if name in columns else name.split(","))]
        require_known("column", lists[option], columns)
    if both := [name for name in lists["ordinal"] if name in (*lists["categorical"], *lists["continuous"])]:
        raise InputError(f"column {both[0]!r} cannot be both ordinal and of another type")
    return replace(options, **cast(Any, lists)), orders


def _chosen(frame: pd.DataFrame, options: TableOptions) -> list[str]:
    names = [name for name in dict.fromkeys(options.columns or frame.columns) if name not in options.drop]
    refuse_oversize(len(frame), len(names))
    return names


def _refuse_undersize(names: Sequence[str], rows: int) -> None:
    if len(names) < 2:
        raise InputError(f"the table needs at least 2 columns, and has {len(names)}: {listed(names)}")
    if rows < MIN_ROWS:
        raise InputError(f"the table needs at least {MIN_ROWS} rows, and has {rows}")


@dataclass
class _Draft:
    """Typed columns in the user's units, while they are being cleaned."""

    options: TableOptions
    index: pd.Index
    cells: dict[str, pd.Series]
    columns: dict[str, Column] = field(default_factory=dict)
    set_aside: dict[str, str] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)

    def put(self, name: str, column: Column | str) -> None:
        """Keep a column, or set it aside for the reason given."""
        if isinstance(column, Column):
            known = np.count_nonzero(~np.isnan(column.values))
            if known < MIN_ROWS / 2:
                column = f"it has only {known} values"
        if isinstance(column, Column):
            self.columns[name] = with_labels(column, self.cells[name], self.options) if name in self.cells else column
        else:
            self.columns.pop(name, None)
            self.set_aside[name] = column

    def numeric(self, fewest_levels: int) -> dict[str, np.ndarray]:
        found = {
            name: column.as_numbers
            for name, column in self.columns.items()
            if not 0 < len(column.categories) < fewest_levels
        }
        return {name: values for name, values in found.items() if values is not None}

    def require_two(self) -> None:
        if len(self.columns) < 2:
            reasons = "; ".join(f"{name!r}: {reason}" for name, reason in list(self.set_aside.items())[:10])
            raise InputError(f"fewer than 2 columns are usable. Set aside: {reasons}")


def _typed(data: Any, options: TableOptions, *, skips_faults: bool = False) -> _Draft:
    frame = as_frame(data, options)
    options, orders = _resolved(options, frame.columns)
    chosen = _chosen(frame, options)
    if not skips_faults:
        refuse_matrix(frame)
        _refuse_undersize(chosen, len(frame))
    decimal = options.decimal or decimal_mark(frame if len(chosen) == frame.shape[1] else frame[chosen])
    left_out = sorted(set(frame.columns) - set(chosen))
    cells = dict(frame.items())
    draft = _Draft(options, frame.index, cells, set_aside=dict.fromkeys(left_out, LEFT_OUT))
    for name in in_name_order(chosen):
        order = orders.get(name, ())
        with suppress(InputError) if skips_faults else nullcontext():
            column = read_column(name, codes_or_labels(cells[name], options, order), options, decimal, order)
            is_unnamed = name.startswith(("(unnamed column", "Unnamed: ")) and not options.columns
            draft.put(name, "it has no name" if is_unnamed and isinstance(column, Column) else column)
    return draft


def read_columns(data: Any, options: TableOptions) -> tuple[dict[str, Column], dict[str, str]]:
    """The typed columns in name order, and the reason why each other one is set aside."""
    draft = _typed(data, options)
    draft.require_two()
    columns = {
        name: column if column.categories else replace(column, values=transformed(column.values, options.transform))
        for name, column in draft.columns.items()
    }
    return columns, draft.set_aside


def _with_values(column: Column, name: str, values: np.ndarray, options: TableOptions) -> Column | str:
    cleaned = numeric_column(name, values, options)
    return cleaned if isinstance(cleaned, str) else replace(cleaned, notice=cleaned.notice or column.notice)


def _blank_outliers(draft: _Draft, incidents: Incidents | None) -> None:
    cleaned, draft.notices = blank_outliers(draft.numeric(3), draft.index, draft.options.not_missing, incidents)
    for name, values in cleaned.items():
        draft.put(name, _with_values(draft.columns[name], name, values, draft.options))


def _set_formulas_aside(draft: _Draft, planned: set[str]) -> None:
    def unplanned(fewest_levels: int) -> dict[str, np.ndarray]:
        return {name: values for name, values in draft.numeric(fewest_levels).items() if name not in planned}

    totals = {formula.name: formula for formula in formulas.totals(unplanned(2))}
    ratios = formulas.ratios({name: values for name, values in unplanned(3).items() if name not in totals})
    for name, terms, expression, is_sure, *_ in [*totals.values(), *ratios]:
        columns = (name,) if is_sure else (name, *terms)
        if is_sure and name not in (*draft.options.continuous, *draft.options.ordinal):
            draft.put(name, f"it is {expression}")
            consequence, remedy = "it is set aside", "to keep it, leave out one of its terms with --drop"
        else:
            consequence = "its edges reflect the formula, not causation"
            remedy = "leave out the one that was computed, with --drop"
        message = f"{name} = {expression}, up to rounding, so {consequence}"
        draft.notices.append(Notice(Topic.DERIVED_COLUMN, Severity.WARNING, message, columns, remedy))


def _join_dummies(draft: _Draft) -> None:
    options = draft.options
    declared = (*options.categorical, *options.continuous, *options.ordinal)
    undeclared = {name: column for name, column in draft.columns.items() if name not in declared}
    factors = dummies.factors(undeclared, [*draft.columns, *draft.set_aside])
    columns_lost = sum(len(factor.parts) - 1 for factor in factors.values())
    if len(draft.columns) - columns_lost >= 2:
        for name, factor in factors.items():
            for part in factor.parts:
                draft.put(part, f"it is a dummy of {name!r}")
            draft.put(name, factor)


def _add_scales(draft: _Draft, plan: ColumnPlan) -> None:
    for name, score in plan.scales.items():
        if lost := [item for item in score.items if item not in draft.columns]:
            why = draft.set_aside.get(lost[0], "the table lacks it")
            raise InputError(f"the scale {name!r} needs the column {lost[0]!r}, but {why}")
        draft.columns[name] = Column(
            score.of(draft.columns), parts=tuple(item for item in score.items if item not in plan.stand_ins)
        )


def glance_at_columns(frame: pd.DataFrame, options: TableOptions) -> tuple[dict[str, Column], dict[str, str]]:
    """The cleaned columns, and why others are set aside. A faulty column is in neither."""
    draft = _typed(frame, options, skips_faults=True)
    _blank_outliers(draft, None)
    _join_dummies(draft)
    return draft.columns, draft.set_aside


def _mean(values: np.ndarray) -> float:
    mean = values.sum() / len(values)  # far faster than nanmean, where no value is missing
    return float(np.nanmean(values) if np.isnan(mean) else mean)


def _standardised(draft: _Draft) -> tuple[list[Variable], np.ndarray]:
    transform = "none" if draft.options.transform == "auto" else draft.options.transform
    variables = []
    values = np.empty((len(draft.columns), len(draft.index)), np.float32)
    for place, name in enumerate(in_name_order(draft.columns)):
        column = draft.columns[name]
        scale = Scale()
        if column.categories:
            values[place] = column.values
        else:
            numbers = transformed(column.values, transform)
            values[place], unit = rounded_z_scores(numbers)
            knots = () if transform == "none" else knots_of(column.values, numbers)
            scale = Scale(transform, unit, _mean(numbers / unit) * unit, knots)
        variables.append(Variable(name, column.kind, column.categories, scale, column.numbers, column.parts))
    values[np.isnan(values)] = np.nan  # one bit pattern, for the hashes
    return variables, values


def read_every_row(
    data: Any,
    options: TableOptions,
    *,
    screen: bool = True,
    incidents: Incidents | None = None,
    plan: ColumnPlan = NO_PLAN,
) -> Table:
    """Type, standardise and screen the columns. Without `screen`, all values stay. Items stand beside their scales."""
    draft = _typed(data, options)
    draft.require_two()
    planned = plan.columns
    if screen:
        refuse_row_of_totals(draft.numeric(3), draft.index)
        _blank_outliers(draft, incidents)
        if plan.sets_formulas_aside:
            _set_formulas_aside(draft, planned)
        _join_dummies(draft)
        draft.require_two()
    _add_scales(draft, plan)
    variables, values = _standardised(draft)
    variables = [replace(variable, stand_in=plan.stand_ins.get(variable.name)) for variable in variables]
    if screen:
        screened = [place for place, variable in enumerate(variables) if variable.name not in planned]
        screened.sort(key=lambda place: variables[place].name in plan.expendable)
        levels = np.array([len(variables[place].categories) for place in screened], np.int64)
        names = [variables[place].name for place in screened]
        for name, formula in redundant_columns(
            names, values[screened] if planned or plan.expendable else values, levels
        ).items():
            draft.put(name, f"it is {formula.expression}")
        draft.require_two()
        is_kept = [variable.name in draft.columns for variable in variables]
        if not all(is_kept):
            variables = list(compress(variables, is_kept))
            values = values[is_kept]
    notices = (*(column.notice for column in draft.columns.values() if column.notice), *draft.notices)
    return Table(tuple(variables), values, RowStructure(), draft.set_aside, notices)


def with_useful_rows(table: Table, *, drop_copies: bool) -> Table:
    is_kept = ~np.isnan(table.values).all(axis=0)
    if empty := int((~is_kept).sum()):
        message = f"rows in which every value is missing are left out: {empty:,}"
        table = table.with_rows(is_kept).with_notices(Notice(Topic.EMPTY_ROWS, Severity.NOTE, message))
    if drop_copies:
        is_original = original_rows(table.values)
        if copies := int((~is_original).sum()):
            message = f"{copies:,} of {table.rows:,} rows are duplicates of earlier ones, and are counted once"
            remedy = "check how the table was joined or pasted"
            notice = Notice(Topic.COPIED_ROWS, Severity.WARNING, message, remedy=remedy)
            table = table.with_rows(is_original).with_notices(notice)
    if table.rows < MIN_ROWS:
        raise InputError(f"the table needs at least {MIN_ROWS} different rows with values, and has {table.rows}")
    return table


def read_table(
    data: Any, options: TableOptions | None = None, *, screen: bool = True, plan: ColumnPlan = NO_PLAN
) -> Table:
    """A table of independent rows. Without `screen`, all values stay, and missing values and skew get no notice."""
    options = options or TableOptions()
    table = with_useful_rows(read_every_row(data, options, screen=screen, plan=plan), drop_copies=screen)
    return with_traits(table, options) if screen else table


def read_known_table(
    data: Any, options: TableOptions, variables: Sequence[str], data_hash: str | None, plan: ColumnPlan = NO_PLAN
) -> Table:
    """The table behind earlier votes, which may be about columns and rows that screening would now change."""
    frame = as_frame(data, options)
    has_all_columns = set(variables) <= set(frame.columns)
    attempts = [replace(options, columns=variables)] if has_all_columns and data_hash is None else []
    for reading in (*attempts, options):
        with suppress(InputError):
            table = read_table(frame, reading, plan=plan)
            if table.variables == tuple(variables) and data_hash in (None, table.data_hash):
                return table
    table = read_table(frame, replace(options, columns=variables), screen=False)
    if lost := [name for name in variables if name not in table.variables]:
        raise InputError(f"the votes are about column {lost[0]!r}, but {table.set_aside[lost[0]]}")
    if data_hash not in (None, table.data_hash):
        raise InputError("the table is not the one that the run was made from")
    return table
