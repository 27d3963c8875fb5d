"""From the user's arguments to a job. All that can be wrong with them is found here, before any work."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..data.designs.options import DesignOptions
from ..data.graph_files import read_truth
from ..data.knowledge.design import Design
from ..data.knowledge.formats import read_knowledge
from ..data.knowledge.rules import Knowledge
from ..data.reading import Preparation, read_study, with_targets_read, with_time_of_index
from ..data.recognition.rules import combined, implied_by
from ..data.recognition.structure import Structure
from ..data.samples.resampling import plan_resamples
from ..data.samples.views import GIVEN, View, views_of
from ..data.series.table import SeriesTable
from ..data.studies import read_new_table
from ..data.tables.options import MIN_ROWS, TableOptions
from ..data.tables.reading import as_frame, read_known_table
from ..data.tables.stand_ins import for_experts
from ..data.tables.table import FEWEST_NAMED, Table, Variable
from ..errors import InputError
from ..experts.registry import form_committee, given_functions
from ..files import shown
from ..notices import Notice, Severity, Topic
from ..options import Options, take_options
from ..settings import FitOptions, KnownColumns, VoteOptions
from ..streams import Stream
from ..vote.names.codebook import take_descriptions
from .formats import format_2_tables, format_3
from .job import Discovery, Terms
from .results.record import Columns, ColumnUse, DataSource, Provenance
from .workers.fan_out import Workload

MAX_VOTE_BYTES = 2 * 1024**3
_POOLED_RESAMPLES = 5
_MOST_STEPS = 35_000  # in a resample of a series, whose rows are several times as wide as its table


def _stored_levels(column: Variable, values: np.ndarray) -> list[str]:
    """Only where their order gives a slope its meaning, and none is so rare that it could point to a person."""
    has_order = column.numbers or len(column.categories) == 2
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1] if has_order else []
    is_shown = min(counts, default=0) >= FEWEST_NAMED
    return column.levels_in_order if is_shown else []


def table_record(data: Any, table: Table, *options: Options) -> Provenance:
    location = shown(data) if isinstance(data, str | Path) else None
    used = {
        column.name: ColumnUse(column.kind.value, _stored_levels(column, values), int(np.isnan(values).sum()))
        for column, values in zip(table.columns, table.values)
    }
    return Provenance(
        settings={name: value for group in options for name, value in asdict(group).items()},
        data=DataSource(location, table.rows + table.structure.left_out, table.kind),
        data_hash=table.source_hash,
        columns=Columns(used, table.set_aside),
        design=Design.of(table),
        series=table.history.plan if isinstance(table, SeriesTable) and table.follows_its_plan else None,
        notices=table.notices,
    )


def read_terms(
    variables: Sequence[str],
    record: Provenance,
    options: VoteOptions,
    knowledge: Sequence[Knowledge],
    truth: Any,
    table: Table | None,
) -> Terms:
    """`knowledge` has the older rules first."""
    design, set_aside = record.design, record.columns.set_aside
    parts = Design.of(table).parts if table else design.parts  # an older run did not store them
    implied = implied_by(record.structure, design, variables)
    layers = [layer.joining(parts) for layer in knowledge]
    rules, constraints = combined(layers, implied, design, variables, set_aside)
    if set(rules.beliefs) - set(implied.beliefs) and options.rule != "bayes":
        raise InputError(f"beliefs are odds, which the rule {options.rule} does not count; use the rule bayes")
    optional = [name for name in variables if design.is_given(name) or name in record.structure.scales]
    true_graph = None if truth is None else read_truth(truth, variables, set_aside, optional)
    return Terms(options, rules, constraints, true_graph)


def _pool(table: Table, fitting: FitOptions, seed: int) -> Table:
    """The rows that resamples are drawn from. Many more than they hold would only cost every worker memory."""
    table = Table(table.columns, table.values, table.structure)  # workers have no use for the rest
    most = _POOLED_RESAMPLES * max(fitting.max_rows, FitOptions.max_rows)
    if table.rows <= most or table.structure.clusters is not None or fitting.resampling in ("partition", "block"):
        return table
    return table.with_rows(Stream.POOL.generator(seed).random(table.rows) < most / table.rows)


def views_for(table: Table, options: VoteOptions, record: Provenance, fitting: FitOptions) -> dict[View, Table]:
    """Only the learned estimator can weigh views against each other."""
    table = _pool(table, fitting, options.seed)
    if options.estimator != "learned":
        return {GIVEN: for_experts(table).at_levels()[0]}
    return views_of(table, may_rescale=record.settings.get("transform", "auto") == "auto")


def table_again(data: Any, before: Provenance, variables: Sequence[str]) -> Table:
    """The table of an earlier run, read as it was then."""
    reading = TableOptions.among(before.settings)
    frame = as_frame(data, reading)
    try:
        return _same_table(frame, reading, before, variables)
    except InputError as error:
        with suppress(InputError):
            return _same_table(*format_3.as_then(frame, reading, before), before, variables)
        if "header_rows" in before.settings:
            raise
        raise InputError(f"{error} (if it is the same file, an older version misread it: discover again)") from error


def _same_table(data: pd.DataFrame, reading: TableOptions, before: Provenance, variables: Sequence[str]) -> Table:
    design = DesignOptions.among(before.settings)
    preparation = Preparation.by_plan(before.series)
    if format_2_tables.made(before):
        data, preparation = format_2_tables.as_then(data, reading, before)
    preparation = replace(preparation, variables=variables, structure=before.structure)
    if not (
        design.columns or design.is_series or design.window or before.structure.used or before.structure.identifiers
    ):
        return read_known_table(data, reading, variables, before.data_hash, before.structure.plan(is_series=False))
    table = read_study(data, reading, design, preparation)
    if before.data_hash not in (None, table.source_hash) or table.variables != tuple(variables):
        raise InputError("the table is not the one that the run was made from")
    return table


def for_estimator(reading: TableOptions, options: VoteOptions) -> TableOptions:
    is_single = reading.transform == "auto" and options.estimator != "learned"
    return replace(reading, transform="none") if is_single else reading


def with_committee(terms: Terms, record: Provenance, table: Table, fitting: FitOptions) -> Discovery:
    size = len(table.variables)
    views = views_for(table, terms.options, record, fitting)
    has_usual_limit = fitting.max_rows == FitOptions().max_rows
    max_rows = _MOST_STEPS if record.design.past and has_usual_limit else fitting.max_rows
    resamples = plan_resamples(fitting.resampling, fitting.resamples, terms.options.seed, max_rows)
    rows = min(len(resamples[-1].rows_of(view, resamples[-1].generator())) for view in views.values())
    if fitting.resampling == "partition" and rows < MIN_ROWS:
        raise InputError(
            f"{fitting.resamples} partitions of {table.rows} rows leave {rows} each, and a fit needs {MIN_ROWS}; "
            f"use at most {table.rows // MIN_ROWS} resamples"
        )
    experts, skipped = form_committee(
        fitting.experts,
        fitting.expert_options,
        [view.kind for view in views.values()],
        rows,
        size,
        bool(record.design.past),
    )
    if len(experts) * len(resamples) * size**2 > MAX_VOTE_BYTES:
        most = MAX_VOTE_BYTES // (len(experts) * size**2)
        raise InputError(f"the votes would pass the limit of 2 GiB; use at most {most} resamples, or fewer experts")
    notices = [*table.notices] + [
        Notice(Topic.SKIPPED_EXPERT, Severity.NOTE, f"{name} is skipped: {why}") for name, why in skipped.items()
    ]
    settings = vars(fitting) | {
        "experts": [expert.name for expert in experts],
        "expert_options": {expert.name: dict(expert.options) for expert in experts},
    }
    record = replace(
        record,
        settings=record.settings | settings,
        skipped_experts=skipped,
        function_experts=record.function_experts | given_functions(fitting.experts),
        notices=tuple(notices),
    )
    work = Workload(views, terms.constraints, tuple(experts), resamples, terms.options.device)
    return Discovery(terms.with_weights_read(), record, table, work)


def prepare_discovery(
    data: Any,
    truth: Any,
    knowledge: Any,
    options: Mapping[str, Any],
    earlier: Callable[[Mapping[str, Any]], Structure | None] = lambda _: None,
) -> Discovery:
    """`earlier` gives the structure of the run with these settings that this one follows, if there is one."""
    reading, design, fitting, voting, known = take_options(
        options, TableOptions, DesignOptions, FitOptions, VoteOptions, KnownColumns
    )
    reading = for_estimator(reading, voting)
    design = with_targets_read(design)
    frame = as_frame(data, reading)
    descriptions = take_descriptions(frame, voting.codebook)
    frame, design = with_time_of_index(frame, design)
    stated = read_knowledge(knowledge).merged(Knowledge(**vars(known)))
    table, structure = read_new_table(frame, reading, design, stated, earlier(asdict(reading) | asdict(design)))
    del frame
    record = table_record(data, table, reading, design)
    settings = record.settings | voting.as_stored()
    record = replace(record, settings=settings, descriptions=descriptions, structure=structure)
    if record.design.past:  # only now do Tetrad's lagged names have a meaning
        stated = read_knowledge(knowledge, record.design).merged(Knowledge(**vars(known)))
    layers = [implied_by(structure, record.design, table.variables), stated]
    return with_committee(read_terms(table.variables, record, voting, layers, truth, table), record, table, fitting)
