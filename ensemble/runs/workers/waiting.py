"""Waiting for work on other threads, in a way that an interrupt can end."""

import math
import threading
import time
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextvars import copy_context
from typing import Any, TypeVar

T = TypeVar("T")
POLL_SECONDS = 0.1  # on Windows, Ctrl-C does not end a wait that has no limit


def in_background(function: Callable[[], T]) -> Future[T]:
    """On a thread that the process need not wait for at its end, as it would for a pool's."""
    future = Future[T]()

    def run() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=(run,), daemon=True).start()
    return future


def results_of(futures: Collection[Future[Any]], seconds: float = math.inf) -> list[Any]:
    """Raises the first error among them as soon as there is one, and TimeoutError after `seconds`."""
    end = time.monotonic() + seconds
    while True:
        finished, unfinished = wait(futures, POLL_SECONDS, FIRST_EXCEPTION)
        for future in finished:
            future.result()
        if not unfinished or time.monotonic() >= end:
            return [future.result(timeout=0) for future in futures]
