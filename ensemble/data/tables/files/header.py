"""Which rows form the header, and the names and descriptions that they give."""

import re
from collections import Counter
from statistics import median
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....errors import InputError
from ....files import Location
from ..options import TableOptions
from .rows import Likeness, Sample, is_numeric, sample_size

_HEAD_ROWS = 60
JOINT = ": "  # between a question and one of its options
_SURE, _DOUBTFUL = 1e-3, 0.05  # chances that a row of data would look so unusual
_RULE = re.compile(r"[-=_+\u2013]*")  # a line under the names, or a dash for no unit
# Survey tools write these under every question.
_BOILERPLATE = re.compile(rf'(Open-Ended )?Response|\{{"ImportId".*|{_RULE.pattern}')
_ROW_TITLE = re.compile(r"(?i)(lod|loq|mdl|(detection|reporting) limits?):?")
_LONGEST_UNIT = 9


class Header(NamedTuple):
    rows: list[int]  # places in the grid, from the row of names on
    body: int  # the place of the first row of data


def _first_full_row(filled: np.ndarray, present: np.ndarray) -> int:
    """The first row that has about as many filled cells as the table's rows. Sparser rows above it are titles."""
    counts = filled.sum(axis=1)
    lengths = present.sum(axis=1)
    usual_length = Counter(lengths.tolist()).most_common(1)[0][0]
    fits = (counts > counts.max() / 2) & (lengths >= min(usual_length, counts.max()) - 1)
    return int(fits.argmax())


def _is_header(likeness: Likeness) -> bool:
    return likeness.chance < _SURE and likeness.unusual >= 4 * likeness.usual


def _names_more_columns(above: np.ndarray, row: np.ndarray) -> bool:
    """Whether it fills the gaps that a merged cell leaves to its right."""
    is_unnamed = (above == "").all(axis=0)
    return bool((is_unnamed & (row != "") & np.logical_or.accumulate(~is_unnamed)).any())


def _is_fixture(row: np.ndarray) -> bool:
    """Rows that publishers put under the names: a rule, the columns' numbers, or a laboratory's limits."""
    cells = row[row != ""].tolist()
    are_numbered = cells == [f"({number})" for number in range(1, len(cells) + 1)] and len(cells) > 1
    return are_numbered or all(map(_RULE.fullmatch, cells)) or bool(_ROW_TITLE.fullmatch(row[0]))


def _are_years(row: np.ndarray) -> bool:
    """The first cell may be a name that is merged downwards."""
    return np.count_nonzero(row) > 1 and all(re.fullmatch(r"((19|20)\d\d)?", cell) for cell in row[1:])


def _may_be_header(row: np.ndarray) -> bool:
    """A quick check, which most rows of data fail."""
    return 2 * sum(map(is_numeric, row)) <= np.count_nonzero(row) or _is_fixture(row) or _are_years(row)


def _continues_header(above: np.ndarray, row: np.ndarray, likeness: Likeness) -> bool:
    has_options = _names_more_columns(above, row) and (not likeness.usual or _are_years(row))
    return _is_header(likeness) or _is_fixture(row) or has_options


def _could_be_names(row: np.ndarray, has_data: np.ndarray) -> bool:
    names = row[has_data]
    return all(names) and len(set(names)) == len(names) and not any(map(is_numeric, names))


