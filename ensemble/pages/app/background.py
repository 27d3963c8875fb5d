"""Work that goes on while the pages answer: a run, and the user's questions."""

import logging
import math
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any
from weakref import WeakKeyDictionary

from ...errors import InputError, RunError
from ...plain import from_plain, to_plain
from ...runs.job import Discovery
from ...runs.observer import Cancelled, Observer
from ...runs.results.findings import Findings
from ...runs.running import run_job, threads_if_short
from ...runs.workers.executor import Store
from ...runs.workers.local import Processes
from ...settings import TimeLimits
from ..answers.answer import Answer
from ..answers.queries import Answers, Query, answer_or_reason, unasked_answers
from .history import read_state, state_file, write_state

_AT_ONCE = 2  # questions, so that a slow one does not hold up the next


def discovered(job: Discovery, cache: Store | None, observer: Observer) -> Findings:
    # Child processes can be stopped at once.
    with threads_if_short(job) or Processes(os.cpu_count() or 1, TimeLimits()) as executor:
        return run_job(job, executor, cache, observer)


def _failure(error: Exception) -> str:
    logging.getLogger("causal_ensemble").error("unexpected failure", exc_info=error)
    return f"failed with {type(error).__name__}; the terminal has the details"


class Running:
    """At most one run at a time. `failure` says why the last one did not finish."""

    def __init__(self) -> None:
        self.failure = ""
        self._observer: Observer | None = None
        self._thread: threading.Thread | None = None

    @property
    def progress(self) -> tuple[float | None, str] | None:
        """The share of the work that is done, if known, and the current step. None if no run is under way."""
        if (observer := self._observer) is None:
            return None
        now = observer.progress
        if now.total:
            return now.done / now.total, f"{now.what}: {now.done} of {now.total}"
        return None, now.what or "starting"

    def _run(self, work: Callable[[Observer], None], observer: Observer) -> None:
        try:
            work(observer)
        except Cancelled:
            self.failure = "The run was cancelled. Its finished fits are kept, so running again resumes from them."
        except (InputError, RunError) as error:
            self.failure = str(error)
        except Exception as error:
            self.failure = f"The run {_failure(error)}."
        finally:
            self._observer = None

    def start(self, work: Callable[[Observer], None]) -> None:
        if self._observer is None:
            self.failure = ""
            self._observer = Observer(quiet_seconds=math.inf)  # the page shows the progress
            self._thread = threading.Thread(target=self._run, args=(work, self._observer), daemon=True)
            self._thread.start()

    def cancel(self) -> None:
        if observer := self._observer:
            observer.cancel()

    def close(self) -> None:
        """Cancel any run, and wait until it has ended."""
        self.cancel()
        if self._thread:
            self._thread.join()


def _answer(found: Findings, query: Query) -> Answer:
    """Each answer is kept, since it cannot be estimated again once the table's file has changed."""
    kept = state_file("answer://", found.votes.fingerprint, found.knowledge.as_dict(), to_plain(query))
    try:
        if found.table is not None:
            answer = answer_or_reason(found, query)
            write_state(kept, to_plain(answer))
            return answer
        if content := read_state(kept):
            return from_plain(Answer, content)
        return Answer(title=query.title, lead="This needs the table, whose file has changed or moved since this run.")
    except Exception as error:
        return Answer(title=query.title, lead=f"This question {_failure(error)}.")


class Answering:
    """Each question is answered once for each result. Ctrl-C does not wait for it."""

    def __init__(self) -> None:
        self._futures = WeakKeyDictionary[Findings, dict[str, Future[Any]]]()
        self._lock = threading.Lock()
        self._turns = threading.Semaphore(_AT_ONCE)

    def _work(self, future: Future[Any], work: Callable[[], Any]) -> None:
        with self._turns:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work())
                except Exception as error:
                    future.set_exception(error)

    def _future(self, found: Findings, key: str, work: Callable[[], Any]) -> Future[Any]:
        with self._lock:
            for earlier in (other for other in self._futures if other is not found):
                self._futures[earlier] = {key: own for key, own in self._futures[earlier].items() if not own.cancel()}
            futures = self._futures.setdefault(found, {})
            if key not in futures:
                futures[key] = Future()
                threading.Thread(target=self._work, args=(futures[key], work), daemon=True).start()
            return futures[key]

    def of(self, found: Findings, query: Query) -> Future[Answer]:
        return self._future(found, repr(query), lambda: _answer(found, query))

    def unasked(self, found: Findings) -> Future[Answers]:
        return self._future(found, "", lambda: unasked_answers(found))
