"""From the user's arguments to a job. All that can be wrong with them is found here, before any work."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..experts.registry import form_committee, given_functions
from ..files import Location, absolute
from ..graphs.reading import read_truth
from ..knowledge.formats import read_knowledge
from ..notices import Notice, Severity, Topic
from ..options import take_options
from ..results.record import Columns, ColumnUse, DataSource, Provenance
from ..samples.resampling import plan_resamples
from ..samples.views import GIVEN, views_of
from ..settings import FitOptions, VoteOptions
from ..tables.options import MIN_ROWS, TableOptions
from ..tables.reading import read_known_table, read_table
from ..tables.table import Table
from ..votes.files import read_votes
from ..workers.fan_out import Workload
from .folder import is_run, read_run
from .job import Discovery, Poll, Terms

MAX_VOTE_BYTES = 2 * 1024**3


def _table_record(data: Any, table: Table, reading: TableOptions, options: VoteOptions) -> Provenance:
    location = absolute(data) if isinstance(data, str | Path) else None
    used = {
        column.name: ColumnUse(column.kind.value, column.levels_in_order, int(np.isnan(values).sum()))
        for column, values in zip(table.columns, table.values)
    }
    return Provenance(
        settings=asdict(reading) | asdict(options),
        data=DataSource(location, table.rows + table.structure.left_out, table.kind),
        data_hash=table.data_hash,
        columns=Columns(used, table.set_aside),
        notices=table.notices,
    )


def read_terms(
    variables: Sequence[str],
    set_aside: Iterable[str],
    options: VoteOptions,
    knowledge: Any,
    truth: Any,
    table: Table | None,
) -> Terms:
    rules = read_knowledge(knowledge).joining({own.name: own.parts for own in table.columns} if table else {})
    true_graph = None if truth is None else read_truth(truth, variables, set_aside)
    constraints = rules.constraints(variables, set_aside)
    if table is not None:
        constraints = constraints.without_causes_of(np.array([column.is_given for column in table.columns]))
    return Terms(options, rules, constraints, true_graph)


def _views(table: Table, options: VoteOptions, record: Provenance) -> dict[str, Table]:
    """Only the learned estimator can weigh views against each other."""
    if options.estimator != "learned":
        return {GIVEN: table}
    return views_of(table, may_rescale=record.settings["transform"] == "auto")


def _for_estimator(reading: TableOptions, options: VoteOptions) -> TableOptions:
    is_single = reading.transform == "auto" and options.estimator != "learned"
    return replace(reading, transform="none") if is_single else reading


def with_committee(terms: Terms, record: Provenance, table: Table, fitting: FitOptions) -> Discovery:
    size, views = len(table.variables), _views(table, terms.options, record)
    resamples = plan_resamples(fitting.resampling, fitting.resamples, terms.options.seed, fitting.max_rows)
    rows = len(resamples[-1].rows_of(table, resamples[-1].generator()))
    if fitting.resampling == "partition" and rows < MIN_ROWS:
        raise InputError(
            f"{fitting.resamples} partitions of {table.rows} rows leave {rows} each, and a fit needs {MIN_ROWS}; "
            f"use at most {table.rows // MIN_ROWS} resamples"
        )
    experts, skipped = form_committee(
        fitting.experts, fitting.expert_options, [view.kind for view in views.values()], rows, size
    )
    if len(experts) * len(resamples) * size**2 > MAX_VOTE_BYTES:
        most = MAX_VOTE_BYTES // (len(experts) * size**2)
        raise InputError(f"the votes would pass the limit of 2 GiB; use at most {most} resamples, or fewer experts")
    notices = [own for own in table.notices if not (own.kind is Topic.SERIAL_ROWS and fitting.resampling == "block")]
    notices += [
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
    return Discovery(terms, record, Workload(views, terms.constraints, tuple(experts), resamples, terms.options.device))


def prepare_discovery(data: Any, truth: Any, knowledge: Any, options: Mapping[str, Any]) -> Discovery:
    reading, fitting, voting = take_options(options, TableOptions, FitOptions, VoteOptions)
    reading = _for_estimator(reading, voting)
    table = read_table(data, reading)
    terms = read_terms(table.variables, table.set_aside, voting, knowledge, truth, table)
    return with_committee(terms, _table_record(data, table, reading, voting), table, fitting)


def prepare_aggregation(source: Location, data: Any, truth: Any, knowledge: Any, options: Mapping[str, Any]) -> Poll:
    reading, voting = take_options(options, TableOptions, VoteOptions)
    table, record = None, Provenance(settings=asdict(voting))
    if is_run(source):
        earlier = read_run(source)
        votes, anchor, evidence = earlier.votes, earlier.anchor, earlier.evidence
        knowledge = earlier.knowledge.merged(read_knowledge(knowledge))
        record = replace(record, columns=earlier.run.columns)  # the knowledge may name columns that were set aside
    else:
        votes, anchor, evidence = read_votes(source)
    if data is not None:
        reading = _for_estimator(reading, voting)
        table, anchor, evidence = read_known_table(data, reading, votes.variables, None), None, {}
        table = replace(table, set_aside=table.set_aside | record.columns.set_aside)
        record = _table_record(data, table, reading, voting)
    elif anchor is None and voting.estimator != "ot":
        message = "without the table, competence rests on agreement alone"
        record = record.noting(Notice(Topic.NO_TABLE, Severity.WARNING, message, remedy="give it with --data"))
    terms = read_terms(votes.variables, record.columns.set_aside, voting, knowledge, truth, table)
    return Poll(terms, record, votes, _views(table, voting, record) if table else {}, anchor=anchor, evidence=evidence)