class HeaderSearch:
    """`grid` has no empty rows, and `numbers` gives each row's number in the file, as --header-rows counts."""

    def __init__(self, grid: pd.DataFrame, numbers: np.ndarray, location: Location, options: TableOptions) -> None:
        self._lines, self._numbers, self._location, self._options = grid.index, numbers, location, options
        head = grid.iloc[: (options.header_rows or 0) + sample_size(grid.shape[1])]
        self._present = head.notna().to_numpy()
        self._cells = head.fillna("").to_numpy(object)

    def _doubt(self, first: int, row: int) -> InputError:
        return InputError(
            f"{self._location}, line {self._lines[row]} looks like a part of the header. If the data begin below it, "
            f"add --header-rows {self._numbers[row]}; if it is data, add --header-rows {self._numbers[first]}"
        )

    def _body(self, first: int) -> int:
        """The place of the first row that looks like data."""
        cells = self._cells
        worded = [row for row in range(first + 1, min(len(cells), first + _HEAD_ROWS)) if _may_be_header(cells[row])]
        if not worded:
            return first + 1
        sample = Sample(cells[first + 1 :], self._options)
        body = first + 1
        for row in worded:
            likeness = sample.likeness(cells[row])
            if row > body:  # lines of settings may have stood above the real header
                is_repeat = (cells[row] == cells[first]).all()
                if _is_header(likeness) and not is_repeat and _could_be_names(cells[row], cells[-1] != ""):
                    raise self._doubt(body - 1, row)
            elif _continues_header(cells[first:row], cells[row], likeness):
                body += 1
            elif likeness.chance < _DOUBTFUL and likeness.unusual > likeness.usual:
                raise self._doubt(body - 1, row)
        return body

    def _rows(self, first: int, body: int) -> list[int]:
        """Of the rows above the data, those that name or describe the columns."""
        cells = self._cells
        if body >= len(cells):
            return list(range(first, body))
        has_data = (cells[body:] != "").any(axis=0)
        spacing = np.diff(self._numbers[body : len(cells)]).min(initial=2) if len(cells) > body + 1 else 1
        is_adjacent = np.diff(self._numbers[: body + 1]) <= spacing
        for row in range(first + 1, body):
            # A logger's line of settings has a serial number, or an empty line after it.
            are_settings = any(map(is_numeric, cells[first:row].ravel())) or not is_adjacent[row - 1]
            if are_settings and _could_be_names(cells[row], has_data):
                first = row
        if first and is_adjacent[first - 1] and not _could_be_names(cells[first], has_data):
            titles = [cell for cell in cells[first - 1] if cell]
            is_as_long = self._present[first - 1, has_data].all()
            if is_as_long and len(titles) > 1 and not any(map(is_numeric, titles)):
                first -= 1  # merged cells, such as a question above its options
        return list(range(first, body))

    def _first_from(self, start: int) -> int:
        head = slice(start, start + _HEAD_ROWS)
        return start + _first_full_row(self._cells[head] != "", self._present[head])

    def _as_counted(self, count: int) -> Header:
        body = int(np.searchsorted(self._numbers, count, side="right"))
        if self._options.names:
            return Header([], body)
        if not body:
            raise InputError(f"--header-rows {count} leaves no header; give the names with --names")
        first = self._first_from(max(body - _HEAD_ROWS // 4, 0))  # the count may pass many lines of settings
        if first >= body and np.count_nonzero(self._cells[body - 1]) < 2:
            raise InputError(
                f"{self._location}, line {self._lines[body - 1]} is a title. "
                "--header-rows counts all rows above the data, titles and empty ones too"
            )
        return Header(self._rows(min(first, body - 1), body), body)

    def header(self) -> Header:
        if self._options.header_rows is not None:
            return self._as_counted(self._options.header_rows)
        first = self._first_from(0)
        if self._options.names:
            return Header([], first)
        body = self._body(first)
        return Header(self._rows(first, body), body)


def names_and_descriptions(rows: np.ndarray) -> tuple[list[str], dict[str, str]]:
    """From a header's rows. Columns under one merged cell are told apart by the row below it."""
    top, below = rows[0], rows[1:]
    if not len(below):
        return top.tolist(), {}
    merged = pd.Series(top).mask(top == "").ffill().fillna("").to_numpy()
    titles = np.where((top == "") & (below[0] != ""), merged, top)
    counts = Counter(titles)
    are_units = median([len(cell) for cell in below[0] if cell] or [0]) <= _LONGEST_UNIT
    names, descriptions = [], {}
    for title, cells in zip(titles, below.T):
        texts = [cell for cell in cells if not _BOILERPLATE.fullmatch(cell)]
        name = title
        if texts and (not title or counts[title] > 1):
            name = JOINT.join(filter(None, [title, texts.pop(0)]))
        names.append(name)
        if text := ", ".join(text for text in texts if text != name):
            descriptions[name] = f"{name} ({text})" if are_units else text  # a description stands in for the name
    return names, descriptions
