"""Work that is shorter than the start of a cluster runs on threads of the driver."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from threadpoolctl import threadpool_limits

from ..experts.registry import COMMITTEES, find_expert
from ..runs.job import Discovery, Job
from ..runs.workers.executor import Outcome
from ..runs.workers.local import Threads
from ..settings import Execution, FitOptions
from .cluster import Cluster

# Up to here, a run takes a few seconds on one core.
_MOST_VARIABLES, _MOST_CELLS = 16, 40_000
_MOST_THREADS = 4  # more would only wait for the interpreter


class Here(Threads):
    """What a run needs of a `Cluster`."""

    dashboard = ""
    is_started = False

    def __init__(self, execution: Execution) -> None:
        super().__init__(execution.workers or min(os.cpu_count() or 1, _MOST_THREADS))
        self.execution = execution
        self._exits = ExitStack()

    def __enter__(self) -> Here:
        self._exits.enter_context(threadpool_limits(1))
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    def on_closing(self, callback: Callable[[], None]) -> None:
        self._exits.callback(callback)

    def has_gpu_worker(self) -> bool:
        return False

    def compute(self, name: str, work: Callable[[Any], Any], wants_gpu: bool) -> Outcome:
        return Outcome(work(None))


Place = Cluster | Here


def is_short(job: Job, execution: Execution) -> bool:
    """Nothing stops a thread, so only experts that are known to be quick qualify, and only without time limits."""
    has_limits = execution.time_budget is not None or execution.fit_timeout != Execution.fit_timeout
    if has_limits or not (execution.is_local and isinstance(job, Discovery)):
        return False
    quick = [find_expert(name) for members in COMMITTEES["default"].values() for name in members]
    is_small = len(job.table.variables) <= _MOST_VARIABLES and job.table.values.size <= _MOST_CELLS
    are_quick = len(job.work.resamples) <= 2 * FitOptions.resamples and all(own in quick for own in job.work.experts)
    return is_small and are_quick


def place_for(job: Job, execution: Execution) -> Place:
    return Here(execution) if is_short(job, execution) else Cluster(execution)
