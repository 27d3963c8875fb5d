"""From the user's table and design to the `Table` that experts see."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from ..errors import InputError, require_known
from ..notices import Notice, Severity, Topic
from .arranging import Arranged, arranged, other_columns
from .designs.cells import labels_of
from .designs.contexts import context_variables, is_context, read_targets
from .designs.frequencies import with_copies
from .designs.groups import FewGroups, Groups, with_fixed_roles
from .designs.options import DesignOptions
from .designs.survey import in_proportion, survey_weights
from .recognition.structure import Structure
from .series.plan import SeriesPlan
from .series.table import Steps
from .series.timeline import Timeline
from .series.unrolling import TooFewStepsError, unrolled, unrolled_again
from .tables.options import MIN_ROWS, TableOptions
from .tables.reading import as_frame, read_every_row, with_useful_rows
from .tables.scores import with_items_aside
from .tables.table import Role, RowStructure, Table
from .tables.traits import with_traits
from .tables.value_labels import as_labels

_GLANCED_ROWS = 5000


@dataclass(frozen=True)
class Preparation:
    """The parts of preparing a table that no option sets. A stored run's table must be prepared as it was then."""

    unroll: Callable[[Steps, DesignOptions], Table] = unrolled
    keeps_incidents: bool = True  # keep outliers that are consecutive in time, or make up most of a context
    may_scale_weights: bool = True
    variables: Collection[str] | None = None  # of a stored run
    structure: Structure = Structure()
    left_out: Collection[str] = ()  # by the user, though the structure may use them

    def may_draw(self, name: str) -> bool:
        """Whether a column of the design may be a variable too."""
        return name not in self.left_out if self.variables is None else name in self.variables

    @classmethod
    def by_plan(cls, plan: SeriesPlan | None) -> Self:
        return cls(lambda observations, _: unrolled_again(observations, plan)) if plan else cls()


def with_targets_read(design: DesignOptions) -> DesignOptions:
    """A run stores the targets themselves, so that it does not depend on their file."""
    return design if design.targets is None else replace(design, targets=read_targets(design.targets))


def _with_contexts(table: Table, frame: pd.DataFrame, reading: TableOptions, design: DesignOptions) -> Table:
    reasons: dict[str | None, str] = {
        design.group: "it names the units",
        design.weights: "it holds the weights",
        design.survey_weights: "it holds the weights",
        **dict.fromkeys(design.times, "it holds the time"),
    }
    set_aside = {name: reasons.get(name, why) for name, why in table.set_aside.items() if name not in design.context}
    pairs = list(zip(table.columns, table.values))
    targets = None if design.targets is None else read_targets(design.targets)
    for name in design.context:
        added = context_variables(labels_of(as_labels(frame[name]), reading), targets, table)
        if taken := [column.name for column, _ in added if column.name != name and column.name in frame.columns]:
            raise InputError(f"the column {taken[0]!r} has the name that a condition of {name!r} needs; rename it")
        pairs += added
        if targets is not None:
            set_aside[name] = f"each of its conditions is a variable, such as {added[0][0].name!r}"
    return Table.of(pairs, table.structure, set_aside, table.notices)


def _noting(table: Table, message: str) -> Table:
    return table.with_notices(Notice(Topic.DESIGN, Severity.NOTE, message))


def _with_context(table: Table, labels: pd.Series) -> Table:
    """A column of the design joins the variables."""
    pairs = [*zip(table.columns, table.values), *context_variables(labels, None, table)]
    set_aside = {name: why for name, why in table.set_aside.items() if name != labels.name}
    return Table.of(pairs, table.structure, set_aside, table.notices)


