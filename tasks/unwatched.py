"""A job on Dask with the cache, and no Prefect."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from ..devices import local_device
from ..errors import RunError
from ..results.findings import Findings
from ..runs.job import Discovery, Job, Poll
from ..runs.stages import Stage, Values, conclude
from ..workers.fan_out import FanOut
from ..workers.progress import FitProgress, say
from .cache import Cache
from .cluster import Cluster


def _here(stage: Stage) -> Values:
    with threadpool_limits(1):
        return stage.compute()


def _on_worker(stage: Stage, _: None) -> Values:
    return stage.compute()


@dataclass(frozen=True)
class Unwatched:
    cache: Cache
    cluster: Cluster

    def follow(self, fan_out: FanOut) -> list[Callable[[], Any]]:
        """Begin to show the fits' progress elsewhere. Returns what to call once they are in."""
        return []

    def fit(self, job: Discovery) -> Poll:
        fan_out = FanOut(job.work, self.cluster, self.cluster.execution, self.cache)
        followers = self.follow(fan_out)
        fits = fan_out.run(FitProgress(self.cluster.execution.time_budget))
        for wait in followers:
            wait()
        poll = job.with_fits(fits)
        say("fits: " + ", ".join(f"{count} {what}" for what, count in vars(poll.record.fits).items()))
        return poll

    def _on_gpu_worker(self, stage: Stage) -> Values:
        with self.cluster.sharing(None) as shared:
            pending = self.cluster.submit(stage.name, shared, partial(_on_worker, stage), float("inf"), True)
            outcome = self.cluster.outcome(pending)
        if outcome.error:
            raise RunError(f"could not {stage.name} on the GPU worker: {outcome.error}")
        return outcome.value

    def fetch_or_compute(self, stage: Stage) -> tuple[Values, bool]:
        """With whether they were cached."""
        on_worker = stage.device != "cpu" and self.cluster.has_gpu_worker()
        key = [stage.name, stage.inputs, "a GPU worker" if on_worker else local_device(stage.device)]
        if (cached := self.cache.get("stages", key)) is not None:
            return cached, True
        say(f"{stage.name}...")
        values = self._on_gpu_worker(stage) if on_worker else _here(stage)
        self.cache.put("stages", key, values)
        return values, False

    def stage(self, stage: Stage) -> Values:
        return self.fetch_or_compute(stage)[0]

    def finish(self, job: Job) -> Findings:
        return conclude(self.fit(job) if isinstance(job, Discovery) else job, self.stage)
