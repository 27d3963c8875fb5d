"""What one `open` works on: a table to run, a run to question, or first the one and then the other."""

import re
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...files import absolute, exists, file_name, inside, is_url, is_within, shown
from ...runs.folder import is_run, read_run
from ...runs.results.findings import Findings
from ...runs.workers.executor import Store
from ..saving import write_run
from .columns import Draft
from .memory import Memory
from .workbench import Workbench


class Session:
    def __init__(self, folder: str, stem: str, cache: Store | None = None) -> None:
        """New runs are saved inside `folder`, by default under names that begin with `stem`."""
        self._folder = absolute(folder)
        self._stem = re.sub(r"[^\w.-]+", "-", stem).strip(".-") or "run"
        self.cache = cache
        self._memory: Memory | None = None
        self._run: str | None = None
        self.draft: Draft | None = None
        self.workbench: Workbench | None = None

    def free_name(self) -> str:
        names = (self._stem if number == 1 else f"{self._stem}-{number}" for number in count(1))
        return next(name for name in names if not exists(inside(self._folder, name)))

    def save(self, found: Findings, name: str) -> str:
        if not re.fullmatch(r"\w[\w .-]{0,99}", name):
            raise InputError("name the new run with letters, digits, spaces, dots and hyphens")
        folder = inside(self._folder, name)
        if exists(folder):
            raise InputError(f"{shown(folder)} already exists, and is never overwritten; choose another name")
        write_run(found, folder)
        return folder

    def open_run(self, folder: str, data: Any = None) -> None:
        if is_within(self._folder, folder):
            raise InputError("the run stays untouched, so --out must be another folder")
        self.workbench = Workbench(read_run(folder), absolute(folder), data)

    def open_table(self, data: str, options: Mapping[str, Any]) -> None:
        self._memory = Memory(absolute(data), sorted(options.items()))
        kept = self._memory.read()
        self.draft = draft = Draft(absolute(data), options)
        draft.choose(
            {name: use for name, use in kept.get("uses", {}).items() if name in draft.names}, kept.get("missing", [])
        )
        if draft.job and kept.get("run") and is_run(kept["run"]):
            earlier = read_run(kept["run"])
            if earlier.run.data_hash == draft.job.record.data_hash:
                self._run = kept["run"]
                self.workbench = Workbench(earlier, kept["run"])

    def remember(self) -> None:
        assert self._memory is not None and self.draft is not None
        self._memory.write({"uses": self.draft.uses, "missing": self.draft.missing, "run": self._run})

    def finish(self, found: Findings) -> None:
        """The new run is saved at once, so that neither it nor the answers to it can be lost."""
        self._run = self.save(found, self.free_name())
        self.workbench = Workbench(found, self._run)
        self.remember()


def open_session(source: str, options: Mapping[str, Any], cache: Store | None = None) -> Session:
    """`options` are those of the command."""
    options = dict(options)
    out, data = options.pop("out", None), options.pop("data", None)
    if not is_run(source):
        if data is not None:
            raise InputError(f"--data applies only to a run folder, and {shown(source)} is not one")
        session = Session(out or ".", f"{file_name(source).split('.')[0]}-run", cache)
        session.open_table(source, options)
        return session
    if options:
        flag = next(iter(options)).replace("_", "-")
        raise InputError(f"a run keeps its own options, so --{flag} applies only to a table")
    beside = "." if is_url(source) else str(Path(absolute(source)).parent)
    session = Session(out or beside, file_name(absolute(source).rstrip("/")))
    session.open_run(source, data)
    return session
