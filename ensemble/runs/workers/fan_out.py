"""The one fitting loop: every expert on every resample, on any executor.

Only a few more tasks than there are threads are in flight. That keeps the driver small, leaves room on
a shared cluster, and lets the next fit go to the expert whose turn it is. Short fits travel together.
"""

from __future__ import annotations

import math
import queue
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from ...data.knowledge.constraints import Constraints
from ...data.samples.resampling import Resample
from ...data.samples.sample import Sample
from ...data.samples.views import View
from ...data.tables.table import Table
from ...experts.expert import Expert
from ...experts.fitting import Fit, fit_samples
from .executor import Executor, Pending, Store
from .waiting import POLL_SECONDS

_KEPT_SAMPLES = 2
_PROGRESS_SECONDS = 0.25
_CAPACITY_SECONDS = 2.0
_TASK_SECONDS, _TASK_FITS = 0.5, 200  # a task is filled up to either
_TASKS_PER_THREAD = 4  # of the work that is left, so that all threads finish together


@dataclass(frozen=True, eq=False)
class Workload:
    views: Mapping[View, Table]
    constraints: Constraints
    experts: tuple[Expert, ...]
    resamples: Sequence[Resample]
    device: str

    def views_for(self, expert: Expert) -> list[View]:
        """The view of each resample. They take turns, among those that the expert can fit."""
        usable = [view for view, table in self.views.items() if table.kind in expert.kinds]
        return [usable[place % len(usable)] for place in range(len(self.resamples))]


@dataclass(eq=False)
class Workbench:
    """What a worker holds between fits: the table's views, and its latest resamples with their statistics."""

    views: Mapping[View, Table]
    constraints: Constraints
    samples: dict[tuple[View, Resample], Sample] = field(default_factory=dict)

    def __copy__(self) -> Workbench:
        """For another thread, which must not share the samples' scratch space."""
        return Workbench(self.views, self.constraints)

    def sample(self, view: View, resample: Resample) -> Sample:
        if (view, resample) not in self.samples:
            while len(self.samples) >= _KEPT_SAMPLES:
                del self.samples[next(iter(self.samples))]
            self.samples[view, resample] = Sample.draw(self.views[view], self.constraints, resample)
        return self.samples[view, resample]


def _fit(parts: list[tuple[Expert, list[tuple[View, Resample]], str]], bench: Workbench) -> list[list[Fit]]:
    return [
        fit_samples(expert, [bench.sample(view, resample) for view, resample in drawn], device)
        for expert, drawn, device in parts
    ]


@dataclass(eq=False)
class Share:
    """One expert's part of the work. Other threads read it to show progress."""

    expert: Expert
    device: str
    fits: list[Fit | None]
    waiting: deque[list[int]]
    running: dict[int, float] = field(default_factory=dict)  # when each batch was sent, by its first place
    seconds: float = 0.0
    latest_seconds: deque[float] = field(default_factory=lambda: deque(maxlen=3))
    goes_alone: bool = False

    @property
    def done(self) -> int:
        return sum(fit is not None for fit in self.fits)

    @property
    def voting(self) -> int:
        return sum(fit is not None and fit.graph is not None for fit in self.fits)

    @property
    def is_cached(self) -> bool:
        return all(fit and fit.cached for fit in self.fits)

    @property
    def is_finished(self) -> bool:
        return not (self.waiting or self.running)

    def time_used(self) -> float:
        return self.seconds + sum(time.monotonic() - start for start in self.running.values())

    @property
    def usual_seconds(self) -> float:
        """Of one fit. Infinite until that is known, and for an expert whose fits each need a task."""
        return math.inf if self.goes_alone else min(self.latest_seconds, default=math.inf)


class _Task(NamedTuple):
    parts: list[tuple[Share, list[int]]]  # with the places of their resamples
    limit: float


