"""Keeping users' names as text in each output, and getting them back."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence
from urllib.parse import unquote

_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def to_cell(name: str) -> str:
    """Spreadsheets run a cell that starts like a formula, unless an apostrophe comes first."""
    return "'" + name if _FORMULA.match(name) else name


def from_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def _written(cell: object) -> object:
    if isinstance(cell, float):
        return "" if math.isnan(cell) else f"{cell:.6g}"
    return to_cell(cell) if isinstance(cell, str) else cell


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    stream = io.StringIO()
    writer = csv.writer(stream, lineterminator="\n")
    for row in (header, *rows):
        writer.writerow(map(_written, row))
    return stream.getvalue()


def to_tetrad(name: str) -> str:
    """Tetrad's format has no quoting, so its separators, and the bracket that marks a latent, are percent-encoded."""
    return re.sub(r"[\s;,]|^\(|%(?=[0-9A-Fa-f]{2})", lambda m: "".join(f"%{byte:02X}" for byte in m[0].encode()), name)


def from_tetrad(word: str) -> str:
    return unquote(word)


def quoted(name: str) -> str:
    """A string of DOT or dagitty."""
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
