"""Executors that need no cluster."""

import math
import pickle
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy
from typing import Any

import cloudpickle

from ...errors import InputError
from ...settings import TimeLimits
from .executor import Executor, Outcome
from .identity import code_version
from .isolation import end_run, run_isolated


class _Pool(Executor):
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._pool = ThreadPoolExecutor(workers)
        self.share(None)

    def threads(self) -> int:
        return self._workers

    def outcome(self, pending: Future[Outcome]) -> Outcome:
        return pending.result()

    def stop(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._pool = ThreadPoolExecutor(self._workers)


class Threads(_Pool):
    """Work runs in this process, where nothing can stop it once it has begun. One worker is the calling thread."""

    def __init__(self, workers: int = 1) -> None:
        super().__init__(workers)
        self.is_parallel = workers > 1

    def share(self, context: Any) -> None:
        self._context = context
        self._per_thread = threading.local()

    def release(self) -> None:
        self.share(None)

    def _call(self, work: Callable[[Any], Any]) -> Outcome:
        own = self._per_thread
        if not hasattr(own, "context"):
            own.context = copy(self._context)  # it keeps scratch space between fits
        return Outcome(work(own.context))

    def submit(
        self, name: str, work: Callable[[Any], Any], limit: float = math.inf, wants_gpu: bool = False
    ) -> Future[Outcome]:
        if self.is_parallel:
            return self._pool.submit(self._call, work)
        done: Future[Outcome] = Future()
        done.set_result(self._call(work))
        return done


class Processes(_Pool):
    """Each thread minds a child process, which is killed at its time limit."""

    def __init__(self, workers: int, limits: TimeLimits) -> None:
        self._run = ""
        super().__init__(workers)
        self.limits = limits

    def share(self, context: Any) -> None:
        end_run(self._run)
        self._run = uuid.uuid4().hex
        self._context = cloudpickle.dumps(context)

    def submit(
        self, name: str, work: Callable[[Any], Any], limit: float = math.inf, wants_gpu: bool = False
    ) -> Future[Outcome]:
        try:
            request = cloudpickle.dumps(work)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"a time limit needs another process, where {name!r} cannot be sent: {error}") from error
        return self._pool.submit(run_isolated, self._run, code_version(), self._context, request, limit, wants_gpu)

    def stop(self) -> None:
        super().stop()
        self.share(None)
