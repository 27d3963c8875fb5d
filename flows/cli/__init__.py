"""The `causal-ensemble` command."""

import _thread
import os
import signal
import sys
import threading
from collections.abc import Sequence

from ...errors import InputError, RunError
from ...runs.workers.lifetime import collect_garbage_seldom
from ...text import printable
from .parser import build_parser


def _interrupt_again(ignored: "sys.UnraisableHookArgs") -> None:
    """An interrupt that lands in one of the compiler's callbacks is dropped there."""
    if isinstance(ignored.exc_value, KeyboardInterrupt):
        threading.Timer(0.05, _thread.interrupt_main, [signal.SIGTERM]).start()
    else:
        sys.__unraisablehook__(ignored)


def _hang_up(number: int, frame: object) -> None:
    """A closed terminal ends the command as Ctrl-C does. It may say so twice, and can no longer be written to."""
    signal.signal(number, signal.SIG_IGN)
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    raise KeyboardInterrupt


def _run(arguments: Sequence[str] | None) -> int:
    try:
        given = vars(build_parser().parse_args(arguments))
        # Errors reach the user as one message; Prefect's own account of them goes to its UI, unless runs are served.
        level = "WARNING" if given["command"] == "serve" else "CRITICAL"
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", level)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        for closing in (getattr(signal, name) for name in ("SIGHUP", "SIGBREAK") if hasattr(signal, name)):
            if signal.getsignal(closing) is not signal.SIG_IGN:  # as under nohup
                signal.signal(closing, _hang_up)
        sys.unraisablehook = _interrupt_again
        from . import commands

        name = given.pop("command").replace("-", "_")
        command = commands.open_app if name == "open" else getattr(commands, name)
        command(given)
    except (InputError, RunError) as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        print("\ninterrupted; the same command resumes from any fits that had finished", file=sys.stderr, flush=True)
        os._exit(1)  # children are gone by now; Prefect's exit handlers would retry the server for a minute
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    collect_garbage_seldom()
    return _run(arguments)
