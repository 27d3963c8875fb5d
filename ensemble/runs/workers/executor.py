"""What the fitting loop needs of a place to run work, and of a place to keep it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol


@dataclass(frozen=True)
class Outcome:
    value: Any = None
    error: str = ""
    timed_out: bool = False


class Pending(Protocol):
    """A future."""

    def add_done_callback(self, callback: Callable[[Any], object], /) -> None: ...


class Executor(Protocol):
    def threads(self) -> int:
        """How much work can run at once, as of now."""

    def device_for(self, wanted: str) -> str:
        """Where torch would compute here."""

    def sharing(self, context: Any) -> AbstractContextManager[Any]:
        """Send something once, for much work. On leaving, whatever still works on it is stopped."""

    def submit(self, name: str, shared: Any, work: Callable[[Any], Any], limit: float, wants_gpu: bool) -> Pending:
        """Start `work(context)`, to be stopped after `limit` seconds."""

    def outcome(self, pending: Any) -> Outcome:
        """Of work that is done."""


class Store(Protocol):
    def get(self, kind: str, inputs: Any) -> dict[str, Any] | None: ...

    def put(self, kind: str, inputs: Any, values: dict[str, Any]) -> None: ...
