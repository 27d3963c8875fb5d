"""A table as the present options read it, before its run."""

import csv
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...data.designs.cells import labels_of
from ...data.tables.options import TableOptions
from ...data.tables.orders import in_natural_order
from ...data.tables.reading import as_frame
from ...errors import InputError
from ...runs.job import Discovery
from ...runs.preparing import prepare_discovery
from .workbench import Frame

# What a user can say of a column, by the option that it becomes.
USES = {
    "": "as detected",
    "continuous": "numbers",
    "ordinal": "ordered values",
    "categorical": "categories",
    "drop": "leave it out",
}
_KINDS = {
    "continuous": "numbers",
    "zero-inflated": "numbers, with many zeros",
    "count": "counts",
    "ordinal": "ordered values",
    "categorical": "categories",
}
_GLANCED_ROWS, _EXAMPLES = 200, 3
_MOST_ROWS, _MOST_LABELS = 20_000, 30  # for the labels of a column that cannot be read yet


class Column(NamedTuple):
    name: str
    examples: list[str]
    read_as: str
    use: str
    description: str
    order: list[str]  # of its labels, if the user may arrange them


def column_of(entry: str, names: Mapping[str, object]) -> str:
    """An entry of the option `ordinal` may go on with the order, as in size=small,large."""
    return max((name for name in names if entry == name or entry.startswith(f"{name}=")), key=len, default=entry)


class Draft:
    """While the options are invalid, `job` is None and `error` says why."""

    def __init__(self, data: str, options: Mapping[str, Any], given: Mapping[str, Any]) -> None:
        """What the user said of a column that the file has lost is passed over, unless the command line `given` it."""
        self.data = data
        self.options = dict(options)
        self.examples: dict[str, list[str]] = {}
        self.job: Discovery | None = None
        self.error = ""
        try:
            whole = {name: value for name, value in options.items() if name not in ("drop", "columns")}
            self._frame = as_frame(data, TableOptions.among(options if "columns" in given else whole))[:_MOST_ROWS]
            head = self._frame[:_GLANCED_ROWS]
            self.examples = {name: list(map(str, head[name].dropna().unique()[:_EXAMPLES])) for name in head.columns}
            for use in USES.keys() & options.keys():
                self.options[use] = [
                    entry
                    for entry in options[use]
                    if column_of(entry, self.examples) in self.examples or entry in given.get(use, ())
                ]
            self.job = prepare_discovery(data, None, None, self.options)
        except InputError as error:
            self.error = str(error)

    @property
    def frame(self) -> Frame | None:
        return Frame.of(self.job) if self.job else None

    @property
    def orders(self) -> dict[str, list[str]]:
        """Those that the user gave."""
        names = {entry: column_of(entry, self.examples) for entry in self.options.get("ordinal", ())}
        return {name: next(csv.reader([entry[len(name) + 1 :]])) for entry, name in names.items() if entry != name}

    def _labels(self, name: str) -> list[str]:
        tables = [self.job.table, self.job.table.items] if self.job else []
        for column in (column for table in filter(None, tables) for column in table.columns if column.name == name):
            return column.labels_as_shown
        cells = labels_of(self._frame[name], TableOptions())
        labels = [label for label in cells.unique() if label]
        return in_natural_order(labels) if len(labels) <= _MOST_LABELS else []

    def order_of(self, name: str) -> list[str]:
        """A text column's labels, as the user ordered them here or elsewhere, or in their likeliest order."""
        if name in self.orders:
            return self.orders[name]
        labels = self._labels(name)
        if all(label.replace(".", "").lstrip("-").isdigit() for label in labels):
            return []
        return next((order for order in self.orders.values() if set(order) >= set(labels)), labels)

    def _read_as(self, name: str) -> str:
        if self.job is None:
            return ""
        record = self.job.record
        if (whole := record.design.whole_of(name)) != name:
            return f"a part of {whole}"
        if (used := record.columns.used.get(name)) is None:
            return f"set aside: {record.columns.set_aside.get(name, 'it is not used')}"
        kind = "a site or condition" if name in record.design.contexts else _KINDS[used.type]
        return kind + (f", {used.missing:,} missing" if used.missing else "")

    def columns(self) -> list[Column]:
        uses = {column_of(entry, self.examples): use for use in USES for entry in self.options.get(use, ())}
        descriptions = self.job.record.descriptions if self.job else {}
        return [
            Column(
                name,
                examples,
                self._read_as(name),
                uses.get(name, ""),
                descriptions.get(name, ""),
                self.order_of(name) if uses.get(name) == "ordinal" else [],
            )
            for name, examples in self.examples.items()
        ]
