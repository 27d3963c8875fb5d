"""The voting paper's experiments. Their results are cached piece by piece, so an interrupted one resumes."""

import hashlib
from functools import partial
from pathlib import Path
from typing import Any, Literal

from prefect import flow
from prefect.artifacts import create_markdown_artifact

from ..experiments import table_one, vote_simulation
from ..files import read_bytes
from ..runs.stages import Stage
from ..settings import FitOptions, VoteOptions
from ..simulation.output import simulation_texts, write_simulation
from ..tasks.execution import Execution
from ..tasks.pipeline import open_pipeline
from ..tasks.progress import say
from .discovery import run_name
from .plans import plan_benchmark


@flow(name="simulate", flow_run_name=run_name, persist_result=False)
def simulate(
    out: str | Path,
    *,
    network: str | Path | None = None,
    variables: int | None = None,
    rows: int | None = None,
    edges_per_variable: float | None = None,
    graph: Literal["er", "sf"] | None = None,
    mechanism: str | None = None,
    noise: str | None = None,
    strength: float | None = None,
    categorical_share: float | None = None,
    batches: int | None = None,
    skew: float | None = None,
    seed: int = 0,
    cache: str | Path | None = None,
) -> None:
    """Write `data.csv` and `truth.csv`, from a random model or a BIF network."""
    options = {key: value for key, value in locals().items() if value is not None and key not in ("out", "cache")}
    inputs = [str(options), network and hashlib.sha256(read_bytes(network)).hexdigest()]
    with open_pipeline(Execution(cache=cache)) as pipeline:
        write_simulation(
            out, options, lambda _: pipeline.stage(Stage("simulate", inputs, partial(simulation_texts, options)))
        )


@flow(name="simulate-votes", flow_run_name=run_name, persist_result=False)
def simulate_votes(
    out: str | Path,
    *,
    variables: list[int] | None = None,
    graphs: list[int] | None = None,
    experts: list[int] | None = None,
    restarts: int = VoteOptions.restarts,
    seed: int = 0,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    cache: str | Path | None = None,
) -> str:
    """Compare voting rules on simulated strong, medium and weak experts. Returns the main table."""
    grid, options = vote_simulation.plan_grid(locals())
    rows = []
    with open_pipeline(Execution(cache=cache)) as pipeline:
        for cell in grid.cells():
            name = "d={}, {} experts, {} graphs, {}".format(*cell)
            rows.append(
                pipeline.stage(Stage(name, [restarts, seed], partial(vote_simulation.wrong_pairs, *cell, options)))
            )
    summary = vote_simulation.write_results(rows, options, out)
    create_markdown_artifact(summary, key="vote-simulation")
    return summary


@flow(name="benchmark", flow_run_name=run_name, persist_result=False)
def benchmark(
    data: str | Path,
    out: str | Path,
    *,
    tables: list[str] | None = None,
    resamples: int = FitOptions.resamples,
    restarts: int = VoteOptions.restarts,
    seed: int = 0,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    workers: int | None = None,
    scheduler: str | None = None,
    cluster_class: str | None = None,
    cluster_options: dict[str, Any] | None = None,
    cache: str | Path | None = None,
    fit_timeout: float = Execution.fit_timeout,
    time_budget: float | None = None,
) -> str:
    """The paper's Table 1, beside each expert, the empty graph, our default and the published figures.

    Args:
        data: A folder or URL that holds NAME/data.csv and NAME/truth.csv.
        out: The folder for the results.
        tables: Names. By default the paper's nine if all are there, and otherwise every table.
    """
    jobs, execution = plan_benchmark(locals())
    rows = []
    with open_pipeline(execution) as pipeline:
        for name, (default_job, paper_job) in jobs.items():
            say(f"== {name}")
            default, paper, truth = pipeline.finish(default_job), pipeline.finish(paper_job), default_job.truth
            assert truth is not None
            for failure in (*default.record["failures"], *paper.record["failures"]):
                say(f"notice: {failure['expert']} failed {failure['count']} times: {failure['error']}")
            inputs = [default.metrics, paper.metrics, paper.votes.fingerprint, truth.edges, restarts, seed]
            stage = Stage(f"tabulate {name}", inputs, partial(table_one.table_rows, name, truth, default, paper))
            rows += pipeline.stage(stage)["rows"]
    summary = table_one.write_results(rows, {"resamples": resamples, "restarts": restarts, "seed": seed}, out)
    create_markdown_artifact(summary, key="benchmark")
    return summary
