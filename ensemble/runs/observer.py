"""Whoever watches a job. The flows show it in Prefect too, by a subclass."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Generic, NamedTuple, TypeVar

from ..progress import Progress
from .workers.fan_out import Share

T = TypeVar("T")


class Cancelled(BaseException):
    """Ends a job as an interrupt does, on whichever thread it runs."""


class Done(NamedTuple, Generic[T]):
    value: T
    was_cached: bool = False


class Observer:
    """Shows a job's progress on standard error, and can cancel it from another thread."""

    def __init__(self, quiet_seconds: float = 0.0) -> None:
        self.progress = Progress(quiet_seconds)
        self._is_cancelled = threading.Event()

    def cancel(self) -> None:
        self._is_cancelled.set()

    def for_one_step(self) -> "Observer":
        """For the fits and stages inside one step. It shares the progress and the cancelling, and shows no tasks."""
        inner = Observer()
        inner.progress, inner._is_cancelled = self.progress, self._is_cancelled
        return inner

    def raise_if_cancelled(self) -> None:
        if self._is_cancelled.is_set():
            raise Cancelled("the run was stopped before this step ended")

    @contextmanager
    def fitting(self, shares: Sequence[Share]) -> Iterator[None]:
        """The block encloses all fits. Meanwhile each expert's share fills up."""
        yield

    def step(self, name: str, work: Callable[[], Done[T]]) -> T:
        """Do one step of the job."""
        return work().value
