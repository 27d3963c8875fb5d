"""The flows that end in a run folder."""

from pathlib import Path, PurePath
from typing import Any, Literal

from prefect import flow
from prefect.runtime import flow_run

from ..files import absolute
from ..runs.history import next_folder, with_drift
from ..runs.result import Result
from ..settings import FitOptions, VoteOptions
from ..tables.options import TableOptions
from ..tasks.artifacts import publish, publish_drift
from ..tasks.execution import Execution
from ..tasks.pipeline import as_task, open_pipeline
from ..tasks.progress import say
from .plans import Plan, checked_plan, plan_contest, plan_discovery


def run_name() -> str:
    """The flow and what it works on, such as "discover sachs/data.csv"."""
    parameters = flow_run.parameters
    subject = PurePath(str(parameters.get("run") or parameters.get("data") or parameters.get("out")))
    return f"{flow_run.flow_name} {'/'.join(subject.parts[-2:])}"


def _carry_out(plan: Plan) -> Result:
    with open_pipeline(plan.execution) as pipeline:
        result = pipeline.finish(plan.job)
    folder = plan.out
    if plan.keep_history:
        result, folder = with_drift(result, plan.out), next_folder(plan.out)
    for notice in result.notices:
        if notice not in plan.job.record["notices"]:
            say(f"notice: {notice}")
    as_task("write the run folder", lambda: result.save(folder))()
    publish(result)
    if result.record.get("drift"):
        publish_drift(result.record["drift"], absolute(plan.out), str(folder))
    say(f"wrote {folder}; open report.html there")
    return result


@flow(name="discover", flow_run_name=run_name, persist_result=False)
def discover(
    data: str | Path,
    out: str | Path,
    *,
    truth: str | Path | None = None,
    knowledge: str | Path | None = None,
    keep_history: bool = False,
    experts: str | list[str] = "default",
    resamples: int = FitOptions.resamples,
    resampling: Literal["bootstrap", "subsample", "partition", "block"] = "subsample",
    estimator: Literal["anchored", "ot"] = "anchored",
    threshold: float = VoteOptions.threshold,
    fdr: float | None = None,
    seed: int = VoteOptions.seed,
    table_options: TableOptions | None = None,
    expert_options: dict[str, dict[str, float]] | None = None,
    max_rows: int = FitOptions.max_rows,
    rule: Literal["bayes", "linear", "plurality", "rank"] | None = None,
    within_experts: Literal["plurality", "rank"] | None = None,
    across_profiles: Literal["plurality", "rank"] | None = None,
    profiles: int = VoteOptions.profiles,
    restarts: int = VoteOptions.restarts,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    cluster_class: str | None = None,
    cluster_options: dict[str, Any] | None = None,
    cache: str | Path | None = None,
    fit_timeout: float = Execution.fit_timeout,
    time_budget: float | None = None,
) -> Result:
    """From a table to a voted causal DAG.

    Args:
        data: Path or fsspec URL of the table.
        out: Path or fsspec URL of the run folder.
        truth: A graph to evaluate against. It never affects the result.
        knowledge: A TOML or Tetrad knowledge file.
        keep_history: Write a new folder inside `out`, and report drift from the last one there.
        experts: Names of experts, or default, paper or linear.
        resamples: Fits of each expert.
        threshold: An edge is kept if its probability, either way, is above this.
        fdr: Instead of a threshold, the expected share of false edges.
        table_options: How to read the table.
        scheduler: Address of a Dask scheduler. Without one, a local cluster starts.
        cluster_class: A Dask cluster class to start, such as dask_jobqueue.SLURMCluster.
        fit_timeout: Seconds after which one fit is stopped.
        time_budget: Seconds after which fitting stops, and the finished fits vote.
    """
    return _carry_out(checked_plan() or plan_discovery(locals()))


@flow(name="contest", flow_run_name=run_name, persist_result=False)
def contest(
    run: str | Path,
    out: str | Path,
    *,
    forbid: list[tuple[str, str]] | None = None,
    require: list[tuple[str, str]] | None = None,
    separate: list[tuple[str, str]] | None = None,
    knowledge: str | Path | None = None,
    threshold: float | None = None,
    refit: bool = False,
    data: str | Path | None = None,
    truth: str | Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    cluster_class: str | None = None,
    cluster_options: dict[str, Any] | None = None,
    cache: str | Path | None = None,
    fit_timeout: float = Execution.fit_timeout,
    time_budget: float | None = None,
) -> Result:
    """Vote again on an earlier run under more knowledge. With `refit`, the experts run again too."""
    return _carry_out(checked_plan() or plan_contest(locals()))
