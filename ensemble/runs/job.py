"""Everything that a run needs, read and checked before any work starts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError, RunError
from ..experts.expert import Expert
from ..experts.fitting import Fit
from ..experts.registry import form_committee
from ..files import Location, absolute
from ..graphs.graph import Graph
from ..graphs.reading import read_truth
from ..knowledge.constraints import Constraints
from ..knowledge.formats import read_knowledge
from ..knowledge.rules import Knowledge
from ..settings import ALL_OPTIONS, FitOptions, VoteOptions, take_options
from ..tables.options import MIN_ROWS, TableOptions
from ..tables.reading import read_table
from ..tables.resampling import Resample, plan_resamples
from ..tables.table import Table
from ..voting.files import read_votes
from ..voting.votes import Anchor, Votes

if TYPE_CHECKING:
    from .result import Result

MAX_VOTE_BYTES = 2 * 1024**3


@dataclass(frozen=True, eq=False)
class Job:
    """Either experts to fit or votes already cast, and how to decide on them."""

    options: VoteOptions
    knowledge: Knowledge
    constraints: Constraints
    record: dict[str, Any]
    table: Table | None = None
    truth: Graph | None = None
    experts: Sequence[Expert] = ()
    resamples: Sequence[Resample] = ()
    votes: Votes | None = None
    anchor: Anchor | None = None
    contested: Result | None = None

    def with_fits(self, fits: Mapping[str, Sequence[Fit | None]]) -> Job:
        """Gather the votes. None stands for a fit that the time budget left out."""
        assert self.table is not None
        done = [(name, fit) for name, own in fits.items() for fit in own if fit is not None]
        failures = Counter((name, fit.error) for name, fit in done if fit.graph is None)
        failed, cached = failures.total(), sum(fit.cached for _, fit in done)
        unfinished = sum(map(len, fits.values())) - len(done)
        problems = [f"{name} failed on {count} resamples: {error}" for (name, error), count in failures.most_common(12)]
        if unfinished:
            problems.append(f"the time budget ran out with {unfinished} fits unfinished; {len(done) - failed} vote")
        if failed == len(done):
            raise RunError(f"no fit succeeded. {'; '.join(problems)}")
        notes = Counter((name, note) for name, fit in done for note in fit.notes)
        record = self.record | {
            "fits": {"computed": len(done) - failed - cached, "cached": cached, "failed": failed},
            "unfinished_fits": unfinished,
            "failures": [{"expert": name, "error": error, "count": n} for (name, error), n in failures.items()],
            "notices": [
                *self.record["notices"],
                *problems,
                *(f"{name}, on {count} resamples: {note}" for (name, note), count in notes.items()),
            ],
        }
        graphs = {name: [fit.graph if fit else None for fit in own] for name, own in fits.items()}
        return replace(self, record=record, votes=Votes.gather(graphs, self.table.variables))


def _blank_record(options: VoteOptions) -> dict[str, Any]:
    return {
        "settings": asdict(options),
        "data": None,
        "data_hash": None,
        "columns": {"used": {}, "set_aside": {}},
        "fits": {"computed": 0, "cached": 0, "failed": 0},
        "unfinished_fits": 0,
        "failures": [],
        "skipped_experts": {},
        "notices": [],
    }


def _table_record(data: Any, table: Table, reading: TableOptions, options: VoteOptions) -> dict[str, Any]:
    location = absolute(data) if isinstance(data, str | Path) else None
    return _blank_record(options) | {
        "settings": asdict(reading) | asdict(options),
        "data": {"location": location, "rows": table.rows + table.empty_rows, "kind": table.kind},
        "data_hash": table.fingerprint,
        "columns": table.describe(),
        "notices": list(table.notices),
    }


def with_committee(job: Job, fitting: FitOptions) -> Job:
    table = job.table
    assert table is not None
    size = len(table.variables)
    resamples = plan_resamples(fitting.resampling, fitting.resamples, job.options.seed, fitting.max_rows)
    rows = len(resamples[-1].rows(table.rows, resamples[-1].generator()))
    if fitting.resampling == "partition" and rows < MIN_ROWS:
        raise InputError(
            f"{fitting.resamples} partitions of {table.rows} rows leave {rows} each, and a fit needs {MIN_ROWS}; "
            f"use at most {table.rows // MIN_ROWS} resamples"
        )
    experts, skipped = form_committee(fitting.experts, fitting.expert_options, table.kind, rows, size)
    if len(experts) * len(resamples) * size**2 > MAX_VOTE_BYTES:
        most = MAX_VOTE_BYTES // (len(experts) * size**2)
        raise InputError(f"the votes would pass the limit of 2 GiB; use at most {most} resamples, or fewer experts")
    notices = [n for n in job.record["notices"] if not (fitting.resampling == "block" and "--resampling block" in n)]
    settings = vars(fitting) | {
        "experts": [expert.name for expert in experts],
        "expert_options": {expert.name: dict(expert.options) for expert in experts},
    }
    record = job.record | {
        "settings": job.record["settings"] | settings,
        "skipped_experts": skipped,
        "notices": [*notices, *(f"{name} is skipped: {why}" for name, why in skipped.items())],
    }
    return replace(job, record=record, experts=experts, resamples=resamples, votes=None, anchor=None)


def new_job(
    variables: Sequence[str], options: VoteOptions, record: dict[str, Any], knowledge: Any, truth: Any, **known: Any
) -> Job:
    rules, set_aside = read_knowledge(knowledge), record["columns"]["set_aside"]
    true_graph = None if truth is None else read_truth(truth, variables, set_aside)
    return Job(options, rules, rules.constraints(variables, set_aside), record, truth=true_graph, **known)


def prepare_discovery(data: Any, truth: Any, knowledge: Any, options: Mapping[str, Any]) -> Job:
    reading, fitting, voting = take_options(options, *ALL_OPTIONS)
    table = read_table(data, reading)
    job = new_job(table.variables, voting, _table_record(data, table, reading, voting), knowledge, truth, table=table)
    return with_committee(job, fitting)


def prepare_aggregation(source: Location, data: Any, truth: Any, knowledge: Any, options: Mapping[str, Any]) -> Job:
    reading, voting = take_options(options, TableOptions, VoteOptions)
    votes, anchor = read_votes(source)
    table, record = None, _blank_record(voting)
    if data is not None:
        reading = replace(reading, columns=votes.variables)
        table, anchor = read_table(data, reading), None
        for name in set(votes.variables) - set(table.variables):
            raise InputError(f"the votes are about column {name!r}, but {table.set_aside[name]}")
        record = _table_record(data, table, reading, voting)
    elif anchor is None and voting.estimator == "anchored":
        record["notices"].append("without the table, competence rests on agreement alone; give it with --data")
    return new_job(votes.variables, voting, record, knowledge, truth, table=table, votes=votes, anchor=anchor)
