"""Progress on standard error."""

import logging
import sys
import threading

from .errors import without_secrets

# Whatever a run says. It has no handler until a flow adds one for the Prefect UI.
JOURNAL = logging.Logger("causal_ensemble.run", logging.INFO)
JOURNAL.addHandler(logging.NullHandler())
_PATIENCE = 6  # seconds without a first fit, before compiling is named as the reason


class _Screen:
    """Whole lines from any thread, above one line of status. It uses no escape codes, which old consoles lack."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._status = ""

    def show(self, lines: str = "", status: str = "") -> None:
        with self._lock:
            blank = f"\r{' ' * len(self._status)}\r" if self._status else ""
            self._status = status
            sys.stderr.write(blank + lines + status)
            sys.stderr.flush()


_SCREEN = _Screen()


def say(text: str, level: int = logging.INFO) -> None:
    text = without_secrets(text)
    _SCREEN.show(f"{text}\n")
    JOURNAL.log(level, "%s", text)
