"""How far a step of training is, and the time that it still needs."""

import time

from ..progress import say


class Progress:
    def __init__(self, what: str, total: int, done: int = 0) -> None:
        self._what = what
        self._total = total
        self._done_at_start = done
        self._start = time.monotonic()

    def show(self, done: int, *figures: str) -> None:
        seconds_each = (time.monotonic() - self._start) / max(done - self._done_at_start, 1)
        left = seconds_each * (self._total - done)
        time_left = f"about {left / 60:.0f} min left" if left > 100 else f"about {left:.0f} s left"
        say("; ".join([f"{self._what} {done} of {self._total}", *figures, time_left]))
