"""What one `open` works on: a table, its runs, and the history of what the user has said."""

import os
import re
import threading
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import replace
from itertools import count

from ...errors import InputError
from ...files import absolute, exists, inside, is_url, shown
from ...runs.folder import is_run, read_run
from ...runs.observer import Observer
from ...runs.preparing import prepare_discovery
from ...runs.results.findings import Findings
from ...runs.workers.executor import Store
from ..answers.queries import Answers
from ..saving import write_run
from .background import Answering, Running, discovered
from .draft import Draft
from .history import History, HistoryFile, Step, state_file, write_state
from .workbench import Frame, Workbench, run_entry


def free_name(folder: str, stem: str) -> str:
    stem = re.sub(r"[^\w.-]+", "-", stem).strip(".-") or "run"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(name for name in names if not exists(inside(folder, name)))


class Session:
    """Hold `lock` to use its draft or its workbench."""

    def __init__(self, history: HistoryFile, data: str | None, folder: str, stem: str, cache: Store | None) -> None:
        """New runs are saved inside `folder`, by default under names that begin with `stem`."""
        self.history = history
        self.data = data
        self._folder = absolute(folder)
        self._stem = stem
        self._cache = cache
        self.lock = threading.RLock()
        self.running = Running()
        self.answering = Answering()
        self._draft: tuple[str, Draft] | None = None
        self._workbench: tuple[str, Workbench] | None = None

    def _stamp(self) -> tuple[int, int] | None:
        """It changes when the table's file does."""
        with suppress(OSError):
            if self.data and not is_url(self.data):
                status = os.stat(self.data)
                return status.st_size, status.st_mtime_ns
        return None

    def draft(self, history: History) -> Draft:
        if self.data is None:
            raise InputError("this run was not made from a file, so its table cannot be read again")
        key = repr((history.now.options, self._stamp()))
        if self._draft is None or self._draft[0] != key:
            self._draft = key, Draft(self.data, history.now.options, history.given.options)
        return self._draft[1]

    def show(self, folder: str, run: Findings) -> Workbench:
        self._workbench = folder, Workbench(run, self.data)
        return self._workbench[1]

    def workbench(self, step: Step) -> Workbench | None:
        """None before the first run, and if the run's folder has been removed."""
        if self._workbench and self._workbench[0] == step.run:
            return self._workbench[1]
        return self.show(step.run, read_run(step.run)) if step.run and is_run(step.run) else None

    def result(self, step: Step) -> Findings:
        if (workbench := self.workbench(step)) is None:
            raise InputError("there is no run yet")
        return workbench.result(step)

    def why_outdated(self, history: History) -> str:
        """Empty if the run that is shown is that of the table as it is now read."""
        step = history.now
        if (workbench := self.workbench(step)) is None:
            return "There is no run yet."
        if self.data and not workbench.is_its_table(self._stamp()):
            return "The table's file has changed or moved since this run."
        return "You have changed settings since this run." * (history.runs[str(step.run)].options != step.options)

    def frame(self, history: History) -> Frame | None:
        """What new rules are about: the next run if one is due, and otherwise the present one."""
        workbench = self.workbench(history.now)
        upcoming = self.draft(history).frame if self.data and self.why_outdated(history) else None
        return upcoming or (workbench.frame if workbench else None)

    def answers(self) -> tuple[Findings, Answers]:
        """The present result with its answers. It waits for those, and meanwhile leaves the lock to others."""
        while True:
            with self.lock:
                step = self.history.read().now
                found = self.result(step)
            with suppress(CancelledError):  # by a newer result
                if not step.queries:
                    return found, self.answering.unasked(found).result()
                futures = [self.answering.of(found, query) for query in step.queries]
                return found, Answers([future.result() for future in futures])

    def free_name(self) -> str:
        return free_name(self._folder, self._stem)

    def save(self, found: Findings, name: str, answers: Answers | None = None) -> str:
        if not re.fullmatch(r"\w[\w .-]{0,99}", name):
            raise InputError("name the new run with letters, digits, spaces, dots and hyphens")
        folder = inside(self._folder, name)
        if exists(folder):
            raise InputError(f"{shown(folder)} already exists, and is never overwritten; choose another name")
        write_run(found, folder, answers=answers)
        return folder

    def start(self) -> None:
        history = self.history.read()
        draft, step = self.draft(history), history.now
        if (frame := draft.frame) is None:
            raise InputError(draft.error)
        rules = frame.fitting(step).knowledge

        def run(observer: Observer) -> None:
            job = prepare_discovery(draft.data, None, rules, draft.options)
            found = discovered(job, self._cache, observer)
            # It is saved at once, so that it cannot be lost.
            with observer.progress:
                observer.progress.show("writing the report")
                folder = self.save(found, self.free_name())
            write_state(state_file(folder, found.votes.fingerprint), {"history": self.history.path.name})
            entry = {folder: run_entry(found, step.options)}
            with self.lock:
                self.show(folder, found).warm_up()
                self.history.change(lambda now: replace(now.then(replace(now.now, run=folder)), runs=now.runs | entry))

        self.running.start(run)