def _noting_levels(table: Table, name: str) -> Table:
    assert table.structure.clusters is not None
    count = int(table.structure.clusters.max()) + 1
    levels = table.at_levels()
    if count < 2 or not levels:
        raise InputError(f"{name!r} names {count} units in {table.rows} rows, too few to compare; try --context")
    if name in table.variables:
        return _noting(table, f"{count} units are too few to compare, so {name!r} is in the graph as a context")
    if count < MIN_ROWS:
        return _noting(table, f"{count} units are too few to compare, so edges are sought only within them")
    within = ", and within units" if len(levels) > 1 else ""
    return _noting(table, f"edges are sought between the means of the {count:,} units{within}")


def with_named_levels(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """The design may name a part of the index, such as the units or the years of a panel."""
    levels = [name for name in names if name in frame.index.names and name not in frame.columns]
    return frame.assign(**{name: frame.index.get_level_values(name) for name in levels}) if levels else frame


def with_time_of_index(frame: pd.DataFrame, design: DesignOptions) -> tuple[pd.DataFrame, DesignOptions]:
    """An index of dates is the time, unless dates repeat, as they do in a table of events."""
    frame = with_named_levels(frame, design.columns)
    index = frame.index
    if not isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        return frame, design
    name = "time" if index.name is None else str(index.name)
    while name in frame.columns:
        name += " (index)"
    if design.time is None:
        units = frame[design.group] if design.group in frame.columns else np.zeros(len(frame))
        repeats = pd.MultiIndex.from_arrays([index, units]).has_duplicates
        if repeats or index.hasnans or design.weights or design.survey_weights:
            return frame, design
        design = replace(design, time=name)
    return (frame.assign(**{name: index}) if design.time == name else frame), design


def _incidents(strata: np.ndarray | None, timeline: Timeline | None, outliers: np.ndarray) -> np.ndarray:
    """Marks the outlying rows that are not data-entry errors: they are consecutive, or make up most of a context."""
    is_incident = np.zeros(len(outliers), bool)
    if timeline is not None:
        is_incident |= np.isin(timeline.earlier(1, outliers), outliers) | np.isin(
            timeline.earlier(-1, outliers), outliers
        )
    if strata is not None:
        counts = np.bincount(strata)
        is_incident |= (2 * np.bincount(strata[outliers], minlength=len(counts)) > counts)[strata[outliers]]
    return is_incident


def _without_lags(
    table: Table, rows: Arranged, reading: TableOptions, design: DesignOptions, how: Preparation
) -> Table:
    """A table of independent or grouped rows."""
    if design.group is not None and how.may_draw(design.group):
        labels = labels_of(as_labels(rows.frame[design.group]), reading)
        if labels.nunique() < MIN_ROWS and is_context(labels):
            structure = FewGroups(**vars(table.structure), label=design.group)
            table = replace(_with_context(with_fixed_roles(table), labels), structure=structure)
    is_replicated = any(finding.kind == "factorial" for finding in how.structure.used)
    may_hold_copies = design.weights is None and design.group is None and not is_replicated
    table = with_traits(with_useful_rows(table, drop_copies=may_hold_copies), reading)
    if design.survey_weights is not None:
        table = in_proportion(table)
    return table if design.group is None else _noting_levels(table, design.group)


def _with_periods(table: Table, rows: Arranged, reading: TableOptions, design: DesignOptions) -> Table:
    """For many rows in a few periods, as in a repeated survey."""
    name = design.times[0]
    labels = labels_of(rows.frame[name], reading)
    if name in table.variables:
        table = table.of_variables([place for place, other in enumerate(table.variables) if other != name])
    if not is_context(labels):
        return _noting(table, "too few rows follow each other in time for lags, so the time is not used")
    return _noting(_with_context(table, labels), f"there are too few periods for lags, so {name!r} is a context")


def _times_to_draw(rows: Arranged, reading: TableOptions, design: DesignOptions) -> tuple[str, ...]:
    """The finer parts of the time, such as the hour, are variables too.

    So is the time of a study of growth: a panel in which one column alone changes, which only the time can explain.
    """
    if not (design.times and rows.timeline.is_panel):
        return design.times[1:]
    some = rows.of_rows(np.arange(min(len(rows.frame), _GLANCED_ROWS)))
    others = some.frame[other_columns(some.frame, reading, design)]
    changing = (others.groupby(some.timeline.units).nunique() > 1).any().sum()
    return design.times if changing == 1 else design.times[1:]


def _with_placed_rows(
    frame: pd.DataFrame, structure: Structure, reading: TableOptions
) -> tuple[pd.DataFrame, list[Notice]]:
    """A row that lacks its unit or its time is refused only where the user declared that column."""
    notices = []
    for name in replace(structure.applied_to(DesignOptions()), context=(), weights=None).columns:
        codes, values = pd.factorize(frame[name])
        is_value = (
            [True] * len(values) if frame[name].dtype.kind in "iufM" else labels_of(pd.Series(values), reading) != ""
        )
        is_placed = np.append(is_value, False)[codes]
        if lacking := int((~is_placed).sum()):
            frame = frame[is_placed]
            notices.append(
                Notice(Topic.DESIGN, Severity.NOTE, f"rows that have no {name!r} are left out: {lacking:,}", (name,))
            )
    return frame, notices


def read_study(
    data: Any, reading: TableOptions, design: DesignOptions, preparation: Preparation | None = None
) -> Table:
    preparation = preparation or Preparation()
    design = preparation.structure.applied_to(design)
    plan = preparation.structure.plan(is_series=design.is_series)
    frame = as_frame(data, reading)
    if design.steady != "auto" and not design.is_series:
        raise InputError("steady is for a series; name its time column with --time, or give --lags")
    frame = with_named_levels(frame, design.columns)
    if design.time is not None:
        frame = with_time_of_index(frame, design)[0]
    require_known("column", design.columns, frame.columns)
    frame, notices = _with_placed_rows(frame, preparation.structure, reading)
    if design.weights is not None:
        frame, notices = with_copies(frame, design.weights, reading, may_scale=preparation.may_scale_weights)
    rows = arranged(frame, reading, design)
    frame, units = rows.frame, rows.timeline.units
    timeline = rows.timeline if design.is_series else None
    contexts = frame.groupby(list(design.context), dropna=False).ngroup().to_numpy() if design.context else None
    incidents = partial(_incidents, contexts, timeline) if preparation.keeps_incidents else None
    drawn = list(filter(preparation.may_draw, _times_to_draw(rows, reading, design)))
    unread = [name for name in design.columns if name not in drawn]
    if rows.counted:
        reading = replace(reading, columns=())
        unread = [name for name in frame.columns if name not in rows.counted]
    identifiers = [name for name in preparation.structure.identifiers if name in frame and name not in design.columns]
    unread = [*reading.drop, *unread, *identifiers]
    table = read_every_row(frame, replace(reading, drop=unread), incidents=incidents, plan=plan)
    table = replace(table, set_aside=table.set_aside | dict.fromkeys(identifiers, "it is an identifier"))
    if design.columns:
        table = _with_contexts(table, frame, reading, design)
    weights = None if design.survey_weights is None else survey_weights(frame[design.survey_weights], reading)
    has_units = design.group is not None or rows.timeline.is_panel
    structure = Groups(units, weights=weights) if has_units else RowStructure(weights=weights)
    table = replace(table, structure=structure).with_notices(*rows.notices, *notices)
    if timeline is not None:
        try:
            observations = with_traits(with_items_aside(table, plan.scales), reading)
            return preparation.unroll(
                Steps(observations.with_roles(dict.fromkeys(drawn, Role.CALENDAR)), timeline), design
            )
        except TooFewStepsError:
            has_shared_periods = timeline.is_panel or timeline.has_repeats
            if not (design.times and has_shared_periods and design.lags == design.step == "auto"):
                raise
        table = _with_periods(table, rows, reading, design)
    return with_items_aside(_without_lags(table, rows, reading, design, preparation), plan.scales)
