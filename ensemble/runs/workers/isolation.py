"""Running work in a child process that can be killed, for a Dask worker or a local thread.

Nothing else stops native code, short of restarting the worker, and that would harm other people's
tasks. A crash likewise takes only the child. Children are kept between fits, one per busy thread.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import nullcontext, suppress

from .executor import Outcome
from .fit_process import CLOCK_OFF, CLOCK_ON, DONE
from .identity import code_version
from .lifetime import kill_with_children, start_module

_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
_IDLE_SECONDS = 60  # a driver that was killed never says that its run is over


class _Child:
    def __init__(self, run: str, shared: bytes, has_gpu: bool) -> None:
        self.has_gpu = has_gpu
        self.run = run
        self.busy = True
        self.timed_out = False
        self.deadline = float("inf")
        self._unsent: bytes | None = shared
        self._process = start_module(f"{__package__}.fit_process", [], os.environ | _ONE_THREAD, subprocess.PIPE, None)
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while self._process.poll() is None:
            time.sleep(0.05)
            with _lock:
                if time.monotonic() > self.deadline:
                    self.timed_out = True
                    self.kill()
        with _lock:
            _children.remove(self)

    def kill(self) -> None:
        if self._process.poll() is None:
            kill_with_children(self._process.pid)  # an expert may have started programs of its own

    @property
    def is_free(self) -> bool:
        return not (self.busy or self.timed_out) and self._process.poll() is None

    def call(self, work: bytes, limit: float) -> Outcome | int:
        """The outcome, or the exit status if the child died of its own accord."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        try:
            if self._unsent is not None:
                pickle.dump((sys.path, self._unsent), requests)
                self._unsent = None
            pickle.dump(work, requests)
            requests.flush()
            kind, value = pickle.load(replies)
            while kind in (CLOCK_ON, CLOCK_OFF):
                self.deadline = time.monotonic() + limit if kind == CLOCK_ON else float("inf")
                kind, value = pickle.load(replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(1)
            self.kill()
            status = self._process.wait()
            if self.timed_out:
                return Outcome(error=f"stopped at its time limit of {limit:g} s", timed_out=True)
            return status
        with _lock:
            self.busy = False
            self.deadline = time.monotonic() + _IDLE_SECONDS
        return Outcome(value=value) if kind == DONE else Outcome(error=value)


_lock = threading.Lock()
_gpu = threading.Lock()
_children: list[_Child] = []
_ended_runs: set[str] = set()


def run_isolated(run: str, version: str, shared: bytes, work: bytes, limit: float, wants_gpu: bool = False) -> Outcome:
    """Call the pickled `work` on the pickled `shared`, which each child loads once.

    Work for the GPU takes turns in one child, since each process that touches a GPU holds some of its memory.
    """
    if version != code_version():
        raise RuntimeError(f"a worker has causal-ensemble {code_version()}, and the driver has {version}")
    with _gpu if wants_gpu else nullcontext():
        return _in_child(run, shared, work, limit, wants_gpu)


def _in_child(run: str, shared: bytes, work: bytes, limit: float, wants_gpu: bool) -> Outcome:
    # A child may be killed from outside, or for another task's memory, so its death gets a second try.
    for _ in range(2):
        with _lock:
            if run in _ended_runs:
                return Outcome(error="the run has ended")
            suitable = (child for child in _children if child.run == run and child.has_gpu == wants_gpu)
            child = next((child for child in suitable if child.is_free), None)
            if child is None:
                child = _Child(run, shared, wants_gpu)
                _children.append(child)
            child.busy = True
            child.deadline = float("inf")
        outcome = child.call(work, limit)
        if isinstance(outcome, Outcome):
            return outcome
        cause = signal.strsignal(-outcome) if outcome < 0 else f"exit status {outcome}"
    return Outcome(error=f"its process crashed twice ({cause})")


def end_run(run: str) -> None:
    """Kill this run's children on this worker, busy or not."""
    with _lock:
        _ended_runs.add(run)
        for child in _children:
            if child.run == run:
                child.kill()
