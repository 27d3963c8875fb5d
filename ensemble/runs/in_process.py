"""A job from start to end, with no server and no cache."""

import time
from collections.abc import Callable

from threadpoolctl import threadpool_limits

from ..devices import resolve_device
from ..settings import TimeLimits
from .job import Discovery, Job, Poll
from .results.findings import Findings
from .runner import Runner, Stage, Values
from .stages import conclude
from .workers.fan_out import FanOut
from .workers.local import Processes, Threads
from .workers.progress import FitProgress, say

_QUIET_SECONDS = 10  # a short run prints nothing
_MANY_ROWS = 200_000


def progress_after_a_while(rows: int = 0) -> Callable[[str], None]:
    """Says each step once the work has taken long, or at once if the rows are so many that it will."""
    quiet_until = time.monotonic() + _QUIET_SECONDS * (rows < _MANY_ROWS)

    def progress(step: str) -> None:
        if time.monotonic() >= quiet_until:
            say(f"{step}...")

    return progress


class Announcing(Runner):
    def __init__(self, progress: Callable[[str], None]) -> None:
        self._progress = progress

    def stage(self, stage: Stage) -> Values:
        self._progress(stage.name)
        return stage.compute()


def fit_here(job: Discovery, workers: int = 1, limits: TimeLimits | None = None) -> Poll:
    """With `limits`, fits run in child processes, since nothing can stop a thread."""
    executor = Processes(workers) if limits else Threads(workers)
    progress = FitProgress(limits.time_budget if limits else None, _QUIET_SECONDS)
    return job.with_fits(progress.follow(FanOut(job.work, executor, limits or TimeLimits())))


def finish(job: Job, workers: int = 1, limits: TimeLimits | None = None) -> Findings:
    if job.terms.options.device == "cuda":
        resolve_device("cuda")
    runner = Announcing(progress_after_a_while())
    with threadpool_limits(1):
        if not isinstance(job, Discovery):
            return conclude(job, runner)
        with job.compiling_ahead():
            return conclude(fit_here(job, workers, limits), runner)
