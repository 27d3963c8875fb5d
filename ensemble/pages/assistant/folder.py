"""The one folder that an assistant may touch."""

from dataclasses import replace
from pathlib import Path

from ...data.tables.options import TableOptions
from ...data.tables.reading import as_frame
from ...errors import InputError
from ...runs.contest import original_table
from ...runs.folder import read_run
from ...runs.results.findings import Findings
from ..app.session import free_name
from ..saving import write_run
from .privacy import RareCells

_MOST_LISTED = 200


class Folder:
    def __init__(self, location: str) -> None:
        self.root = Path(location).expanduser().resolve()
        if not self.root.is_dir():
            raise InputError(f"{location} is not a folder")
        self.rare_cells = RareCells()

    def path(self, name: str) -> Path:
        """Links are followed first, so none leads out. A name with `::` would chain file systems."""
        path = (self.root / name).resolve()
        if "::" in str(path) or "://" in name or not path.is_relative_to(self.root):
            raise InputError(f"{name!r} is outside the folder that this server was given")
        return path

    def table(self, name: str, reading: TableOptions) -> str:
        """Its path. From now on, its rare cells are withheld."""
        path = str(self.path(name))
        self.rare_cells.learn(as_frame(path, reading))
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
        if found.run.data is None or (data := found.run.data.location) is None:
            raise InputError(f"the run {run!r} was not made from a file; run discover again")
        if found.options.estimator_file:
            self.path(str(found.options.estimator_file))
        if not Path(data).is_relative_to(self.root) and (self.root / Path(data).name).exists():
            data = Path(data).name  # the folder has moved; the table's hash tells whether this is the same
        table = self.table(data, TableOptions.among(found.run.settings))
        moved = replace(found.run, data=replace(found.run.data, location=table))
        return replace(found, run=moved, table=original_table(found, table))

    def write(self, found: Findings, stem: str) -> str:
        """Returns the new run's name. Nothing is overwritten."""
        name = free_name(str(self.root), stem)
        write_run(found, self.path(name))
        return name
