"""The flow of contestable networks."""

from functools import partial
from pathlib import Path
from typing import Any, Literal

from prefect import flow

from ..networks.workflow import run_network
from ..tables.options import TableOptions
from ..tasks.artifacts import publish_table
from ..tasks.pipeline import as_task
from .discovery import run_name


@flow(name="train-network", flow_run_name=run_name, persist_result=False)
def train_network(
    data: str | Path,
    target: str,
    out: str | Path,
    *,
    resume: str | Path | None = None,
    inject: str | Path | None = None,
    knowledge: str | Path | None = None,
    threshold: float | None = None,
    forbid: list[tuple[str, str]] | None = None,
    epochs: int = 200,
    seed: int = 0,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    table_options: TableOptions | None = None,
) -> dict[str, Any]:
    """Train a contestable network, or with `resume`, contest an earlier one and train on."""
    record = as_task("train the network", partial(run_network, **locals()))()
    publish_table("network-rounds", "Each round of training and contest", record["rounds"])
    return record
