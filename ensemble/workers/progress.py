"""Progress on standard error, with an estimate of the time left."""

import logging
import sys
import time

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
        self._started, self._shown, self._said = time.monotonic(), -float("inf"), set[str]()

    def _seconds_left(self, shares: list[Share]) -> float | None:
        """The work left, at each expert's own mean cost, over the rate at which work has been done."""
        timed = [[fit.seconds for fit in share.fits if fit and not fit.cached] for share in shares]
        if not all(own or share.is_finished for own, share in zip(timed, shares)):
            return None
        done = sum(map(sum, timed))
        left = sum((len(s.fits) - s.done) * sorted(own)[len(own) // 2] for own, s in zip(timed, shares) if own)
        self._first = self._first or (time.monotonic(), done)
        elapsed, progress = time.monotonic() - self._first[0], done - self._first[1]
        return min(left * elapsed / progress, self._deadline - time.monotonic()) if progress > 0 else None

    def __call__(self, shares: list[Share]) -> None:
        left, now = self._seconds_left(shares), time.monotonic()
        if now < self._quiet_until:
            return
        count = f"fitting: {sum(s.done for s in shares)}/{sum(len(s.fits) for s in shares)}"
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
            (JOURNAL.info if sys.stderr.isatty() else say)(line)

    def clear(self) -> None:
        if self._is_on_screen:
            print("\r\033[K", end="", file=sys.stderr, flush=True)
