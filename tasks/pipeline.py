"""A job as Prefect tasks: one per expert and one per stage, all in the driver."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from prefect import task
from prefect.artifacts import create_link_artifact, create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed, Failed
from threadpoolctl import threadpool_limits

from ..devices import local_device
from ..errors import RunError
from ..results.findings import Findings
from ..runs.job import Discovery, Job, Poll
from ..runs.stages import Stage, Values, conclude
from ..settings import Execution
from ..workers.fan_out import FanOut, Share
from ..workers.progress import FitProgress, say
from .cache import Cache
from .cluster import Cluster
from .watching import watched


def as_task(name: str, function: Callable[[], Any]) -> Any:
    """A task without parameters, since Prefect would walk and hash any arrays among them."""

    def step() -> Any:
        return function()

    shown = name.replace("{", "(").replace("}", ")")  # Prefect would take braces for a template
    return task(name=name, task_run_name=shown, cache_policy=NO_CACHE, persist_result=False)(step)


def _follow(fan_out: FanOut, share: Share) -> Any:
    """Mirror one expert's progress in the UI until its last fit is in."""
    total, shown, updated = len(share.fits), share.done, time.monotonic()
    if all(fit and fit.cached for fit in share.fits):
        return Completed(name="Cached", message=f"all {total} fits were cached")

    def progress() -> dict[str, Any]:
        failed = f", {share.done - share.voting} failed" if share.done > share.voting else ""
        description = f"{share.expert.name}: {share.voting} of {total} fits{failed}"
        return {"progress": 100 * share.voting / total, "description": description}

    bar: Any = create_progress_artifact(**progress())
    while not (share.is_finished or fan_out.has_stopped):
        time.sleep(0.1)
        if time.monotonic() - updated > 2 and share.done != shown:
            shown, updated = share.done, time.monotonic()
            update_progress_artifact(bar, **progress())
    update_progress_artifact(bar, **progress())
    if share.done and not share.voting:
        return Failed(message=f"every fit failed: {next(fit.error for fit in share.fits if fit)}")
    name = "Completed" if share.voting == total else "Incomplete"
    return Completed(name=name, message=f"{share.voting} of {total} fits vote")


def _link_dashboard(address: str) -> None:
    if address:
        say(f"Dask dashboard: {address}")
        create_link_artifact(address, link_text="Dask dashboard", key="dask-dashboard")


def _here(stage: Stage) -> Values:
    with threadpool_limits(1):
        return stage.compute()


def _on_worker(stage: Stage, _: None) -> Values:
    return stage.compute()


@dataclass(frozen=True)
class Pipeline:
    cache: Cache
    cluster: Cluster

    def fit(self, job: Discovery) -> Poll:
        fan_out = FanOut(job.work, self.cluster, self.cluster.execution, self.cache)
        followers = [as_task(f"fit {s.expert.name}", partial(_follow, fan_out, s)).submit() for s in fan_out.shares]
        fits = fan_out.run(FitProgress(self.cluster.execution.time_budget))
        for follower in followers:
            follower.wait()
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

    def stage(self, stage: Stage) -> Values:
        on_worker = stage.device != "cpu" and self.cluster.has_gpu_worker()
        key, values = [stage.name, stage.inputs, "a GPU worker" if on_worker else local_device(stage.device)], {}

        def fetch_or_compute() -> Any:
            if (cached := self.cache.get("stages", key)) is not None:
                values.update(cached)
                return Completed(name="Cached")
            say(f"{stage.name}...")
            values.update(self._on_gpu_worker(stage) if on_worker else _here(stage))
            self.cache.put("stages", key, values)
            return None

        as_task(stage.name, fetch_or_compute)()
        return values

    def finish(self, job: Job) -> Findings:
        return conclude(self.fit(job) if isinstance(job, Discovery) else job, self.stage)


@contextmanager
def open_pipeline(execution: Execution) -> Iterator[Pipeline]:
    with watched(), Cluster(execution, _link_dashboard) as cluster:
        yield Pipeline(Cache(execution.cache), cluster)
