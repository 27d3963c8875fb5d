"""Doing a job's fits and stages: on an executor, through a cache, and in view of an observer."""

from collections.abc import Sequence
from concurrent.futures import wait
from dataclasses import dataclass, field
from functools import partial
from threading import Event

from ..devices import local_device
from ..errors import RunError
from ..progress import QUIET_SECONDS
from ..stage import Stage, Values
from ..stats.kernels.compiling import is_first_use
from .job import Discovery, Poll
from .observer import Done, Observer
from .workers.executor import Executor, Store, without_context
from .workers.fan_out import FanOut, Share
from .workers.local import Threads
from .workers.waiting import POLL_SECONDS, in_background, results_of

_SECONDS_TO_END = 5  # for stages that were given up


@dataclass(frozen=True)
class Runner:
    """By default it works on the calling thread, keeps nothing, and is quiet unless the work takes long."""

    executor: Executor = field(default_factory=Threads)
    cache: Store | None = None
    observer: Observer = field(default_factory=partial(Observer, QUIET_SECONDS))

    def fit(self, job: Discovery) -> Poll:
        fan_out = FanOut(job.work, self.executor, self.cache)
        what = "compiling (first run only) and fitting" if is_first_use() else "fitting"
        with self.observer.progress, self.observer.fitting(fan_out.shares):
            return job.with_fits(fan_out.run(partial(self._show_fits, what)))

    def _show_fits(self, what: str, shares: Sequence[Share]) -> None:
        self.observer.raise_if_cancelled()
        self.observer.progress.show(what, sum(share.done for share in shares), sum(len(share.fits) for share in shares))

    def stage(self, stage: Stage, is_sent: bool = False) -> Values:
        """It is computed here, unless it `is_sent` to the executor or a worker has a GPU for it."""
        self.observer.raise_if_cancelled()
        return self.observer.step(stage.name, partial(self._fetch_or_compute, stage, is_sent))

    def stages(self, stages: Sequence[Stage]) -> list[Values]:
        """For stages that do not depend on each other, and that can be sent to other processes."""
        if not self.executor.is_parallel:
            return [self.stage(stage) for stage in stages]
        started = [in_background(partial(self.stage, stage, is_sent=True)) for stage in stages]
        try:
            return results_of(started)
        except BaseException:
            # The others must end before the job does, so that the observer hears how they ended.
            self.observer.cancel()
            wait(started, _SECONDS_TO_END)
            raise

    def _fetch_or_compute(self, stage: Stage, is_sent: bool) -> Done[Values]:
        wants_gpu = stage.device != "cpu" and self.executor.has_gpu_worker()
        key = [stage.name, stage.inputs, "a GPU worker" if wants_gpu else local_device(stage.device)]
        if self.cache and (cached := self.cache.get("stages", key)) is not None:
            return Done(cached, was_cached=True)
        self.observer.progress.show(stage.name)
        values = self._on_a_worker(stage, wants_gpu) if is_sent or wants_gpu else stage.compute()
        if self.cache:
            self.cache.put("stages", key, values)
        return Done(values)

    def _on_a_worker(self, stage: Stage, wants_gpu: bool) -> Values:
        pending = self.executor.submit(stage.name, partial(without_context, stage.compute), wants_gpu=wants_gpu)
        is_done = Event()
        pending.add_done_callback(lambda _: is_done.set())
        while not is_done.wait(POLL_SECONDS):
            self.observer.raise_if_cancelled()
        outcome = self.executor.outcome(pending)
        if outcome.error:
            raise RunError(f"a worker could not {stage.name}: {outcome.error}")
        return outcome.value
