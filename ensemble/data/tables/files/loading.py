"""Choosing the reader of a file by its ending, after unpacking it."""

import io
import re
import zipfile
from dataclasses import replace
from pathlib import PurePosixPath

import pandas as pd

from ....errors import InputError, as_input_error, without_secrets
from ....files import Location, decode, ending, file_name, is_folder, read_bytes, read_within_limits
from ..options import MAX_HEADER_ROWS, MAX_ROWS, TableOptions
from .layout import table_in
from .r import R_ENDINGS, read_r
from .text import split_text
from .ticks import with_ticks
from .typed import ARROW_ENDINGS, STATISTICAL_ENDINGS, read_arrow, read_parquet_folder, read_statistical
from .workbook import read_sheet

_WORKBOOKS = (".xlsx", ".xlsm")
_BINARY = (*_WORKBOOKS, *R_ENDINGS, *ARROW_ENDINGS, *STATISTICAL_ENDINGS)
_TEXT = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data")
_NO_TABLE = re.compile(r"(?i)(^|/)(__MACOSX/|\.|~\$|readme|licen[cs]e)|/$")


def _most_lines(kind: str) -> int | None:
    return None if kind in _BINARY else MAX_ROWS + MAX_HEADER_ROWS


def _spellings(member: str) -> tuple[str, ...]:
    """What --sheet may call a file in a zip."""
    return member, PurePosixPath(member).name, PurePosixPath(member).stem


def _chosen_member(archive: zipfile.ZipFile, location: Location, wanted: str | None) -> str:
    files = [name for name in archive.namelist() if not _NO_TABLE.search(name)]
    tables = [name for name in files if ending(name) in (*_TEXT, *_BINARY)] or files
    named = [name for name in tables if wanted in _spellings(name)]
    if not tables:
        raise InputError(f"{location} holds no table")
    if len(named or tables) > 1:
        raise InputError(f"{location} holds the tables {', '.join(tables)}; choose one with --sheet")
    return (named or tables)[0]


def _unpacked(location: Location, options: TableOptions) -> tuple[bytes, str, TableOptions]:
    """The table's bytes, the ending that tells their format, and the options that are left for it."""
    from fsspec.utils import infer_compression

    name = file_name(location)
    if ending(name) != ".zip":
        kind = ending(PurePosixPath(name).stem if infer_compression(name) else name)
        return read_bytes(location, _most_lines(kind)), kind, options
    with as_input_error(f"cannot unpack {location}"):
        archive = zipfile.ZipFile(io.BytesIO(read_bytes(location, decompress=False)))
        member = _chosen_member(archive, location, options.sheet)
        content = read_within_limits(lambda: archive.open(member), location, _most_lines(ending(member)))
    is_used_up = options.sheet in _spellings(member)
    return content, ending(member), replace(options, sheet=None) if is_used_up else options


def _frame(location: Location, options: TableOptions) -> pd.DataFrame:
    if is_folder(location):
        return read_parquet_folder(location, options)
    content, kind, options = _unpacked(location, options)
    if kind in ARROW_ENDINGS:
        return read_arrow(content, kind, location, options)
    if kind in STATISTICAL_ENDINGS:
        return read_statistical(content, kind, location, options)
    if kind in R_ENDINGS:
        return read_r(content, kind, location, options)
    if kind in _WORKBOOKS:
        grid = read_sheet(content, location, options)
    else:
        text = decode(content, location, options.encoding)
        del content
        grid = split_text(text, location, options)
        del text
    return table_in(grid, location, options).rename_axis(f"{without_secrets(str(location))}, line")


def read_file(location: Location, options: TableOptions) -> pd.DataFrame:
    return with_ticks(_frame(location, options))
