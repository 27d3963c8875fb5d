"""Progress on standard error, with an estimate of the time left."""

import logging
import sys
import time
from statistics import median_high

from ..errors import without_secrets
from .fan_out import Share

# Whatever a run says. It has no handler until a flow adds one for the Prefect UI.
JOURNAL = logging.Logger("causal_ensemble.run", logging.INFO)
JOURNAL.addHandler(logging.NullHandler())
_STARTING = "starting the experts; the first run after installing compiles their kernels, which takes a minute or two"
_PATIENCE = 6  # seconds without a first fit, before that is said


def say(text: str, level: int = logging.INFO) -> None:
    text = without_secrets(text)
    print(("\r\033[K" if sys.stderr.isatty() else "") + text, file=sys.stderr, flush=True)
    JOURNAL.log(level, "%s", text)


class FitProgress:
    def __init__(self, time_budget: float | None, quiet_seconds: float = 0.0) -> None:
        self._quiet_until = time.monotonic() + quiet_seconds
        self._is_on_screen = False
        self._deadline = time.monotonic() + (time_budget or float("inf"))
        self._first: tuple[float, float] | None = None
        self._started = time.monotonic()
        self._shown = -float("inf")
        self._said = set[str]()

    def _seconds_left(self, shares: list[Share]) -> float | None:
        """The work left, at each expert's own median cost, over the rate at which work has been done."""
        timed = [[fit.seconds for fit in share.fits if fit and not fit.cached] for share in shares]
        if not all(seconds or share.is_finished for seconds, share in zip(timed, shares)):
            return None
        done = sum(map(sum, timed))
        left = sum(
            (len(share.fits) - share.done) * median_high(seconds) for seconds, share in zip(timed, shares) if seconds
        )
        self._first = self._first or (time.monotonic(), done)
        first_time, first_done = self._first
        elapsed = time.monotonic() - first_time
        progress = done - first_done
        return min(left * elapsed / progress, self._deadline - time.monotonic()) if progress > 0 else None

    def __call__(self, shares: list[Share]) -> None:
        left = self._seconds_left(shares)
        now = time.monotonic()
        if now < self._quiet_until:
            return
        done = sum(share.done for share in shares)
        total = sum(len(share.fits) for share in shares)
        count = f"fitting: {done}/{total}"
        if left is None and _STARTING not in self._said and now - self._started > _PATIENCE:
            self._said.add(_STARTING)
            say(_STARTING)
        line = count if left is None else f"{count}, about {left:.0f} s left"
        if sys.stderr.isatty():
            self._is_on_screen = True
            print(f"\r\033[K{line}", end="", file=sys.stderr, flush=True)
        if count not in self._said and now - self._shown > 3.9:
            self._shown = now
            self._said.add(count)
            if sys.stderr.isatty():
                JOURNAL.info(line)
            else:
                say(line)

    def clear(self) -> None:
        if self._is_on_screen:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
