"""Executors that need no cluster."""

import pickle
import threading
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from copy import copy
from typing import Any

import cloudpickle

from ...devices import local_device
from ...errors import InputError
from .executor import Outcome
from .identity import code_version
from .isolation import end_run, run_isolated


class Threads:
    """Work runs in this process, where nothing can stop it. One worker is the calling thread itself."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._pool = ThreadPoolExecutor(workers)

    def threads(self) -> int:
        return self._workers

    def device_for(self, wanted: str) -> str:
        return local_device(wanted)

    @contextmanager
    def sharing(self, context: Any) -> Iterator[Any]:
        per_thread = threading.local()

        def for_this_thread() -> Any:  # a context keeps scratch space between fits
            if not hasattr(per_thread, "context"):
                per_thread.context = copy(context)
            return per_thread.context

        try:
            yield for_this_thread
        finally:
            self._pool.shutdown(cancel_futures=True)

    def submit(self, name: str, shared: Any, work: Callable[[Any], Any], limit: float, wants_gpu: bool) -> Future[Any]:
        if self._workers > 1:
            return self._pool.submit(lambda: Outcome(work(shared())))
        done: Future[Outcome] = Future()
        done.set_result(Outcome(work(shared())))
        return done

    def outcome(self, pending: Future[Outcome]) -> Outcome:
        return pending.result()


class Processes(Threads):
    """Each thread minds a child process, which is killed at its time limit."""

    @contextmanager
    def sharing(self, context: Any) -> Iterator[Any]:
        run = uuid.uuid4().hex
        try:
            yield run, cloudpickle.dumps(context)
        finally:
            end_run(run)
            self._pool.shutdown(cancel_futures=True)

    def submit(self, name: str, shared: Any, work: Callable[[Any], Any], limit: float, wants_gpu: bool) -> Future[Any]:
        run, context = shared
        try:
            request = cloudpickle.dumps(work)
        except (pickle.PicklingError, TypeError) as error:
            raise InputError(f"a time limit needs another process, where {name!r} cannot be sent: {error}") from error
        return self._pool.submit(run_isolated, run, code_version(), context, request, limit, wants_gpu)
