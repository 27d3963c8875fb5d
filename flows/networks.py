"""The flow of contestable networks."""

from functools import partial
from pathlib import Path
from typing import Any, Literal

from ..data.tables.options import TableOptions
from ..networks.workflow import run_network
from ..tasks.artifacts import publish_table
from ..tasks.pipeline import as_task
from .naming import named_flow


@named_flow("train-network")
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
    """Train a contestable network, or with `resume`, contest an earlier one and train on.

    Args:
        data: Path or fsspec URL of the table.
        target: The column to predict: a quantity, or one with two values.
        out: The folder for the model.
        resume: Continue from this model folder.
        inject: Allow only the edges of this graph or run.
        knowledge: Allow only what this knowledge file allows.
        threshold: Allow only edges heavier than this.
        forbid: Pairs [a, b] whose edge is removed.
        epochs: The most passes over the table.
        seed: One seed gives one model.
        device: Where torch computes.
        table_options: How to read the table.
    """
    record = as_task("train the network", partial(run_network, **locals()))
    publish_table("network-rounds", "Each round of training and contest", record["rounds"])
    return record
