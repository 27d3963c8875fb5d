"""What a job needs of a place to run its work, and of a place to keep it."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeVar

from ...data.tables.table import Table
from ...devices import local_device
from ...settings import TimeLimits

T = TypeVar("T")


@dataclass(frozen=True)
class Outcome:
    value: Any = None
    error: str = ""
    timed_out: bool = False


class Pending(Protocol):
    """A future."""

    def add_done_callback(self, callback: Callable[[Any], object], /) -> None: ...


class Executor(ABC):
    """Threads, child processes or a Dask cluster. On leaving its block, whatever still works is stopped."""

    limits = TimeLimits()
    is_parallel = True  # whether `submit` returns before the work is done

    @abstractmethod
    def threads(self) -> int:
        """How much work can run at once, as of now."""

    @abstractmethod
    def share(self, context: Any) -> None:
        """Send something once, for all work that is submitted from now on."""

    @abstractmethod
    def submit(
        self, name: str, work: Callable[[Any], Any], limit: float = math.inf, wants_gpu: bool = False
    ) -> Pending:
        """Start `work(context)`, to be stopped after `limit` seconds."""

    @abstractmethod
    def outcome(self, pending: Any) -> Outcome:
        """Of work that is done."""

    @abstractmethod
    def stop(self) -> None:
        """Give up all submitted work. More may be submitted afterwards."""

    def release(self) -> None:  # noqa: B027
        """No further work needs what was shared. Child processes keep it, as starting others would cost more."""

    def has_gpu_worker(self) -> bool:
        """Whether some other machine offers a GPU."""
        return False

    def device_for(self, wanted: str) -> str:
        """Where torch would compute here."""
        return local_device(wanted)

    def aside(self, name: str, work: Callable[[], T], table: Table | None = None) -> Callable[[], T]:
        """Let any idle workers begin on `work`, which carries `table`. Returns what to call for its result."""
        return work

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def without_context(work: Callable[[], T], _: Any) -> T:
    """To submit work that needs nothing shared."""
    return work()


class Store(Protocol):
    def get(self, kind: str, inputs: Any) -> dict[str, Any] | None: ...

    def put(self, kind: str, inputs: Any, values: dict[str, Any]) -> None: ...