class FanOut:
    def __init__(self, work: Workload, executor: Executor, store: Store | None = None) -> None:
        self._work = work
        self._executor = executor
        self._limits = executor.limits
        self._store = store
        self._views = {expert.name: work.views_for(expert) for expert in work.experts}
        self.shares = [self._look_up(expert) for expert in work.experts]
        self._in_flight: dict[Pending, _Task] = {}

    def _key(self, expert: Expert, device: str, place: int) -> list[Any]:
        resample = list(vars(self._work.resamples[place]).values())
        view = self._views[expert.name][place]
        inputs = [self._work.views[view].fingerprint, self._work.constraints.fingerprint]
        return [*inputs, expert.name, expert.version, dict(expert.options), device, resample]

    def _look_up(self, expert: Expert) -> Share:
        device = self._executor.device_for(self._work.device) if expert.uses_gpu else "cpu"
        places = range(len(self._work.resamples))
        found = [self._store.get("fits", self._key(expert, device, at)) if self._store else None for at in places]
        fits = [Fit(entry["graph"], notes=tuple(entry["notes"]), cached=True) if entry else None for entry in found]
        missing = [place for place, fit in enumerate(fits) if fit is None]
        batches = (missing[at : at + expert.batch_size] for at in range(0, len(missing), expert.batch_size))
        return Share(expert, device, fits, deque(batches), goes_alone=expert.uses_gpu)

    def run(self, on_progress: Callable[[list[Share]], None] = lambda shares: None) -> dict[str, list[Fit | None]]:
        """Each expert's fits. None stands for one that the time budget left out."""
        if not all(share.is_finished for share in self.shares):
            self._executor.share(Workbench(self._work.views, self._work.constraints))
            try:
                self._dispatch(on_progress)
            finally:
                if self._in_flight:
                    self._executor.stop()
                self._executor.release()
        return {share.expert.name: share.fits for share in self.shares}

    def _dispatch(self, on_progress: Callable[[list[Share]], None]) -> None:
        finished: queue.SimpleQueue[Pending] = queue.SimpleQueue()
        deadline = time.monotonic() + (self._limits.time_budget or math.inf)
        counted = shown = -math.inf
        while (now := time.monotonic()) < deadline and not all(share.is_finished for share in self.shares):
            if now - shown >= _PROGRESS_SECONDS:
                on_progress(self.shares)
                shown = now
            if now - counted >= _CAPACITY_SECONDS:
                threads = self._executor.threads()
                counted = now
            for task in self._next_tasks(threads, deadline - now):
                self._submit(task).add_done_callback(finished.put)
            with suppress(queue.Empty):
                self._collect(finished.get(timeout=POLL_SECONDS))

    def _next_tasks(self, threads: int, seconds_left: float) -> Iterator[_Task]:
        """As many as there is room for."""
        # Under a budget nothing may queue, or waiting would count as an expert's time.
        capacity = threads if self._limits.time_budget else 3 * threads
        unfinished = sum(not share.is_finished for share in self.shares)
        share_of_budget = seconds_left * min(1, threads / unfinished)
        while len(self._in_flight) < capacity and (parts := self._next_parts(threads)):
            _, first_places = parts[0]
            yield _Task(parts, min(self._limits.fit_timeout * len(first_places), share_of_budget))

    def _turn(self, share: Share) -> tuple[float, int]:
        # Going resample by resample lets experts share statistics. A budget is shared by time instead.
        return share.time_used() if self._limits.time_budget else 0.0, share.waiting[0][0]

    def _next_parts(self, threads: int) -> list[tuple[Share, list[int]]]:
        """The fits whose turn it is. Together they must keep well within one fit's time limit."""
        left = sum(len(share.waiting) * min(share.latest_seconds, default=0) for share in self.shares)
        most = 0 if self._limits.time_budget else min(left / threads / _TASKS_PER_THREAD, self._limits.fit_timeout / 10)
        parts: list[tuple[Share, list[int]]] = []
        seconds = 0.0
        while len(parts) < _TASK_FITS:
            ready = [share for share in self.shares if share.waiting]
            if not ready:
                break
            share = min(ready, key=self._turn)
            seconds += share.usual_seconds
            if parts and (seconds >= most or (seconds > _TASK_SECONDS and share.waiting[0] != parts[-1][1])):
                break
            share.running[share.waiting[0][0]] = time.monotonic()
            parts.append((share, share.waiting.popleft()))
        return parts

    def _submit(self, task: _Task) -> Pending:
        parts = []
        for share, places in task.parts:
            views = self._views[share.expert.name]
            drawn = [(views[place], self._work.resamples[place]) for place in places]
            parts.append((share.expert, drawn, share.device))
        name = ", ".join(sorted({share.expert.name for share, _ in task.parts}))
        first_share, _ = task.parts[0]
        wants_gpu = first_share.device != "cpu"
        pending = self._executor.submit(name, partial(_fit, parts), task.limit, wants_gpu)
        self._in_flight[pending] = task
        return pending

    def _collect(self, pending: Pending) -> None:
        task = self._in_flight.pop(pending)
        outcome = self._executor.outcome(pending)
        for number, (share, places) in reversed(list(enumerate(task.parts))):
            if outcome.value:
                self._keep(share, places, outcome.value[number])
            elif len(task.parts) > 1:  # one of them hung or crashed, which must not cost the others their votes
                share.goes_alone = True
                share.waiting.appendleft(places)
            else:
                is_budget_cut = outcome.timed_out and task.limit < self._limits.fit_timeout * len(places)
                self._keep(share, places, [] if is_budget_cut else [Fit(None, outcome.error)] * len(places))
            del share.running[places[0]]

    def _keep(self, share: Share, places: list[int], fits: list[Fit]) -> None:
        for place, fit in zip(places, fits):
            if self._store and fit.graph is not None:
                key = self._key(share.expert, share.device, place)
                self._store.put("fits", key, {"graph": fit.graph, "notes": fit.notes})
            share.fits[place] = fit
        # The fits' own time leaves out starting and compiling, which are no expert's fault.
        seconds = sum(fit.seconds for fit in fits) or time.monotonic() - share.running[places[0]]
        share.seconds += seconds
        share.latest_seconds.append(seconds)
