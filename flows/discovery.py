"""The flows that end in a run folder."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..data.designs.options import DesignOptions
from ..data.tables.options import TableOptions
from ..experts.registry import expert_names
from ..files import shown
from ..options import Option, with_parameters
from ..pages.report.summary import columns_text, drift_text, verdict_text
from ..pages.saving import write_run
from ..progress import JOURNAL, say
from ..result import Result
from ..runs.results.verdict import NO_OBJECTION
from ..settings import Execution, FitOptions, KnownColumns, VoteOptions
from ..tasks.artifacts import publish, publish_drift
from ..tasks.here import place_for
from ..tasks.pipeline import as_task, open_pipeline
from .naming import named_flow
from .plans import Plan, carry_out, handed_over_or, plan_contest, plan_discovery


def _form_of_fitting() -> list[Option]:
    """A form has no `experts` command to ask."""
    experts, *others = FitOptions.declared()
    return [replace(experts, description=f"{experts.description}. Experts: {', '.join(expert_names())}"), *others]


def _in_the_ui(plan: Plan) -> Result:
    with open_pipeline(
        plan.begun.cluster if plan.begun else place_for(plan.job, plan.execution), plan.begun
    ) as pipeline:
        # The terminal showed these before the flow began.
        JOURNAL.info("%s", columns_text(replace(plan.job.record, notices=())))
        for notice in (plan.done.result.run if plan.done else plan.job.record).notices:
            JOURNAL.warning("notice: %s", notice)
        if plan.done:
            runner, result, folder = plan.done
            pipeline.record(runner)
        else:
            result, folder = carry_out(plan, pipeline)
        as_task("write the run folder", lambda: None if plan.done else write_run(result, folder, pipeline))()
        publish(result)
        if drift := result.run.drift:
            publish_drift(result, drift, shown(plan.out), shown(folder))
            JOURNAL.log(logging.WARNING if drift.changes or drift.mechanisms else logging.INFO, "%s", drift_text(drift))
        JOURNAL.log(logging.INFO if result.verdict == NO_OBJECTION else logging.WARNING, "%s", verdict_text(result.run))
        (JOURNAL.info if plan.done else say)(f"wrote {folder}; open report.html there")
    return result


@named_flow("discover")
@with_parameters(
    DesignOptions.declared(),
    _form_of_fitting(),
    VoteOptions.declared(),
    KnownColumns.declared(),
    Execution.declared(),
    in_form=True,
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
    return _in_the_ui(handed_over_or(lambda: plan_discovery(data, out, **options)))


@named_flow("contest")
@with_parameters(KnownColumns.declared(), Execution.declared(), in_form=True)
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
    replace_knowledge: bool = False,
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
        replace_knowledge: Withdraw the run's own rules, so that only those given here hold.
    """
    options |= {"forbid": forbid, "require": require, "separate": separate, "knowledge": knowledge}
    options |= {"threshold": threshold, "refit": refit, "data": data, "truth": truth}
    options |= {"replace_knowledge": replace_knowledge}
    return _in_the_ui(handed_over_or(lambda: plan_contest(run, out, **options)))
