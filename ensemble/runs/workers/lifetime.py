"""How our own processes start and end. A child cannot outlive its parent."""

import atexit
import ctypes
import gc
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from typing import IO

import psutil

# The input of a Prefect server of our own, which ends once nobody holds it.
SERVER_LIFELINE: ContextVar[IO[bytes] | None] = ContextVar("server_lifeline", default=None)
_PR_SET_PDEATHSIG = 1
_PARENT = "CAUSAL_ENSEMBLE_PARENT"  # on Windows, a launcher stands between a child and whoever started it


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
        env={**environment, _PARENT: str(os.getpid())},
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # the same, on Windows
    )


def _exit_after(parent: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            threading.Event().wait(0.5)
    os._exit(1)


def die_with(pid: int) -> None:
    threading.Thread(target=_exit_after, args=(pid,), daemon=True).start()


def die_with_parent() -> None:
    """For a child that may be busy, and so not read its input again. Linux ends it even while it holds the GIL."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    else:
        die_with(int(os.environ.get(_PARENT) or os.getppid()))


def kill_with_children(pid: int) -> None:
    """Of a process from `start_module`."""
    with suppress(ProcessLookupError, PermissionError, psutil.NoSuchProcess):  # macOS denies it for a group of zombies
        if hasattr(os, "killpg"):
            os.killpg(pid, signal.SIGKILL)
            return
        process = psutil.Process(pid)
        for member in (*process.children(recursive=True), process):
            with suppress(psutil.NoSuchProcess):
                member.kill()


def take_input() -> int:
    """Standard input under another number. Libraries then cannot read it, nor on Windows hang on a pending read."""
    descriptor = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return descriptor


def collect_garbage_seldom() -> None:
    """For a process of our own. Its libraries make millions of lasting objects, and searching them takes seconds."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
