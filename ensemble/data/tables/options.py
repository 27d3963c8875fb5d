"""How to read a table, and the limits on its size."""

import csv
import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from ...errors import InputError, require_choice
from ...options import Options, option

MIN_ROWS = 20
MAX_ROWS = 10_000_000
MAX_COLUMNS = 1000
MAX_LEVELS = 1000
MAX_CODES = 10  # more distinct numbers are no labels
MAX_HEADER_ROWS = 1000
MAX_FILE_COLUMNS = 20_000  # of which --columns may choose some
MAX_FILE_CELLS = 1_000_000_000
_DESIGN_COLUMNS = 10  # such as a time, a unit or weights, which do not count towards MAX_COLUMNS
TRANSFORMS = ("auto", "none", "log", "rank")


def with_order(name: str, levels: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(levels)
    return f"{name}={line.getvalue()}"


@dataclass(frozen=True)
class TableOptions(Options):
    columns: Sequence[str] = option((), "use only these columns", metavar="NAME")
    drop: Sequence[str] = option((), "leave these columns out", metavar="NAME")
    categorical: Sequence[str] = option((), "treat these columns as categories", metavar="NAME")
    continuous: Sequence[str] = option((), "treat these columns as numeric", metavar="NAME")
    ordinal: Sequence[str] = option(
        (), "treat these columns as ordered; NAME=low,mid,high also gives the order", metavar="NAME"
    )
    missing: Sequence[str] = option((), "further marks of a missing value, such as -200", metavar="MARK")
    not_missing: Sequence[str] = option(
        (), "read these as real values, though they look like missing ones, such as NA", metavar="MARK"
    )
    names: Sequence[str] = option((), "column names, for a file without a header", metavar="NAME")
    header_rows: int | None = option(
        None, "how many rows stand above the data, titles and empty rows included", bounds=(0, MAX_HEADER_ROWS)
    )
    transform: str = option(
        "auto", "vote on several views of the table, or keep numeric columns on one scale", choices=TRANSFORMS
    )
    separator: str | None = option(None, "the character between cells, or tab", metavar="CHAR")
    decimal: str | None = option(None, "the decimal mark, . or ,", metavar="CHAR")
    encoding: str | None = option(None, "needed unless UTF-8, UTF-16 or Windows-1252")
    sheet: str | None = option(None, "which table to read from a workbook, an RData file or a zip")

    def __post_init__(self) -> None:
        given_orders = cast(Any, self.ordinal)
        if isinstance(given_orders, Mapping):
            object.__setattr__(self, "ordinal", [with_order(*item) for item in given_orders.items()])
        for name in (declared.name for declared in self.declared() if declared.annotation == Sequence[str]):
            given = getattr(self, name)
            items = [given] if isinstance(given, str | int | float) else given
            object.__setattr__(self, name, tuple(str(item) for item in items))
        if len(self.names) == 1:
            object.__setattr__(self, "names", tuple(self.names[0].split(",")))
        super().__post_init__()
        if self.decimal is not None:
            require_choice("decimal", self.decimal, (".", ","))
        if self.separator in ("tab", "\\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and not (
            len(self.separator) == 1 and self.separator.isascii() and self.separator not in '"\0\r\n'
        ):
            raise InputError(f"separator must be one character, or 'tab'; got {self.separator!r}")
        if both := sorted(set(self.categorical) & set(self.continuous)):
            raise InputError(f"column {both[0]!r} cannot be both categorical and continuous")

    def chosen_table(self, names: Sequence[str], listing: str) -> str:
        """The one of a file's tables that `sheet` names, or its only one. `listing` opens the message."""
        if self.sheet is not None and self.sheet in names:
            return self.sheet
        if self.sheet is None and len(names) == 1:
            return names[0]
        raise InputError(f"{listing} {', '.join(names)}; choose one with --sheet")

    def refuse_file(self, rows: int, columns: int, stored_columns: int = 0) -> None:
        """Check the limits before a file is loaded. `stored_columns` also counts those that are empty."""
        left_out = sum(name.count(",") + 1 for name in self.drop)
        is_too_wide = not self.columns and columns > MAX_COLUMNS + left_out + _DESIGN_COLUMNS
        if (widest := max(columns, stored_columns)) > MAX_FILE_COLUMNS:
            raise InputError(
                f"the file has {widest:,} columns; the limit is {MAX_COLUMNS:,}, "
                f"chosen with --columns from at most {MAX_FILE_COLUMNS:,}. If columns are observations, transpose it"
            )
        refuse_oversize(rows, columns if is_too_wide else 0)
        if rows * columns > MAX_FILE_CELLS:
            raise InputError(f"the file has {rows * columns:,} cells; the limit is {MAX_FILE_CELLS:,}")


def refuse_oversize(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"the table has {rows:,} rows; the limit is {MAX_ROWS:,}")
    if columns > MAX_COLUMNS:
        raise InputError(f"the table has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Choose with --columns")
