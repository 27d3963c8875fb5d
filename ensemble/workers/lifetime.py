"""How our own processes start and end. A child cannot outlive its parent."""

import atexit
import ctypes
import gc
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import IO

_PR_SET_PDEATHSIG = 1


def start_module(
    module: str, arguments: Sequence[str], environment: Mapping[str, str], output: int | IO[bytes], errors: int | None
) -> "subprocess.Popen[bytes]":
    """The child gets a session of its own, so Ctrl-C reaches the parent alone, which then ends it in order.

    It must exit when its standard input closes, as happens however the parent dies.
    """
    # -P keeps the current folder, with whatever modules the user has there, off the child's path.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=errors,
        env=environment,
        start_new_session=True,
    )


def die_with_parent() -> None:
    """On Linux, this also ends a child that is stuck in native code and never reads its input again."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def collect_garbage_seldom() -> None:
    """For a process of our own. Its libraries make millions of lasting objects, and searching them takes seconds."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
