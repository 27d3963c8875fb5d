"""Progress on standard error, with an estimate of the time left."""

import sys
import time
from functools import cache
from statistics import median_high

from ...experts.fitting import Fit
from ...progress import _PATIENCE, _SCREEN, JOURNAL, say
from ...stats.kernels.compiling import is_first_use
from .fan_out import FanOut, Share


@cache
def _explain_compiling() -> None:
    say("the first run after installing compiles the experts' kernels, which takes up to a minute")


class FitProgress:
    def __init__(self, time_budget: float | None, quiet_seconds: float = 0.0) -> None:
        self._quiet_until = time.monotonic() + quiet_seconds
        self._will_compile = is_first_use()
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
        if left is None and self._will_compile and now - self._started > _PATIENCE:
            _explain_compiling()
        line = count if left is None else f"{count}, about {left:.0f} s left"
        if sys.stderr.isatty():
            _SCREEN.show(status=line)
        if count not in self._said and now - self._shown > 3.9:
            self._shown = now
            self._said.add(count)
            if sys.stderr.isatty():
                JOURNAL.info(line)
            else:
                say(line)

    def follow(self, fan_out: FanOut) -> dict[str, list[Fit | None]]:
        """Run the fits, and leave no half line behind."""
        try:
            return fan_out.run(self)
        finally:
            _SCREEN.show()
