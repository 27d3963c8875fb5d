"""The process in which fits run. It answers its parent over standard input and output."""

import hashlib
import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from .lifetime import die_with_parent, take_input

# Messages to the worker. The time limit counts from the last CLOCK_ON.
CLOCK_ON, CLOCK_OFF, DONE, FAILED = "on", "off", "done", "failed"
_LONGEST_TURN = 180  # seconds


def _compile_in_turns(tell: Callable[[str], None]) -> None:
    """One process of a machine compiles a kernel, and the others then load it. Neither counts as a fit's time."""
    from filelock import FileLock
    from numba.core import event

    owner = hashlib.sha256(f"{Path.home()} {__file__}".encode()).hexdigest()[:16]
    lock = FileLock(Path(tempfile.gettempdir(), f"causal-ensemble-{owner}.lock"))

    class Turns(event.Listener):
        depth = 0

        def on_start(self, _: Any) -> None:
            self.depth += 1
            if self.depth == 1:
                tell(CLOCK_OFF)
                with suppress(OSError):  # without the lock, work is only done twice
                    lock.acquire(_LONGEST_TURN)

        def on_end(self, _: Any) -> None:
            self.depth -= 1
            if not self.depth:
                lock.release()
                tell(CLOCK_ON)

    event.register("numba:compiler_lock", Turns())


def _serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    def tell(kind: str, value: Any = None) -> None:
        replies.write(pickle.dumps((kind, value)))
        replies.flush()

    worker_path, shared = pickle.load(requests)
    sys.path += [entry for entry in worker_path if entry not in sys.path]
    _compile_in_turns(tell)
    context = pickle.loads(shared)
    del shared
    while True:
        request = pickle.load(requests)
        try:
            work = pickle.loads(request)
            tell(CLOCK_ON)
            tell(DONE, work(context))
        except Exception as error:
            tell(FAILED, f"{type(error).__name__}: {error}")


if __name__ == "__main__":
    die_with_parent()
    # What an expert prints or reads must not touch the messages.
    channels = os.fdopen(take_input(), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    try:
        _serve(*channels)
    except (EOFError, BrokenPipeError):
        os._exit(0)
