"""Finding the table in a grid of cells, among titles, comments, footnotes and empty rows."""

import re

import numpy as np
import pandas as pd

from ....errors import InputError
from ....files import Location
from ..frames import DESCRIPTIONS, FIRST_ROW
from ..matrices import refuse_matrix
from ..options import TableOptions
from .header import HeaderSearch, names_and_descriptions
from .rows import Sample, is_numeric, sample_size

_SUMMARY = re.compile(r"((grand |sub)?totals?|sum|summe|(ins)?gesamt|mean|average|median):?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?")
_HEADING = r"(?i)(sources?|(foot)?notes?|quelle|fuente)\s*:"
_NOTE = re.compile(rf"{_HEADING}|[*†‡©]+ ?\S")
_LAST_ROWS = 8  # among which summaries or a heading of notes may stand
_ACCOUNTING_ZERO = " -   "  # as Excel's accounting format writes 0, where it shows no currency


def _stripped(cells: pd.Series) -> pd.Series:
    is_zero = cells == _ACCOUNTING_ZERO
    return (cells.mask(is_zero, "0") if is_zero.any() else cells).str.strip()


def _footnotes(grid: pd.DataFrame, options: TableOptions) -> int:
    """How many rows at the end are notes: they start with new words, and have little else."""
    rows = grid.iloc[-sample_size(grid.shape[1]) :].fillna("").to_numpy(object)
    width = np.count_nonzero(rows, axis=1).max(initial=0)
    sample = None
    is_sparse = 2 * np.count_nonzero(rows[::-1], axis=1) <= width
    headings = [count for count, row in enumerate(rows[::-1][:_LAST_ROWS]) if re.match(_HEADING, row[0])]
    under_heading = max((count for count in headings if is_sparse[:count].all()), default=0)  # whatever they hold
    for count, row in enumerate(rows[::-1][under_heading:], under_heading):
        cells = row[row != ""]
        is_marked = bool(_NOTE.match(cells[0]))
        if is_numeric(cells[0]) or not (is_marked or is_sparse[count]):
            return count
        sample = sample or Sample(rows, options)
        is_new = np.count_nonzero(rows[:, (row != "").argmax()] == cells[0]) == 1
        if not is_new or (sample.likeness(row).usual and not (is_marked and len(cells) < width)):
            return count
    return 0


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


def table_in(grid: pd.DataFrame, location: Location, options: TableOptions) -> pd.DataFrame:
    """The rows of data under their names. The grid's index holds line numbers, and stays."""
    separator = grid.attrs.pop("separator", None)
    grid = pd.DataFrame({place: _stripped(column) for place, (_, column) in enumerate(grid.items())})
    filled = (grid.notna() & (grid != "")).to_numpy()
    is_comment = grid[0].str.startswith("#").to_numpy() & grid.isna().any(axis=1).to_numpy()
    used = filled.any(axis=1) & ~is_comment
    if not used.any():
        raise InputError(f"{location} is empty")
    grid, filled = grid[used], filled[used]
    for width in (grid.shape[1], grid.shape[1] - 1):  # the short lines of a triangle, as Tetrad writes it
        if (np.diff(filled[-width:].sum(axis=1)) == 1).all():
            refuse_matrix(grid.iloc[-width:])
    numbers = np.flatnonzero(used) + 1
    header = HeaderSearch(grid, numbers, location, options).header()
    end = len(grid) - _footnotes(grid.iloc[header.body :], options)
    first = min([*header.rows, header.body])
    if first >= end:
        raise InputError(f"{location} has no rows below its header")
    body = _named(grid.iloc[first:end], filled[first:end], len(header.rows), location, options)
    if len(body):
        body.attrs[FIRST_ROW] = (int(body.index[0]), int(numbers[header.body]))
    if separator:
        body.attrs["separator"] = separator
    return body


def _named(
    grid: pd.DataFrame, filled: np.ndarray, height: int, location: Location, options: TableOptions
) -> pd.DataFrame:
    """The rows below a header of this height, without the columns that are empty."""
    names = options.names
    present = grid.notna().to_numpy()
    if height == 1 and _has_row_names(grid, filled, present):
        grid.iloc[0] = ["", *grid.iloc[0, :-1]]
        filled = (grid.notna() & (grid != "")).to_numpy()
        present = grid.notna().to_numpy()
    kept = np.flatnonzero(filled.any(axis=0))
    if names and len(names) != len(kept):
        raise InputError(f"--names gives {len(names)} names, and {location} has {len(kept)} columns")

    # A short line could have lost any of its cells, and a long one has a cell without a name.
    width = 1 + int(kept[-1] if names else np.flatnonzero(filled[:height].any(axis=0))[-1])
    ragged = ~present[:, width - 1] | (filled & ~present[: height or 1].any(axis=0)).any(axis=1)
    ragged[: height if height > 1 else 0] = False  # a header's lower rows may end early
    if ragged.any():
        place = int(ragged.argmax())
        other = 0 if place else int((present.sum(axis=1) != present[0].sum()).argmax())
        raise InputError(
            f"{location}, line {grid.index[place]} has {present[place].sum()} cells, "
            f"and line {grid.index[other]} has {present[other].sum()}"
        )
    body = grid.iloc[height:, kept]
    if names:
        body = body.set_axis(list(names), axis=1)
    else:
        header, descriptions = names_and_descriptions(grid.iloc[:height, kept].fillna("").to_numpy(object))
        body = body.set_axis(header, axis=1)
        _check_header(body, int(grid.index[0]), location)
        if descriptions:
            body.attrs[DESCRIPTIONS] = descriptions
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


def _summaries(cells: pd.Series) -> pd.Series:
    """The labels of a column that mark closing totals or means, and any subtotals that a spreadsheet put above."""
    last = cells.iloc[-_LAST_ROWS:].fillna("")
    for place, cell in enumerate(last.tolist()):
        group = cell.removesuffix(" Total")
        if group != cell and (last == group).any():
            return cells[cells.str.endswith(" Total")]
        if (
            _SUMMARY.fullmatch(cell)
            and cells.isin(last.iloc[place:]).sum() == len(last) - place == last.iloc[place:].nunique()
        ):
            return last.iloc[place:]
    return last.iloc[:0]


def _check_footer(body: pd.DataFrame, location: Location) -> None:
    last = body.iloc[-_LAST_ROWS:].fillna("").to_numpy(object)
    for place, cells in enumerate(last.T):
        is_suspect = any(_SUMMARY.fullmatch(cell) or cell.endswith(" Total") for cell in cells)
        if is_suspect and len(found := _summaries(body.iloc[:, place])):
            rest = f", and the {len(found) - 1} like it below" * (len(found) > 1)
            raise InputError(
                f"{location}, line {found.index[0]} is a summary ({found.iloc[0]!r}), not an observation; "
                f"remove it{rest}"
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
