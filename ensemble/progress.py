"""What long work tells its user on standard error: whole lines, above one progress bar."""

import logging
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Self

from tqdm import tqdm

from .errors import without_secrets

QUIET_SECONDS = 4  # a call from Python that ends sooner prints nothing
_SECONDS_BETWEEN_LINES = 4
_SECONDS_BETWEEN_TICKS = 0.5
_NOTHING_KNOWN = re.compile(r", 00:00 so far|, \? left| 00:00$")

# Whatever a run says. It has no handler until a flow adds one for the Prefect UI.
JOURNAL = logging.Logger("causal_ensemble.run", logging.INFO)
JOURNAL.addHandler(logging.NullHandler())


class _Bar(tqdm):
    monitor_interval = 0  # tqdm's own thread would outlive the bar


class _Lines(_Bar):
    """For a log file, where nothing can be drawn over."""

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        if msg is None:  # an empty one would clear the bar
            print(_NOTHING_KNOWN.sub("", str(self)), file=sys.stderr, flush=True)


_Bar.set_lock(threading.RLock())  # tqdm's own is a semaphore, which a killed process would leave behind


def say(text: str, level: int = logging.INFO) -> None:
    text = without_secrets(text)
    if sys.stderr.isatty():
        _Bar.write(text, sys.stderr)
    else:
        print(text, file=sys.stderr, flush=True)
    JOURNAL.log(level, "%s", text)


def _new_bar(what: str, done: int, total: int | None, delay: float) -> tqdm:
    if sys.stderr.isatty():
        make: Callable[..., tqdm] = _Bar
        count = "{desc}: {n}/{total} {bar} {elapsed} so far, {remaining} left"
    else:
        make = partial(_Lines, mininterval=_SECONDS_BETWEEN_LINES)
        count = "{desc}: {n}/{total}, {elapsed} so far, {remaining} left"
    layout = count if total else "{desc}... {elapsed}"
    # The time left comes from the mean pace. A smoothed one would count each step from the last tick.
    return make(
        desc=what, initial=done, total=total, bar_format=layout, delay=delay, leave=False, miniters=0, smoothing=0
    )


class Progress:
    """What is being done now, how much of it is done, and the time left. Any thread may call it."""

    def __init__(self, quiet_seconds: float = 0.0) -> None:
        self.what = ""
        self.done = 0
        self.total: int | None = None
        self._quiet_until = time.monotonic() + quiet_seconds
        self._bar: tqdm | None = None
        self._blocks: list[threading.Event] = []  # each is set when its `with` block ends

    def show(self, what: str, done: int = 0, total: int | None = None) -> None:
        with _Bar.get_lock():
            if self._bar is None or what != self.what:
                self.close()
                self._bar = _new_bar(what, done, total, delay=max(self._quiet_until - time.monotonic(), 0))
            self._bar.update(done - self._bar.n)
            self.what, self.done, self.total = what, done, total

    def close(self) -> None:
        """Leave no half line behind."""
        with _Bar.get_lock():
            if self._bar is not None:
                self._bar.close()
                self._bar = None

    def _keep_ticking(self, has_ended: threading.Event) -> None:
        """So that a long step does not look like a hang."""
        while not has_ended.wait(_SECONDS_BETWEEN_TICKS):
            with _Bar.get_lock():
                if self._bar is not None:
                    self._bar.update(0)

    def __enter__(self) -> Self:
        self._blocks.append(has_ended := threading.Event())
        threading.Thread(target=self._keep_ticking, args=(has_ended,), name="progress", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._blocks.pop().set()
        self.close()


@contextmanager
def shown_if_long(what: str) -> Iterator[None]:
    with Progress(QUIET_SECONDS) as progress:
        progress.show(what)
        yield
