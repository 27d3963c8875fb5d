"""A flow's parameters, read and checked. This needs no Prefect, so the command line does it first."""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, fields
from typing import Any

from ..errors import InputError
from ..experiments.table_one import plan_jobs
from ..files import Location, is_within
from ..report.summary import columns_text
from ..runs.contest import objections, prepare_contest
from ..runs.folder import check_run_destination, load_run
from ..runs.history import next_folder
from ..runs.job import Job, prepare_discovery
from ..settings import take_options
from ..tasks.execution import Execution
from ..tasks.progress import say


@dataclass(frozen=True)
class Plan:
    job: Job
    execution: Execution
    out: Location
    keep_history: bool = False


# The command line leaves its plan here, so that the flow need not read the table again.
CHECKED: ContextVar[Plan | None] = ContextVar("checked_plan", default=None)


def checked_plan() -> Plan | None:
    """Flows call this and never name the variable: `serve` pickles them with the globals that they use."""
    return CHECKED.get()


def take_execution(parameters: dict[str, Any]) -> Execution:
    """Remove the parameters that say where work runs."""
    return take_options({item.name: parameters.pop(item.name, None) for item in fields(Execution)}, Execution)[0]


def plan_discovery(parameters: Mapping[str, Any]) -> Plan:
    options = dict(parameters)
    execution, out, keep_history = take_execution(options), options.pop("out"), options.pop("keep_history", False)
    reading = options.pop("table_options", None) or {}
    options |= reading if isinstance(reading, Mapping) else vars(reading)
    next_folder(out) if keep_history else check_run_destination(out)
    job = prepare_discovery(options.pop("data"), options.pop("truth", None), options.pop("knowledge", None), options)
    execution.check(job.options.device)
    say(columns_text(job.record))
    return Plan(job, execution, out, keep_history)


def plan_contest(parameters: Mapping[str, Any]) -> Plan:
    given = dict(parameters)
    execution, run, out = take_execution(given), given["run"], given["out"]
    before = load_run(run)
    if is_within(out, run):
        raise InputError("a contest leaves the old run untouched, so --out must be another folder")
    check_run_destination(out)
    forbid, require, separate = (given.get(key) or () for key in ("forbid", "require", "separate"))
    added = objections(forbid, require, separate, given.get("knowledge"))
    inputs = {key: given.get(key) for key in ("data", "truth", "threshold")}
    job = prepare_contest(before, added, refit=given.get("refit", False), **inputs)
    if job.votes is None:
        execution.check(job.options.device)
    return Plan(job, execution, out)


def plan_benchmark(parameters: Mapping[str, Any]) -> tuple[dict[str, tuple[Job, Job]], Execution]:
    options = dict(parameters)
    execution = take_execution(options)
    jobs = plan_jobs(options.pop("data"), options.pop("out"), options.pop("tables", None) or (), options)
    execution.check(options.get("device", "auto"))
    return jobs, execution
