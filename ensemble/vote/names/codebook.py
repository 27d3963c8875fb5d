"""Descriptions of columns, from the user's codebook and from the table's own file."""

import unicodedata
from collections.abc import Mapping
from itertools import dropwhile

import pandas as pd

from ...data.tables.files.text import split_names
from ...data.tables.frames import DESCRIPTIONS
from ...errors import InputError, require_known
from ...files import Location, read_text

Codebook = Location | Mapping[str, str]

_OF_NAMES = ("name", "variable", "column")
_OF_DESCRIPTIONS = ("description", "label")


def _places(row: list[str]) -> tuple[int, int] | None:
    """The indices of the name and description cells, if this row is the header."""
    titles = [cell.casefold() for cell in row]
    names, texts = ([titles.index(word) for word in words if word in titles] for words in (_OF_NAMES, _OF_DESCRIPTIONS))
    return (names[0], texts[0]) if names and texts else None


def _read(source: Location) -> dict[str, str]:
    grid = split_names(read_text(source), source)
    rows = list(dropwhile(lambda row: not _places(row), grid.to_numpy().tolist()))  # titles may stand above it
    if not rows or not (places := _places(header := rows[0])):
        raise InputError(f"{source} must have the header name,description and a row for each column that it describes")
    descriptions: dict[str, str] = {}
    for row in rows[1:]:
        name, description = (row[place] for place in places)
        if any(cell for cell, title in zip(row, header) if not title):
            raise InputError(f"{source}: the row of {name!r} has more cells than the header; put its text in quotes")
        if name and descriptions.setdefault(name, description) != description:
            raise InputError(f"{source} describes {name!r} twice")
    if not any(descriptions.values()):
        raise InputError(f"{source} has its header, but no description")
    return descriptions


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def read_codebook(source: Codebook | None, columns: list[str]) -> dict[str, str]:
    """It may describe more columns than the table has, as one codebook often serves many extracts."""
    if source is None:
        return {}
    if not isinstance(source, Mapping | Location):
        raise InputError(f"codebook must be a file or a dictionary; got {type(source).__name__}")
    given = source if isinstance(source, Mapping) else _read(source)
    descriptions = {str(name).strip(): text for name, text in given.items() if isinstance(text, str) and text}
    spellings = {_folded(name): text for name, text in descriptions.items()}
    descriptions = {name: spellings[_folded(name)] for name in columns if _folded(name) in spellings} | descriptions
    if not descriptions.keys() & set(columns):
        require_known("column", descriptions, columns, "the codebook describes none of the table's columns: ")
    return {name: descriptions[name] for name in columns if name in descriptions}


def take_descriptions(frame: pd.DataFrame, codebook: Codebook | None) -> dict[str, str]:
    """The codebook overrides the file's own descriptions. Those leave the frame, or pandas would keep copying them."""
    columns = list(frame.columns)
    return frame.attrs.pop(DESCRIPTIONS, {}) | read_codebook(codebook, columns)
