"""A table before its run: how each column is read, the user's corrections, and the run itself."""

import math
import os
import threading
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ...data.tables.options import TableOptions
from ...data.tables.reading import as_frame
from ...errors import InputError, RunError, require_choice, require_known
from ...runs.job import Discovery
from ...runs.observer import Cancelled, Observer
from ...runs.preparing import prepare_discovery
from ...runs.results.findings import Findings
from ...runs.running import run_job, threads_if_short
from ...runs.workers.executor import Store
from ...runs.workers.local import Processes
from ...settings import TimeLimits

# What a user can say of a column, by the option that it becomes.
USES = {
    "": "as detected",
    "continuous": "numeric",
    "ordinal": "ordered values",
    "categorical": "categories",
    "drop": "leave it out",
    "time": "the time",
    "group": "the unit that is measured repeatedly",
    "context": "a site, batch or condition",
}


class Column(NamedTuple):
    name: str
    read_as: str
    use: str


class Draft:
    """A table and the choices for its run. While they are invalid, `job` is None and `error` says why."""

    def __init__(self, data: str, options: Mapping[str, Any]) -> None:
        self._data = data
        self._options = dict(options)
        self._knowledge = self._options.pop("knowledge", None)
        self.names = list(as_frame(data, TableOptions.among(self._options)).columns)
        self.uses: dict[str, str] = {}
        self.missing: list[str] = []
        self.job: Discovery | None = None
        self.error = ""
        self._observer: Observer | None = None  # of the run under way
        self._thread: threading.Thread | None = None

    def _chosen_options(self) -> dict[str, Any]:
        options = dict(self._options)
        for use in filter(None, USES):
            names = [name for name, chosen in self.uses.items() if chosen == use]
            if use != "group":
                given = options.get(use) or ()
                given = [given] if isinstance(given, str) else given
                options[use] = [*(name for name in given if name not in self.uses), *names]
            elif len(names) > 1:
                raise InputError(f"only one column can be {USES[use]}; got {names[0]!r} and {names[1]!r}")
            elif names:
                options[use] = names[0]
        return options | {"missing": [*options.get("missing", ()), *self.missing]}

    def choose(self, uses: Mapping[str, str], missing: list[str]) -> None:
        if self.progress:
            raise InputError("a run is under way; wait for it")
        require_known("column", uses, self.names)
        for use in uses.values():
            require_choice("use", use, tuple(USES))
        self.uses = {name: use for name, use in uses.items() if use}
        self.missing = missing
        try:
            self.job, self.error = prepare_discovery(self._data, None, self._knowledge, self._chosen_options()), ""
        except InputError as error:
            self.job, self.error = None, str(error)

    def columns(self) -> list[Column]:
        def read_as(name: str) -> str:
            if self.job is None:
                return ""
            record = self.job.record
            if (used := record.columns.used.get(name)) is None:
                return f"set aside: {record.columns.set_aside.get(name, 'it is not used')}"
            kind = "context" if name in record.design.contexts else used.type
            return kind + (f", {used.missing:,} missing" if used.missing else "")

        return [Column(name, read_as(name), self.uses.get(name, "")) for name in self.names]

    @property
    def progress(self) -> tuple[float | None, str] | None:
        """The share of the work that is done, if known, and the current step. None if no run is under way."""
        if (observer := self._observer) is None:
            return None
        now = observer.progress
        if now.total:
            return now.done / now.total, f"{now.what}: {now.done} of {now.total}"
        return None, now.what or "starting"

    def _run(self, job: Discovery, cache: Store | None, observer: Observer, done: Callable[[Findings], None]) -> None:
        try:
            # Child processes can be stopped at once.
            with threads_if_short(job) or Processes(os.cpu_count() or 1, TimeLimits()) as executor:
                done(run_job(job, executor, cache, observer))
        except Cancelled:
            self.error = "The run was cancelled. Its finished fits are kept, so running again resumes from them."
        except (InputError, RunError) as error:
            self.error = str(error)
        except Exception as error:
            self.error = f"the run failed with {type(error).__name__}; the terminal has the details"
            raise
        finally:
            self._observer = None

    def start(self, cache: Store | None, done: Callable[[Findings], None]) -> None:
        if self.job is None or self.progress:
            raise InputError(self.error or "a run is under way; wait for it")
        self.error = ""
        self._observer = Observer(quiet_seconds=math.inf)  # the page shows the progress
        self._thread = threading.Thread(target=self._run, args=(self.job, cache, self._observer, done), daemon=True)
        self._thread.start()

    def cancel(self) -> None:
        if observer := self._observer:
            observer.cancel()

    def close(self) -> None:
        """Cancel any run, and wait until it has ended."""
        self.cancel()
        if self._thread:
            self._thread.join()
