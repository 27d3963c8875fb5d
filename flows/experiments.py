"""The voting paper's experiments. Their results are cached piece by piece, so an interrupted one resumes."""

import hashlib
from functools import partial
from pathlib import Path
from typing import Any

from prefect.artifacts import create_markdown_artifact

from ..devices import local_device
from ..files import read_bytes
from ..lab.experiments import table_one, vote_simulation
from ..lab.experiments.grid import Grid, TableOneSize
from ..lab.simulation.options import Simulation
from ..lab.simulation.output import simulation_texts, write_simulation
from ..options import Step, unset, with_parameters
from ..progress import say
from ..runs.running import run_job
from ..settings import Execution, VoteOptions
from ..stage import Stage
from ..tasks.pipeline import flow_runner
from .naming import named_flow
from .plans import plan_benchmark

_ESTIMATION = VoteOptions.declared("restarts", "seed", "device")


@named_flow("simulate")
@with_parameters(unset(Simulation.declared()), Execution.declared("cache"), in_form=True)
def simulate(out: str | Path, *, network: str | Path | None = None, **options: Any) -> None:
    """Write `data.csv` and `truth.csv`, from a random model or a BIF network.

    Args:
        out: The folder for them.
        network: A BIF file to draw samples from.
    """
    cache = options.pop("cache", None)
    options = {name: value for name, value in (options | {"network": network}).items() if value is not None}
    inputs = [str(options), network and hashlib.sha256(read_bytes(network)).hexdigest()]
    with flow_runner(Execution(cache=cache)) as run:
        write_simulation(
            out, options, lambda _: run.stage(Stage("simulate", inputs, partial(simulation_texts, options)))
        )


@named_flow("simulate-votes")
@with_parameters(unset(Grid.declared()), _ESTIMATION, Execution.declared("cache"), in_form=True)
def simulate_votes(out: str | Path, **given: Any) -> str:
    """Compare voting rules on simulated strong, medium and weak experts. Returns the main table.

    Args:
        out: The folder for tables and plots.
    """
    grid, options = vote_simulation.plan_grid(given | {"out": out})
    rows = []
    with flow_runner(Execution.among(given)) as run:
        for cell in vote_simulation.cells(grid):
            name = "d={}, {} experts, {} graphs, {}".format(*cell)
            inputs = [options.key(Step.DECISION), local_device(options.device)]
            rows.append(run.stage(Stage(name, inputs, partial(vote_simulation.wrong_pairs, *cell, options))))
    summary = vote_simulation.write_results(rows, options, out)
    create_markdown_artifact(summary, key="vote-simulation")
    return summary


@named_flow("benchmark")
@with_parameters(TableOneSize.declared(), _ESTIMATION, Execution.declared(), in_form=True)
def benchmark(data: str | Path | None, out: str | Path, *, tables: list[str] | None = None, **options: Any) -> str:
    """The paper's Table 1, beside each expert, the empty graph, our default and the published figures.

    Args:
        data: A folder or URL that holds NAME/data.csv and NAME/truth.csv. With none, the tables are drawn afresh.
        out: The folder for the results.
        tables: Names. By default the paper's nine if all are there, and otherwise every table.
    """
    jobs, execution = plan_benchmark(data, out, tables=tables, **options)
    settings = {name: options[name] for name in ("resamples", "restarts", "seed")}
    rows = []
    with flow_runner(execution) as run:
        for name, of_table in jobs.items():
            say(f"== {name}")
            default, paper = (run_job(job, run.executor, run.cache, run.observer) for job in of_table[:2])
            in_order = run_job(of_table.in_order, run.executor, run.cache, run.observer) if of_table.in_order else None
            truth = of_table.default.terms.truth
            assert truth is not None
            for failure in (*default.run.failures, *paper.run.failures):
                say(f"notice: {failure.expert} failed {failure.count} times: {failure.error}")
            inputs = [
                default.metrics,
                paper.metrics,
                paper.votes.fingerprint,
                in_order and in_order.votes.fingerprint,
                truth.edges,
                paper.options.key(Step.DECISION),
            ]
            stage = Stage(
                f"tabulate {name}", inputs, partial(table_one.table_rows, name, truth, default, paper, in_order)
            )
            rows += run.stage(stage)["rows"]
    summary = table_one.write_results(rows, settings, out)
    create_markdown_artifact(summary, key="benchmark")
    return summary
