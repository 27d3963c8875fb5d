"""From a file's bytes to a grid of cells with a header. The index holds each row's line number."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, zip_longest

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv

from ...errors import InputError
from ...files import Location, decode, ending, read_bytes
from .matrices import refuse_matrix
from .options import TableOptions, refuse_oversize

_HEAD_LINES = 60
_SUMMARY = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average):?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")


def read_cells(location: Location, options: TableOptions) -> pd.DataFrame:
    content = read_bytes(location)
    if ending(location) in (".xlsx", ".xlsm"):
        return _with_header(_read_sheet(content, location, options.sheet), location, options.names)
    text = decode(content, location, options.encoding)
    del content
    grid, separator = split_text(text, location, options.separator)
    cells = _with_header(grid, location, options.names)
    cells.attrs["separator"] = separator
    return cells


def _read_sheet(content: bytes, location: Location, sheet: str | None) -> pd.DataFrame:
    try:
        sheets = pd.read_excel(
            io.BytesIO(content), sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    except Exception as error:  # openpyxl raises whatever its zip and XML readers do
        raise InputError(f"{location} is not an xlsx workbook: {error}") from error
    filled = [name for name, grid in sheets.items() if grid.size]
    if not filled:
        raise InputError(f"{location} is empty")
    if sheet not in filled and (sheet is not None or len(filled) > 1):
        raise InputError(f"{location} has data in the sheets {', '.join(filled)}; choose one with --sheet")
    grid = sheets[sheet or filled[0]].fillna("#N/A")  # pandas leaves only error cells without text
    return grid.set_axis(grid.index + 1)


def _sniff_separator(lines: Sequence[str]) -> str:
    sample = "".join(line.rstrip("\r\n")[:2000] + "\n" for line in lines if line.strip())
    aligned_lines = sum(bool(re.search(r"\d\.? {2,}[-+\d]", line)) for line in lines)
    if aligned_lines > len(lines) * 0.6 and "," not in sample:
        return " "  # numbers aligned with blanks, perhaps with a tab among them
    # Semicolons and tabs are not used inside numbers, so when most lines have them they separate.
    most_lines = len(sample.splitlines()) * 0.6
    for candidates in ("\t;", ",|", " "):
        present = [mark for mark in candidates if sum(mark in line for line in lines) > most_lines]
        if len(present) == 1:
            return present[0]
        if present:
            from clevercsv import Detector

            dialect = Detector().detect(sample, delimiters=present)
            return dialect.delimiter if dialect and dialect.delimiter else present[0]
    return ","


def split_text(text: str, location: Location, separator: str | None = None) -> tuple[pd.DataFrame, str]:
    """Every line as a row of strings, titles included, and the separator."""
    if not text or text.isspace():
        raise InputError(f"{location} is empty")
    if "\0" in text[:10_000]:
        raise InputError(
            f"{location} is not a text table; Parquet, xlsx, gzip and other such files need their usual ending"
        )
    refuse_oversize(text.count("\n") - _HEAD_LINES, 0)
    head = list(islice(io.StringIO(text[:4_000_000], newline=""), _HEAD_LINES))
    separator = separator or (head[0][4] if re.fullmatch(r"sep=.\s*", head[0]) else _sniff_separator(head))
    if separator == " ":
        text = text.replace("\t", " ")
    titles = _title_lines(head, separator)
    grid = _split_regular(text, head, titles, separator)
    if grid is None:
        return _split_irregular(text, location, separator), separator
    above = [_split_irregular("".join(head[:titles]), location, separator)] if titles else []
    return pd.concat([*above, grid]).sort_index(axis=1), separator


def _cells_in(line: str, separator: str) -> int:
    return re.sub(r'"[^"]*"', "", line).count(separator) + 1


def _title_lines(head: Sequence[str], separator: str) -> int:
    """How many lines come before those that all have one length."""
    lengths = [_cells_in(line, separator) for line in head]
    count = max((place + 1 for place, length in enumerate(lengths) if length != lengths[-1]), default=0)
    ends_inside_quote = "".join(head[:count]).count('"') % 2 == 1
    return count if count < len(head) / 2 and not ends_inside_quote else 0


def _split_regular(text: str, head: Sequence[str], titles: int, separator: str) -> pd.DataFrame | None:
    """The fast way, for files whose lines below the titles all have the same number of cells."""
    if separator == " " or any(separator + ' "' in line for line in head):
        return None
    names = [str(place) for place in range(_cells_in(head[titles], separator))]
    title_bytes = len("".join(head[:titles]).encode())
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(memoryview(text.encode())[title_bytes:]),
            arrow_csv.ReadOptions(column_names=names, block_size=1 << 24),
            arrow_csv.ParseOptions(delimiter=separator, newlines_in_values=True, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows + titles < text.count("\n"):
        return None  # a quote spans lines, and may be one that was never closed
    grid = table.to_pandas().rename(columns=int)
    return grid.set_axis(grid.index + 1 + titles)


def _split_irregular(text: str, location: Location, separator: str) -> pd.DataFrame:
    lines = io.StringIO(text, newline="")
    source = (line.strip() for line in lines) if separator == " " else lines
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    rows = {}
    line = 1
    try:
        for row in reader:
            if reader.line_num > line + 1 and row[-1].endswith("\n") and row[-1].count(separator) > len(row):
                raise csv.Error("a quote is never closed")
            rows[line] = row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{location}, line {line}: {error}") from error
    return pd.DataFrame(dict(enumerate(zip_longest(*rows.values()))), index=list(rows), dtype="str")


def _header_place(filled: np.ndarray, present: np.ndarray) -> int:
    """The first row that has about as many filled cells as the table's rows. Sparser rows above it are titles."""
    counts = filled[:_HEAD_LINES].sum(axis=1)
    lengths = present[:_HEAD_LINES].sum(axis=1)
    usual_length = Counter(lengths.tolist()).most_common(1)[0][0]
    fits = (counts > counts.max() / 2) & (lengths >= min(usual_length, counts.max()) - 1)
    return int(fits.argmax())


