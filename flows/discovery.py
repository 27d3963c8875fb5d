"""The flows that end in a run folder."""

from pathlib import Path, PurePath
from typing import Any

from prefect import flow
from prefect.runtime import flow_run

from ..files import absolute
from ..options import with_parameters
from ..runs.history import next_folder, with_drift
from ..runs.result import Result
from ..settings import Execution, FitOptions, VoteOptions
from ..studies.options import DesignOptions
from ..tables.options import TableOptions
from ..tasks.artifacts import publish, publish_drift
from ..tasks.pipeline import as_task, open_pipeline
from ..workers.progress import say
from .plans import Plan, handed_over_or, plan_contest, plan_discovery


def run_name() -> str:
    """The flow and what it works on, such as "discover sachs/data.csv"."""
    parameters = flow_run.parameters
    subject = PurePath(str(parameters.get("run") or parameters.get("data") or parameters.get("out")))
    return f"{flow_run.flow_name} {'/'.join(subject.parts[-2:])}"


def _carry_out(plan: Plan) -> Result:
    with open_pipeline(plan.execution) as pipeline:
        found = pipeline.finish(plan.job)
    folder = plan.out
    if plan.keep_history:
        found, folder = with_drift(found, plan.out), next_folder(plan.out)
    result = Result.of(found)
    for notice in result.run.notices:
        if notice not in plan.job.record.notices:
            say(f"notice: {notice}")
    as_task("write the run folder", lambda: result.save(folder))()
    publish(result)
    if result.run.drift:
        publish_drift(result.run.drift, absolute(plan.out), str(folder))
    say(f"wrote {folder}; open report.html there")
    return result


@flow(name="discover", flow_run_name=run_name, persist_result=False)
@with_parameters(
    DesignOptions.declared(), FitOptions.declared(), VoteOptions.declared(), Execution.declared(), in_form=True
)
def discover(
    data: str | Path,
    out: str | Path,
    *,
    truth: str | Path | None = None,
    knowledge: str | Path | None = None,
    keep_history: bool = False,
    table_options: TableOptions | None = None,
    **options: Any,
) -> Result:
    """From a table to a voted causal DAG.

    Args:
        data: Path or fsspec URL of the table.
        out: Path or fsspec URL of the run folder.
        truth: A graph to evaluate against. It never affects the result.
        knowledge: A TOML or Tetrad knowledge file.
        keep_history: Write a new folder inside `out`, and report drift from the last one there.
        table_options: How to read the table.
    """
    options |= {"truth": truth, "knowledge": knowledge, "keep_history": keep_history, "table_options": table_options}
    return _carry_out(handed_over_or(lambda: plan_discovery(data, out, **options)))


@flow(name="contest", flow_run_name=run_name, persist_result=False)
@with_parameters(Execution.declared(), in_form=True)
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
    **options: Any,
) -> Result:
    """Vote again on an earlier run under more knowledge.

    Args:
        run: Path or fsspec URL of the earlier run.
        out: Path or fsspec URL of the new run folder.
        forbid: Pairs [a, b] where a does not cause b.
        require: Pairs where a causes b.
        separate: Pairs where neither causes the other.
        knowledge: A TOML or Tetrad file of further rules.
        threshold: A new threshold for keeping an edge.
        refit: Run the experts again under the knowledge.
        data: The run's table, if it has moved.
        truth: A graph to evaluate against.
    """
    options |= {"forbid": forbid, "require": require, "separate": separate, "knowledge": knowledge}
    options |= {"threshold": threshold, "refit": refit, "data": data, "truth": truth}
    return _carry_out(handed_over_or(lambda: plan_contest(run, out, **options)))
