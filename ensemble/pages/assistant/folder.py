"""The one folder that an assistant may touch."""

from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...runs.contest import original_table
from ...runs.folder import read_run
from ...runs.results.findings import Findings
from ..app.session import free_name
from ..saving import write_run

_MOST_LISTED = 200


class Folder:
    def __init__(self, location: str) -> None:
        self.root = Path(location).expanduser().resolve()
        if not self.root.is_dir():
            raise InputError(f"{location} is not a folder")

    def path(self, name: str) -> Path:
        """Links are followed first, so none leads out. A name with `::` would chain file systems."""
        path = (self.root / name).resolve()
        if "::" in str(path) or "://" in name or not path.is_relative_to(self.root):
            raise InputError(f"{name!r} is outside the folder that this server was given")
        return path

    def names(self) -> list[str]:
        paths = sorted(path for path in self.root.iterdir() if not path.name.startswith("."))
        return [path.name + "/" * path.is_dir() for path in paths[:_MOST_LISTED]]

    def read(self, run: str) -> Findings:
        """With its table, which must lie in the folder too, as must all else that the run names."""
        folder = self.path(run)
        for file in folder.iterdir() if folder.is_dir() else ():
            self.path(str(file))
        found = read_run(folder)
        data = found.run.data and found.run.data.location
        if not isinstance(data, str):
            raise InputError(f"the run {run!r} was not made from a file; run discover again")
        if found.options.estimator_file:
            self.path(str(found.options.estimator_file))
        return replace(found, table=original_table(found, self.path(data)))

    def write(self, found: Findings, stem: str) -> str:
        """Returns the new run's name. Nothing is overwritten."""
        name = free_name(str(self.root), stem)
        write_run(found, self.path(name))
        return name
