"""The process in which fits run. It answers its parent over standard input and output."""

import os
import pickle
import sys
from typing import IO, Any

from .lifetime import die_with_parent

# Messages to the worker. The time limit counts from the last CLOCK_ON.
CLOCK_ON, CLOCK_OFF, DONE, FAILED = "on", "off", "done", "failed"


def _serve(requests: IO[bytes], replies: IO[bytes]) -> None:
    def tell(kind: str, value: Any = None) -> None:
        replies.write(pickle.dumps((kind, value)))
        replies.flush()

    worker_path, shared = pickle.load(requests)
    sys.path += [entry for entry in worker_path if entry not in sys.path]
    from numba.core import event

    class CompilingIsFree(event.Listener):
        depth = 0

        def on_start(self, _: Any) -> None:
            self.depth += 1
            tell(CLOCK_OFF)

        def on_end(self, _: Any) -> None:
            self.depth -= 1
            if not self.depth:
                tell(CLOCK_ON)

    event.register("numba:compile", CompilingIsFree())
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
    channels = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    try:
        _serve(*channels)
    except (EOFError, BrokenPipeError):
        os._exit(0)
