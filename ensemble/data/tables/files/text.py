"""Splitting text into a grid of cells. CleverCSV finds the separator, and Arrow splits."""

import io
import re
import shlex
from collections import defaultdict
from itertools import islice
from statistics import mode

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from ....errors import InputError
from ....files import Location
from ....graphs.escaping import from_cell
from ..options import TableOptions

_HEAD_LETTERS = 4_000_000
_SNIFFED_LINES, _SNIFFED_LETTERS = 60, 2000
_MEASURED_LINES = 1000
_BLOCK_BYTES = 2**24  # no line can be longer
_MOST_PADDING = 10_000_000  # cells that the other lines lack, beside the longest one
_QUOTED = r'("[^"]*")'


def _head(text: str) -> list[str]:
    return list(islice(io.StringIO(text[:_HEAD_LETTERS], newline=""), _MEASURED_LINES))


def _sample(text: str) -> list[str]:
    """The first lines that are no comments, with one blank for each run of them."""
    lines = [line[:_SNIFFED_LETTERS].strip(" \r\n") for line in _head(text) if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    return [re.sub(" +", " ", line) for line in lines[:_SNIFFED_LINES]]


def _find_separator(text: str, sample: list[str]) -> str:
    from clevercsv import Detector

    if stated := re.match(r"sep=(.)[ \r]*\n", text):  # as Excel reads it
        return stated[1]
    dialect = Detector().detect("\n".join(sample) + "\n", delimiters=list(",;\t| "))
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _refuse_wrong_separator(sample: list[str], separator: str, location: Location) -> None:
    """Another mark splits all lines evenly, and the header among them is not split by this one."""
    lines = [re.sub(_QUOTED, "", line) for line in sample]
    splits_nothing = not mode(line.count(separator) for line in lines)
    for other in ";\t|~^" + ",:" * splits_nothing:  # the last two also stand inside numbers
        count = mode(line.count(other) for line in lines)
        even = [line for line in lines if line.count(other) == count]
        if count and len(even) > 0.8 * len(lines) and (splits_nothing or separator not in even[0]):
            written = "tab" if other == "\t" else shlex.quote(other)
            raise InputError(
                f"the separator {separator!r} does not split the header of {location}; add --separator {written}"
            )


def _standard(text: str, separator: str) -> str:
    """The same cells, in the CSV of RFC 4180."""
    head = text[:_HEAD_LETTERS]
    if "\x1a" in text[-4:]:  # DOS ends a file so
        text = text.rstrip("\x1a\r\n")
    if separator == " ":  # columns are aligned with runs of blanks
        return re.sub(rf"(?m){_QUOTED}|^ +| +(?= |\r?$)", r"\1", text.replace("\t", " "))
    if f'{separator} "' in head:
        text = re.sub(rf'{_QUOTED}|(?<={re.escape(separator)}) +(?=")', r"\1", text)
    if '="' in head:  # ="0850" keeps Excel from dropping zeros
        text = re.sub(rf'(?<![^{re.escape(separator)}\n])(?:="([^"\n]*)"|"=""([^"\n]*)""")', r'"\1\2"', text)
    return text


def _split(text: str, separator: str, width: int) -> tuple[pa.Table, list[csv.InvalidRow]]:
    """The rows that have `width` cells, and all others unsplit."""
    others: list[csv.InvalidRow] = []

    def keep(row: csv.InvalidRow) -> str:
        others.append(row)
        return "skip"

    names = [str(place) for place in range(width)]
    table = csv.read_csv(
        pa.BufferReader(text.encode()),
        # Arrow numbers the rows only on one thread.
        csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES, use_threads=False),
        csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=keep
        ),
        csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    return table, others


def _usual_width(text: str, separator: str, options: TableOptions) -> int:
    rows = _split("".join(_head(text)), separator, 1)[1]
    width = mode(row.actual_columns for row in rows) if rows else 1
    usual_row = next((row.text for row in rows if row.actual_columns == width), "")
    # Spreadsheets pad their lines with empty cells, which are no columns.
    filled = sum(map(bool, re.sub(_QUOTED, "x", usual_row).split(separator)))
    options.refuse_file(0, filled, stored_columns=width)
    return width


def _all_rows(text: str, separator: str, width: int, location: Location) -> pa.Table:
    """Every row in its place. One that is shorter than another ends in nulls."""
    usual, others = _split(text, separator, width)
    if not others:
        return usual
    rows = len(usual) + len(others)
    longest = max(others, key=lambda row: row.actual_columns)
    if (longest.actual_columns - width) * rows > _MOST_PADDING:
        raise InputError(
            f"{location}, line {longest.number} has {longest.actual_columns:,} cells, and most have {width}"
        )
    by_width = defaultdict(list)
    for row in others:
        by_width[row.actual_columns].append(row)
    tables = [_split("\n".join(row.text for row in own), separator, count)[0] for count, own in by_width.items()]
    places = np.array([row.number - 1 for own in by_width.values() for row in own])
    order = np.argsort(np.r_[np.delete(np.arange(rows), places), places], kind="stable")
    return pa.concat_tables([usual, *tables], promote_options="default").take(order)


def _line_numbers(table: pa.Table, text: str, separator: str, width: int, location: Location) -> np.ndarray:
    """The line on which each row starts. A quote that is never closed would hide rows inside one cell."""
    breaks = np.zeros(len(table), np.int64)
    if text.count("\n") >= len(table) + text.endswith("\n"):
        for column in table.columns:
            breaks += pc.count_substring(column, "\n").fill_null(0).to_numpy()
    lines = np.arange(1, len(table) + 1) + np.cumsum(breaks) - breaks
    for row in np.flatnonzero(breaks > 1).tolist():
        cells = [cell for column in table.columns if (cell := column[row].as_py()) is not None]
        inner_lines = max(cells, key=lambda cell: cell.count("\n")).split("\n")[1:-1]
        holds_rows = len(inner_lines) > 2 and all(line.count(separator) == width - 1 for line in inner_lines)
        runs_to_the_end = row == len(table) - 1 and "\n" in cells[-1] and not text.rstrip().endswith('"')
        if holds_rows or runs_to_the_end:
            raise InputError(f"{location}, line {lines[row]}: a quote is never closed")
    return lines


def split_text(text: str, location: Location, options: TableOptions) -> pd.DataFrame:
    """Every row as strings, titles included. The index holds line numbers, and `attrs` the separator."""
    if not text or text.isspace():
        raise InputError(f"{location} is empty")
    if "\0" in text[:10_000]:
        raise InputError(
            f"{location} is not a text table; Parquet, xlsx, gzip and other such files need their usual ending"
        )
    sample = _sample(text)
    separator = options.separator or _find_separator(text, sample)
    _refuse_wrong_separator(sample, separator, location)
    text = _standard(text, separator)
    try:
        width = _usual_width(text, separator, options)
        table = _all_rows(text, separator, width, location)
    except pa.ArrowInvalid as error:
        raise InputError(f"{location} cannot be split into cells: {error}") from error
    grid = table.to_pandas().rename(columns=int).set_axis(_line_numbers(table, text, separator, width, location))
    grid.attrs["separator"] = separator
    return grid


def split_names(text: str, location: Location) -> pd.DataFrame:
    """For a small file that names columns, such as an edge list: no cell is null, padded or escaped."""
    return split_text(text, location, TableOptions()).fillna("").map(lambda cell: from_cell(cell.strip()))
