"""A flow's parameters, read and checked. This needs no Prefect, so the command line does it first."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from typing import Any

from ..data.knowledge.rules import Knowledge, Pair
from ..data.tables.options import TableOptions
from ..errors import InputError
from ..files import Location, is_within
from ..lab.experiments.table_one import Jobs, plan_jobs
from ..pages.report.summary import columns_text
from ..progress import say, shown_if_long
from ..result import Result
from ..runs.contest import objections, prepare_contest
from ..runs.folder import check_run_destination, read_run
from ..runs.history import earlier_structure, next_folder, with_drift
from ..runs.job import Job
from ..runs.preparing import prepare_discovery
from ..runs.runner import Runner
from ..runs.running import run_job
from ..settings import Execution, KnownColumns
from ..tasks.execution import check_execution


@dataclass(frozen=True)
class Plan:
    job: Job
    execution: Execution
    out: Location
    keep_history: bool = False


_HANDED_OVER: ContextVar[Plan | None] = ContextVar("handed_over", default=None)


@contextmanager
def handing_over(plan: Plan) -> Iterator[None]:
    """A flow that is called inside the block takes this plan, and so need not read the table again."""
    token = _HANDED_OVER.set(plan)
    try:
        yield
    finally:
        _HANDED_OVER.reset(token)


def handed_over() -> Plan | None:
    """Flows call this and never name the variable: `serve` pickles them with the globals that they use."""
    return _HANDED_OVER.get()


def _split_execution(options: Mapping[str, Any]) -> tuple[Execution, dict[str, Any]]:
    """Where work runs, and the other options."""
    execution_names = {declared.name for declared in Execution.declared()}
    return Execution.among(options), {name: value for name, value in options.items() if name not in execution_names}


@shown_if_long("read the table")
def plan_discovery(
    data: Location,
    out: Location,
    *,
    truth: Location | None = None,
    knowledge: Location | None = None,
    keep_history: bool = False,
    table_options: TableOptions | Mapping[str, Any] | None = None,
    **options: Any,
) -> Plan:
    execution, options = _split_execution(options)
    options |= vars(table_options) if isinstance(table_options, TableOptions) else table_options or {}
    if keep_history:
        next_folder(out)
        job = prepare_discovery(data, truth, knowledge, options, partial(earlier_structure, out, data))
    else:
        check_run_destination(out)
        job = prepare_discovery(data, truth, knowledge, options)
    check_execution(execution, job.terms.options.device)
    say(columns_text(job.record))
    return Plan(job, execution, out, keep_history)


@shown_if_long("read the run")
def plan_contest(
    run: Location,
    out: Location,
    *,
    forbid: list[Pair] | None = None,
    require: list[Pair] | None = None,
    separate: list[Pair] | None = None,
    knowledge: Location | None = None,
    threshold: float | None = None,
    refit: bool = False,
    data: Location | None = None,
    truth: Location | None = None,
    replace_knowledge: bool = False,
    **options: Any,
) -> Plan:
    execution = Execution.among(options)
    before = read_run(run)
    if is_within(out, run):
        raise InputError("a contest leaves the old run untouched, so --out must be another folder")
    check_run_destination(out)
    added = objections(before, forbid or (), require or (), separate or (), knowledge, KnownColumns.among(options))
    standing = Knowledge() if replace_knowledge else None
    job = prepare_contest(before, added, refit=refit, data=data, truth=truth, threshold=threshold, standing=standing)
    if refit:
        check_execution(execution, job.terms.options.device)
    return Plan(job, execution, out)


def plan_benchmark(
    data: Location | None, out: Location, *, tables: list[str] | None = None, **options: Any
) -> tuple[dict[str, Jobs], Execution]:
    execution, options = _split_execution(options)
    jobs = plan_jobs(data, out, tables or (), options)
    check_execution(execution, options.get("device", "auto"))
    return jobs, execution


def carry_out(plan: Plan, run: Runner) -> tuple[Result, Location]:
    """The result, with any drift, and the folder that it belongs in."""
    found = run_job(plan.job, run.executor, run.cache, run.observer)
    say("fits: " + ", ".join(f"{count} {what}" for what, count in vars(found.run.fits).items()))
    folder = plan.out
    if plan.keep_history:
        found = with_drift(found, plan.out)
        folder = next_folder(plan.out)
    for notice in found.run.notices:
        if notice not in plan.job.record.notices:
            say(f"notice: {notice}", logging.WARNING)
    return Result.of(found), folder
