"""Keeping users' names as text in each output, and getting them back."""

import csv
import math
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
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
    # The writer quotes a cell for the characters of its own line ending only, so it is told of both.
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), lineterminator="\r\n")
    writer.writerows(map(_written, row) for row in (header, *rows))
    return "".join(f"{line[:-2]}\n" for line in lines)


def _percent_encoded(found: re.Match[str]) -> str:
    return "".join(f"%{byte:02X}" for byte in found[0].encode())


def to_tetrad(name: str) -> str:
    """Tetrad's format has no quoting, so its separators, and its marks of latents and lags, are percent-encoded."""
    return re.sub(r"[\s;,]|^\(|:(?=\d+$)|%(?=[0-9A-Fa-f]{2})", _percent_encoded, name)


def from_tetrad(word: str) -> str:
    return unquote(word)


def quoted(name: str) -> str:
    """A name in DOT or dagitty. Only a quote is ever unescaped, so a blank keeps a backslash away from one."""
    return '"' + re.sub(r'\\(?=["\n]|$)', r"\\ ", name).replace('"', '\\"') + '"'


def dot_label(name: str) -> str:
    """Graphviz reads escapes and entities in a label."""
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n").replace("&", "&amp;") + '"'


def to_dagitty(name: str) -> str:
    """Quote a name. dagitty's two keywords cannot be names even in quotes, so they get an underscore."""
    return quoted(re.sub(r"^(?:node|graph)_*$", r"\g<0>_", name))


def from_dagitty(word: str) -> str:
    """The name that a quoted word stands for."""
    name = re.sub(r'\\ (?=["\n]|$)', r"\\", word[1:-1].replace('\\"', '"'))
    return re.sub(r"^((?:node|graph)_*)_$", r"\1", name)