def _has_row_names(grid: pd.DataFrame, filled: np.ndarray, present: np.ndarray) -> bool:
    """R's `write.table` starts each line with the row's name, and writes no cell above those."""
    if len(grid) < 3:
        return False
    header_is_one_short = filled[0, :-1].all() and not present[0, -1]
    body_is_full_width = present[1:].all() and filled[1:, -1].any()
    if not (header_is_one_short and body_is_full_width):
        return False
    labels = grid.iloc[1:, 0]
    return labels.is_unique and not any(_NUMBER.fullmatch(label) and not label.isdigit() for label in labels[:200])


def _with_header(grid: pd.DataFrame, location: Location, names: Sequence[str]) -> pd.DataFrame:
    grid = pd.DataFrame({place: column.str.strip() for place, (_, column) in enumerate(grid.items())})
    filled = (grid.notna() & (grid != "")).to_numpy()
    is_comment = grid[0].str.startswith("#").to_numpy() & grid.isna().any(axis=1).to_numpy()
    used = filled.any(axis=1) & ~is_comment
    if not used.any():
        raise InputError(f"{location} is empty")
    grid, filled = grid[used], filled[used]
    for width in (grid.shape[1], grid.shape[1] - 1):  # the short lines of a triangle, as Tetrad writes it
        if (np.diff(filled[-width:].sum(axis=1)) == 1).all():
            refuse_matrix(grid.iloc[-width:])
    present = grid.notna().to_numpy()
    first = _header_place(filled, present)
    grid, filled, present = grid.iloc[first:], filled[first:], present[first:]
    if _has_row_names(grid, filled, present):
        grid.iloc[0] = ["", *grid.iloc[0, :-1]]
        filled = (grid.notna() & (grid != "")).to_numpy()
        present = grid.notna().to_numpy()
    kept = np.flatnonzero(filled.any(axis=0))
    header = list(names) or grid.iloc[0, kept].fillna("").tolist()
    if names and len(names) != len(kept):
        raise InputError(f"--names gives {len(names)} names, and {location} has {len(kept)} columns")

    # A short line could have lost any of its cells, and a long one has a cell without a name.
    width = int(np.flatnonzero(filled[0])[-1]) + 1 if not names else int(kept[-1]) + 1
    ragged = ~present[:, width - 1] | (filled & ~present[0]).any(axis=1)
    if ragged.any():
        place = int(ragged.argmax())
        other = 0 if place else int((present.sum(axis=1) != present[0].sum()).argmax())
        raise InputError(
            f"{location}, line {grid.index[place]} has {present[place].sum()} cells, "
            f"and line {grid.index[other]} has {present[other].sum()}"
        )
    body = grid.iloc[0 if names else 1 :, kept].set_axis(header, axis=1)
    if not names:
        _check_header(body, int(grid.index[0]), location)
    _check_footer(body, location)
    return body


def _check_header(body: pd.DataFrame, line: int, location: Location) -> None:
    header = list(body.columns)
    numbers = [name for name in header if _NUMBER.fullmatch(name)]
    counts_up = all(name.isdigit() for name in numbers) and len(set(numbers)) == len(numbers) > 1
    counts_up = counts_up and sorted(numbers, key=int) == numbers and (len(numbers) > 3 or int(numbers[0]) < 2)
    repeated = _repeats(body)
    recurring = [name for place, name in enumerate(header) if name and body.iloc[:2000, place].eq(name).sum() > 1]
    value_like = sum(name in numbers or (name in recurring and not repeated) for name in header)
    if not counts_up and (2 * len(numbers) >= len(header) or 2 * value_like > len(header)):
        raise InputError(
            f"{location}, line {line} holds values, not column names; add a header, or give the names with --names"
        )
    if repeated:
        raise InputError(
            f"{location}, line {repeated} repeats the header: the file holds more than one table. Keep one header"
        )


def _check_footer(body: pd.DataFrame, location: Location) -> None:
    for place, cell in enumerate(body.iloc[-1].fillna("") if len(body) else ()):
        if _SUMMARY.fullmatch(cell) and body.iloc[:, place].eq(cell).sum() == 1:
            raise InputError(
                f"{location}, line {body.index[-1]} is a summary ({cell!r}), not an observation; remove it"
            )


def _repeats(body: pd.DataFrame) -> int | None:
    """The line that repeats the header, where its words occur nowhere else in their columns."""
    matches = np.ones(len(body), bool)
    for place, name in enumerate(body.columns):
        matches &= body.iloc[:, place].eq(name).to_numpy()
        if not matches.any():
            return None
    rest = body[~matches]
    if any(rest.iloc[:, place].eq(name).any() for place, name in enumerate(body.columns) if name):
        return None
    return int(body.index[matches.argmax()])
