"""A job on Dask with the cache, and no Prefect."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from ..data.tables.table import Table
from ..devices import local_device
from ..errors import RunError
from ..runs.job import Discovery, Job, Poll
from ..runs.results.findings import Findings
from ..runs.runner import Runner, Stage, Values
from ..runs.stages import conclude
from ..runs.workers.fan_out import FanOut
from ..runs.workers.progress import FitProgress, say
from .cache import Cache
from .here import Place

T = TypeVar("T")

_MOST_BYTES_ASIDE = 50_000_000  # a larger table takes longer to send than the work on a sample of it
_PATIENCE_ASIDE = 60  # seconds


def in_background(function: Callable[[], T]) -> Future[T]:
    """On a thread that an interrupt need not wait for, as it would for a pool's."""
    future = Future[T]()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return future


def result_of(future: Future[T], seconds: float = math.inf) -> T:
    """On Windows, Ctrl-C does not end a wait that has no limit."""
    end = time.monotonic() + seconds
    while not wait([future], timeout=0.5).done and time.monotonic() < end:
        pass
    return future.result(timeout=0)


def _on_worker(work: Callable[[], T], _: Any) -> T:
    return work()


class Fitting:
    """A job's fits, under way. They need not wait for whoever wants to watch them."""

    def __init__(self, job: Discovery, cache: Cache, cluster: Place) -> None:
        self.job = job
        self.cluster = cluster
        self.fan_out = FanOut(job.work, cluster, cluster.execution, cache)
        cluster.on_closing(self.fan_out.is_cancelled.set)
        self.fits = in_background(partial(FitProgress(cluster.execution.time_budget).follow, self.fan_out))


class Unwatched(Runner):
    def __init__(self, cache: Cache, cluster: Place, begun: Fitting | None = None) -> None:
        self.cache = cache
        self.cluster = cluster
        self._begun = begun
        self.fittings: list[Fitting] = []
        self.stages_done: dict[str, bool] = {}  # with whether each was cached

    def follow(self, fan_out: FanOut) -> list[Callable[[], Any]]:
        """Begin to show the fits' progress elsewhere. Returns what to call once they are in."""
        return []

    def fit(self, job: Discovery) -> Poll:
        fitting = self._begun if self._begun and self._begun.job is job else Fitting(job, self.cache, self.cluster)
        self.fittings.append(fitting)
        followers = self.follow(fitting.fan_out)
        fits = result_of(fitting.fits)
        for wait_for_follower in followers:
            wait_for_follower()
        poll = job.with_fits(fits)
        say("fits: " + ", ".join(f"{count} {what}" for what, count in vars(poll.record.fits).items()))
        return poll

    def _compute(self, stage: Stage, is_sent: bool, wants_gpu: bool) -> Values:
        if not (is_sent or wants_gpu):
            with threadpool_limits(1):
                return stage.compute()
        outcome = self.cluster.compute(stage.name, partial(_on_worker, stage.compute), wants_gpu)
        if outcome.error:
            raise RunError(f"a worker could not {stage.name}: {outcome.error}")
        return outcome.value

    def fetch_or_compute(self, stage: Stage, is_sent: bool) -> tuple[Values, bool]:
        """With whether they were cached."""
        wants_gpu = stage.device != "cpu" and self.cluster.has_gpu_worker()
        key = [stage.name, stage.inputs, "a GPU worker" if wants_gpu else local_device(stage.device)]
        if (cached := self.cache.get("stages", key)) is not None:
            return cached, True
        say(f"{stage.name}...")
        values = self._compute(stage, is_sent, wants_gpu)
        self.cache.put("stages", key, values)
        return values, False

    def stage(self, stage: Stage, is_sent: bool = False) -> Values:
        values, self.stages_done[stage.name] = self.fetch_or_compute(stage, is_sent)
        return values

    def stages(self, stages: Sequence[Stage]) -> list[Values]:
        started = [in_background(partial(self.stage, stage, is_sent=True)) for stage in stages]
        return [result_of(future) for future in started]

    def aside(self, name: str, work: Callable[[], T], table: Table | None = None) -> Callable[[], T]:
        if not self.cluster.is_started or (table is not None and table.values.nbytes > _MOST_BYTES_ASIDE):
            return work
        sent = in_background(lambda: self.cluster.compute(name, partial(_on_worker, work), wants_gpu=False))

        def result() -> T:
            """The run is nearly done, and must not be lost to a cluster that has failed or is busy."""
            with suppress(RunError, TimeoutError):
                outcome = result_of(sent, _PATIENCE_ASIDE)
                if not outcome.error:
                    return outcome.value
            return work()

        return result

    def finish(self, job: Job) -> Findings:
        return conclude(self.fit(job) if isinstance(job, Discovery) else job, self)
