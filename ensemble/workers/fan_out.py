"""The one fitting loop: every expert on every resample, on any executor.

Only a few more fits than there are threads are in flight. That keeps the driver small, leaves room on
a shared cluster, and lets the next fit go to the expert whose turn it is.
"""

from __future__ import annotations

import math
import queue
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from functools import partial
from typing import Any

from ..experts.expert import Expert
from ..experts.fitting import Fit, fit_samples
from ..knowledge.constraints import Constraints
from ..samples.resampling import Resample
from ..samples.sample import Sample
from ..settings import TimeLimits
from ..tables.table import Table
from .executor import Executor, Pending, Store

_KEPT_SAMPLES = 2
_POLL_SECONDS = 0.1
_CAPACITY_SECONDS = 2.0


@dataclass(frozen=True, eq=False)
class Workload:
    views: Mapping[str, Table]
    constraints: Constraints
    experts: tuple[Expert, ...]
    resamples: Sequence[Resample]
    device: str

    def views_for(self, expert: Expert) -> list[str]:
        """The view of each resample. They take turns, among those that the expert can fit."""
        usable = [name for name, table in self.views.items() if table.kind in expert.kinds]
        return [usable[place % len(usable)] for place in range(len(self.resamples))]


@dataclass(eq=False)
class Workbench:
    """What a worker holds between fits: the table's views, and its latest resamples with their statistics."""

    views: Mapping[str, Table]
    constraints: Constraints
    samples: dict[tuple[str, Resample], Sample] = field(default_factory=dict)

    def __copy__(self) -> Workbench:
        """For another thread, which must not share the samples' scratch space."""
        return Workbench(self.views, self.constraints)

    def sample(self, view: str, resample: Resample) -> Sample:
        if (view, resample) not in self.samples:
            while len(self.samples) >= _KEPT_SAMPLES:
                del self.samples[next(iter(self.samples))]
            self.samples[view, resample] = Sample.draw(self.views[view], self.constraints, resample)
        return self.samples[view, resample]


def _fit(expert: Expert, drawn: list[tuple[str, Resample]], device: str, bench: Workbench) -> list[Fit]:
    return fit_samples(expert, [bench.sample(*own) for own in drawn], device)


@dataclass(eq=False)
class Share:
    """One expert's part of the work. Other threads read it to show progress."""

    expert: Expert
    device: str
    fits: list[Fit | None]
    waiting: deque[list[int]]
    running: dict[Pending, tuple[list[int], float, float]] = field(default_factory=dict)  # places, start, limit
    seconds: float = 0.0

    @property
    def done(self) -> int:
        return sum(fit is not None for fit in self.fits)

    @property
    def voting(self) -> int:
        return sum(fit is not None and fit.graph is not None for fit in self.fits)

    @property
    def is_finished(self) -> bool:
        return not (self.waiting or self.running)

    def time_used(self) -> float:
        return self.seconds + sum(time.monotonic() - start for _, start, _ in self.running.values())


class FanOut:
    def __init__(self, work: Workload, executor: Executor, limits: TimeLimits, store: Store | None = None) -> None:
        self._work, self._executor, self._limits, self._store = work, executor, limits, store
        self._views = {expert.name: work.views_for(expert) for expert in work.experts}
        self.shares = [self._look_up(expert) for expert in work.experts]
        self.has_stopped = False

    def _key(self, expert: Expert, device: str, place: int) -> list[Any]:
        resample = astuple(self._work.resamples[place])
        inputs = [self._work.views[self._views[expert.name][place]].fingerprint, self._work.constraints.fingerprint]
        return [*inputs, expert.name, expert.version, dict(expert.options), device, resample]

    def _look_up(self, expert: Expert) -> Share:
        device = self._executor.device_for(self._work.device) if expert.uses_gpu else "cpu"
        places = range(len(self._work.resamples))
        found = [self._store.get("fits", self._key(expert, device, at)) if self._store else None for at in places]
        fits = [Fit(entry["graph"], notes=tuple(entry["notes"]), cached=True) if entry else None for entry in found]
        missing = [place for place, fit in enumerate(fits) if fit is None]
        batches = (missing[at : at + expert.batch_size] for at in range(0, len(missing), expert.batch_size))
        return Share(expert, device, fits, deque(batches))

    def run(self, on_progress: Callable[[list[Share]], None] = lambda shares: None) -> dict[str, list[Fit | None]]:
        """Each expert's fits. None stands for one that the time budget left out."""
        try:
            if not all(share.is_finished for share in self.shares):
                with self._executor.sharing(Workbench(self._work.views, self._work.constraints)) as shared:
                    self._dispatch(shared, on_progress)
        finally:
            self.has_stopped = True
        return {share.expert.name: share.fits for share in self.shares}

    def _dispatch(self, shared: Any, on_progress: Callable[[list[Share]], None]) -> None:
        budget = self._limits.time_budget
        finished: queue.SimpleQueue[tuple[Share, Pending]] = queue.SimpleQueue()
        looked, deadline = -math.inf, time.monotonic() + (budget or math.inf)
        while (active := [s for s in self.shares if not s.is_finished]) and (now := time.monotonic()) < deadline:
            if now - looked >= _CAPACITY_SECONDS:
                threads, looked = self._executor.threads(), now
                on_progress(self.shares)
            # Under a budget nothing may queue, or waiting would count as an expert's time.
            room = (threads if budget else 3 * threads) - sum(len(s.running) for s in active)
            for _ in range(room):
                if ready := [share for share in active if share.waiting]:
                    share = min(ready, key=self._turn)
                    limit = self._limits.fit_timeout * len(share.waiting[0])
                    limit = min(limit, (deadline - now) * min(1, threads / len(active)))
                    pending = self._submit(share, shared, limit)
                    pending.add_done_callback(partial(lambda own, done: finished.put((own, done)), share))
            try:
                self._collect(*finished.get(timeout=_POLL_SECONDS))
            except queue.Empty:
                continue

    def _turn(self, share: Share) -> tuple[float, int]:
        # Going resample by resample lets experts share statistics. A budget is shared by time instead.
        return share.time_used() if self._limits.time_budget else 0.0, share.waiting[0][0]

    def _submit(self, share: Share, shared: Any, limit: float) -> Pending:
        expert, places = share.expert, share.waiting[0]
        drawn = [(self._views[expert.name][place], self._work.resamples[place]) for place in places]
        work = partial(_fit, expert, drawn, share.device)
        pending = self._executor.submit(expert.name, shared, work, limit, share.device != "cpu")
        share.running[pending] = places, time.monotonic(), limit
        share.waiting.popleft()
        return pending

    def _collect(self, share: Share, pending: Pending) -> None:
        places, start, limit = share.running[pending]
        outcome = self._executor.outcome(pending)
        is_budget_cut = outcome.timed_out and limit < self._limits.fit_timeout * len(places)
        fits = [] if is_budget_cut else outcome.value or [Fit(None, outcome.error)] * len(places)
        for place, fit in zip(places, fits):
            if self._store and fit.graph is not None:
                key = self._key(share.expert, share.device, place)
                self._store.put("fits", key, {"graph": fit.graph, "notes": fit.notes})
            share.fits[place] = fit
        # The fits' own time leaves out starting and compiling, which are no expert's fault.
        share.seconds += sum(fit.seconds for fit in fits) or time.monotonic() - start
        del share.running[pending]
