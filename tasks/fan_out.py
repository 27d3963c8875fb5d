"""Expert x resample fits, as plain Dask futures.

Only a few more fits than there are threads are in flight. That keeps the driver small, leaves room on
a shared cluster, and lets the next fit go to the expert whose turn it is.
"""

from __future__ import annotations

import queue
import time
from collections import deque
from collections.abc import Callable
from dataclasses import astuple, dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from ..errors import InputError, RunError
from ..experts.expert import Expert
from ..experts.fitting import Fit, fit_samples
from ..experts.sample import Sample
from ..knowledge.constraints import Constraints
from ..tables.resampling import Resample
from ..tables.table import Table
from .cache import Cache
from .cluster import Cluster

if TYPE_CHECKING:
    from distributed import Future

    from ..runs.job import Job

_KEPT_SAMPLES = 2
_POLL_SECONDS = 0.1
_CAPACITY_SECONDS = 2.0


@dataclass(eq=False)
class Workbench:
    """What a fit process holds between fits: the table, and its latest resamples with their statistics."""

    table: Table
    constraints: Constraints
    samples: dict[Resample, Sample] = field(default_factory=dict)

    def sample(self, resample: Resample) -> Sample:
        if resample not in self.samples:
            while len(self.samples) >= _KEPT_SAMPLES:
                del self.samples[next(iter(self.samples))]
            self.samples[resample] = Sample.draw(self.table, self.constraints, resample)
        return self.samples[resample]


def _fit(expert: Expert, resamples: list[Resample], device: str, bench: Workbench) -> list[Fit]:
    return fit_samples(expert, [bench.sample(resample) for resample in resamples], device)


@dataclass(eq=False)
class Share:
    """One expert's part of the work. Other threads read it to show progress."""

    expert: Expert
    fits: list[Fit | None]
    waiting: deque[list[int]]
    running: dict[Any, tuple[list[int], float, float]] = field(default_factory=dict)  # places, start, limit
    seconds: float = 0.0

    @property
    def done(self) -> int:
        return sum(fit is not None for fit in self.fits)

    @property
    def is_finished(self) -> bool:
        return not (self.waiting or self.running)

    def time_used(self) -> float:
        return self.seconds + sum(time.monotonic() - start for _, start, _ in self.running.values())


class FanOut:
    def __init__(self, job: Job, cache: Cache, cluster: Cluster) -> None:
        assert job.table is not None
        self._job, self._cache, self._cluster = job, cache, cluster
        self._bench = Workbench(job.table, job.constraints)
        self._inputs = [job.table.fingerprint, job.constraints.fingerprint]
        self.shares = [self._look_up(expert) for expert in job.experts]
        self.has_stopped = False

    def _key(self, expert: Expert, place: int) -> list[Any]:
        return [*self._inputs, expert.name, expert.version, dict(expert.options), astuple(self._job.resamples[place])]

    def _look_up(self, expert: Expert) -> Share:
        found = [self._cache.get("fits", self._key(expert, place)) for place in range(len(self._job.resamples))]
        fits = [Fit(entry["graph"], notes=tuple(entry["notes"]), cached=True) if entry else None for entry in found]
        missing = [place for place, fit in enumerate(fits) if fit is None]
        batches = (missing[at : at + expert.batch_size] for at in range(0, len(missing), expert.batch_size))
        return Share(expert, fits, deque(batches))

    def run(self, on_progress: Callable[[list[Share]], None] = lambda shares: None) -> dict[str, list[Fit | None]]:
        try:
            if not all(share.is_finished for share in self.shares):
                shared = self._cluster.share(self._bench)
                try:
                    self._dispatch(shared, on_progress)
                finally:
                    self._cluster.release(shared)
        finally:
            self.has_stopped = True
        return {share.expert.name: share.fits for share in self.shares}

    def _dispatch(self, shared: Future, on_progress: Callable[[list[Share]], None]) -> None:
        execution = self._cluster.execution
        finished: queue.SimpleQueue[tuple[Share, Future]] = queue.SimpleQueue()
        staffed, looked = time.monotonic(), -_CAPACITY_SECONDS
        deadline = staffed + (execution.time_budget or float("inf"))
        while (active := [s for s in self.shares if not s.is_finished]) and (now := time.monotonic()) < deadline:
            if now - looked >= _CAPACITY_SECONDS:
                (threads, has_gpu), looked = self._cluster.capacity(), now
                staffed = now if threads else staffed
                if now - staffed > self._cluster.patience:
                    raise RunError("the cluster has lost all its workers; the same command resumes from the cache")
                on_progress(self.shares)
            # Under a budget nothing may queue, or waiting would count as an expert's time.
            room = (threads if execution.time_budget else 3 * threads) - sum(len(s.running) for s in active)
            for _ in range(room):
                if ready := [share for share in active if share.waiting]:
                    share = min(ready, key=self._turn)
                    limit = execution.fit_timeout * len(share.waiting[0])
                    limit = min(limit, (deadline - now) * min(1, threads / len(active)))
                    future = self._submit(share, shared, limit, has_gpu)
                    future.add_done_callback(partial(lambda own, done: finished.put((own, done)), share))
            try:
                self._collect(*finished.get(timeout=_POLL_SECONDS))
            except queue.Empty:
                continue

    def _turn(self, share: Share) -> tuple[float, int]:
        # Going resample by resample lets experts share statistics. A budget is shared by time instead.
        return share.time_used() if self._cluster.execution.time_budget else 0.0, share.waiting[0][0]

    def _submit(self, share: Share, shared: Future, limit: float, has_gpu: bool) -> Future:
        expert, places, device = share.expert, share.waiting[0], self._job.options.device
        on_gpu = expert.uses_gpu and has_gpu and device != "cpu"
        if expert.uses_gpu and not (on_gpu or self._cluster.execution.is_local):
            if device == "cuda":
                raise InputError("device cuda was asked for, but no worker declares a GPU resource")
            device = "cpu"
        work = partial(_fit, expert, [self._job.resamples[place] for place in places], device)
        future = self._cluster.submit(expert.name, shared, work, limit, on_gpu)
        share.running[future] = places, time.monotonic(), limit
        share.waiting.popleft()
        return future

    def _collect(self, share: Share, future: Future) -> None:
        from distributed import KilledWorker

        places, start, limit = share.running[future]
        try:
            outcome = future.result()
        except KilledWorker:
            fits = [Fit(None, "it killed every worker that tried it")] * len(places)
        except Exception as error:
            raise RunError(f"the cluster failed: {error or type(error).__name__}. Finished fits are cached") from error
        else:
            is_budget_cut = outcome.timed_out and limit < self._cluster.execution.fit_timeout * len(places)
            fits = [] if is_budget_cut else outcome.value or [Fit(None, outcome.error)] * len(places)
        for place, fit in zip(places, fits):
            if fit.graph is not None:
                self._cache.put("fits", self._key(share.expert, place), {"graph": fit.graph, "notes": fit.notes})
            share.fits[place] = fit
        # The fits' own time leaves out starting and compiling, which are no expert's fault.
        share.seconds += sum(fit.seconds for fit in fits) or time.monotonic() - start
        del share.running[future]
