"""A sheet of an xlsx workbook, as a grid of cells. Only its filled rows and columns take memory."""

import io
import re
import warnings
from bisect import bisect
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import Any

import pandas as pd

from ....errors import InputError, as_input_error
from ....files import Location, refuse_large_archive
from ..options import MAX_HEADER_ROWS, MIN_ROWS, TableOptions

_MERGED = re.compile(rb'<(?:\w+:)?mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_MOST_EMPTY = 20_000_000  # cells to the left of filled ones, beyond a hundred for each filled one


def _as_text(value: Any) -> str:
    from openpyxl.cell.cell import ERROR_CODES

    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "#N/A" if value in ERROR_CODES else str(value)


def _filled_rows(sheet: Any, location: Location) -> Iterator[tuple[int, dict[int, Any]]]:
    """Each row's number, and its values by column."""
    sheet.reset_dimensions()  # or every row would be padded to the farthest cell
    spare = _MOST_EMPTY
    for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
        if cells := {place: value for place, value in enumerate(row) if value is not None and value != ""}:
            spare += 100 * len(cells) - len(row)
            if spare < 0:
                raise InputError(f"{location}, row {number}: cells lie far to the right of the table; remove them")
            yield number, cells


def _could_be_table(sheet: Any, location: Location) -> bool:
    """A sheet of notes has too few rows, or one column."""
    wide_rows = (number for number, cells in _filled_rows(sheet, location) if len(cells) > 1)
    return len(list(islice(wide_rows, MIN_ROWS))) == MIN_ROWS


def _fill_merged(sheet: Any, rows: dict[int, dict[int, str]]) -> None:
    """A cell that is merged downwards holds its value for all its rows."""
    from openpyxl.utils.cell import range_boundaries

    with sheet._get_source() as source:  # openpyxl gives the merged cells only by loading each of them
        merged = _MERGED.findall(source.read())
    numbers = list(rows)
    for reference in merged:
        left, top, _, bottom = range_boundaries(reference.decode())
        if (value := rows.get(top, {}).get(left - 1)) is not None:
            for number in numbers[bisect(numbers, top) : bisect(numbers, bottom)]:
                rows[number][left - 1] = value


def _grid(sheet: Any, location: Location, options: TableOptions) -> pd.DataFrame:
    rows: dict[int, dict[int, str]] = {}
    columns: set[int] = set()
    for number, cells in _filled_rows(sheet, location):
        columns.update(cells)
        options.refuse_file(len(rows), len(columns))
        rows[number] = {place: _as_text(value) for place, value in cells.items()}
    _fill_merged(sheet, rows)
    # Empty rows at the top stay, since --header-rows counts them.
    numbers = sorted({*range(1, min(max(rows), MAX_HEADER_ROWS)), *rows})
    records = [rows.get(number, {}) for number in numbers]
    return pd.DataFrame(records, index=numbers, columns=sorted(columns), dtype="str").fillna("")


def read_sheet(content: bytes, location: Location, options: TableOptions) -> pd.DataFrame:
    import openpyxl

    with as_input_error(f"{location} is not an xlsx workbook"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no values
        refuse_large_archive(content, location)
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
        filled = [sheet.title for sheet in book.worksheets if any(_filled_rows(sheet, location))]
        if not filled:
            raise InputError(f"{location} is empty")
        if options.sheet is None and len(filled) > 1:
            filled = [name for name in filled if _could_be_table(book[name], location)] or filled
        return _grid(book[options.chosen_table(filled, f"{location} has data in the sheets")], location, options)
