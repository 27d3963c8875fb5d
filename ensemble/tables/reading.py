"""From whatever the user has to a `Table`."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, require_known
from ..notices import Notice, Severity, Topic
from ..text import in_name_order, listed
from .cells import read_cells
from .columns import Column, read_column
from .numbers import decimal_mark
from .options import MIN_ROWS, TableOptions, refuse_oversize
from .screening import redundant_columns, table_notices
from .table import Kind, RowStructure, Scale, Table, Variable

LEFT_OUT = "you left it out"
# z-scores are rounded to this grid, which wipes out the rounding that a change of unit leaves.
_RESOLUTION = 2.0**-20


def as_frame(data: Any, options: TableOptions) -> pd.DataFrame:
    """A path, URL, DataFrame or two-dimensional array, with distinct text as column names."""
    if isinstance(data, str | Path):
        frame = read_cells(data, options)
        if not str(data).lower().endswith((".parquet", ".pq")):
            frame.index.name = f"{data}, line"
    elif isinstance(data, pd.DataFrame):
        frame = data
    else:
        array = np.asarray(data)
        if array.ndim != 2:
            raise InputError(f"data must be a path, a DataFrame or a 2-dimensional array; got shape {array.shape}")
        if options.names and len(options.names) != array.shape[1]:
            raise InputError(f"names gives {len(options.names)} names for {array.shape[1]} columns")
        frame = pd.DataFrame(array, columns=options.names or [f"x{i + 1}" for i in range(array.shape[1])])
    names = [str(name).strip() or f"(unnamed column {place + 1})" for place, name in enumerate(frame.columns)]
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} columns are named {name!r}; give each its own name")
    return frame.set_axis(names, axis=1)


def _resolved(options: TableOptions, columns: pd.Index) -> TableOptions:
    """Check the names in the options. One that is no column's may be a list with commas."""
    lists: dict[str, Any] = {}
    for option in ("columns", "drop", "categorical", "continuous"):
        given = getattr(options, option)
        lists[option] = [part.strip() for name in given for part in ([name] if name in columns else name.split(","))]
        require_known("column", lists[option], columns)
    return replace(options, **lists)


def _chosen(frame: pd.DataFrame, options: TableOptions) -> list[str]:
    names = [name for name in dict.fromkeys(options.columns or frame.columns) if name not in options.drop]
    refuse_oversize(len(frame), len(names))
    if len(names) < 2:
        raise InputError(f"the table needs at least 2 columns, and has {len(names)}: {listed(names)}")
    if len(frame) < MIN_ROWS:
        raise InputError(f"the table needs at least {MIN_ROWS} rows, and has {len(frame)}")
    return names


def _transformed(values: np.ndarray, transform: str) -> np.ndarray:
    if transform == "rank":
        from scipy.special import ndtri

        ranks = pd.Series(values).rank().to_numpy()
        return ndtri((ranks - 0.5) / np.count_nonzero(~np.isnan(ranks)))
    if np.nanmin(values) > 0:
        return np.log(values)
    # The inverse hyperbolic sine is a logarithm that also takes zeros and negative values.
    return np.arcsinh(values / np.nanmedian(np.abs(values[values != 0])))


def _z_scores(values: np.ndarray) -> tuple[np.ndarray, float]:
    holes = np.isnan(values)
    known = values[~holes] if holes.any() else values
    size = max(known.max(), -known.min())  # squares of very large or very small numbers would overflow
    scores = values * (1 / size)
    scores -= scores.sum() / len(known) if known is values else np.nanmean(scores)
    known = scores if known is values else scores[~holes]
    spread = float(known @ known / len(known)) ** 0.5
    scores *= 1 / (spread * _RESOLUTION)
    scores = np.rint(scores, out=scores).astype(np.float32)
    return scores * np.float32(_RESOLUTION) + np.float32(0), float(spread * size)  # adding 0 turns -0 into 0


def read_columns(data: Any, options: TableOptions) -> tuple[dict[str, Column], dict[str, str]]:
    """The typed columns in name order, and the reason why each other one is set aside."""
    frame = as_frame(data, options)
    options = _resolved(options, frame.columns)
    chosen = _chosen(frame, options)
    decimal = options.decimal or decimal_mark(frame if len(chosen) == frame.shape[1] else frame[chosen])
    set_aside = dict.fromkeys(sorted(set(frame.columns) - set(chosen)), LEFT_OUT)
    columns: dict[str, Column] = {}
    cells = dict(frame.items())
    for name in in_name_order(chosen):
        column = read_column(name, cells[name], options, decimal)
        if isinstance(column, str):
            set_aside[name] = column
        elif name.startswith(("(unnamed column", "Unnamed: ")) and not options.columns:
            set_aside[name] = "it has no name"
        elif (known := len(frame) - np.count_nonzero(np.isnan(column.values))) < MIN_ROWS / 2:
            set_aside[name] = f"it has only {known} values"
        elif column.categories or options.transform == "none":
            columns[name] = column
        else:
            columns[name] = Column(_transformed(column.values, options.transform))
    _require_two(list(columns), set_aside)
    return columns, set_aside


def _require_two(usable: list[str], set_aside: dict[str, str]) -> None:
    if len(usable) < 2:
        reasons = "; ".join(f"{name!r}: {reason}" for name, reason in list(set_aside.items())[:10])
        raise InputError(f"fewer than 2 columns are usable. Set aside: {reasons}")


def read_table(data: Any, options: TableOptions | None = None, *, screen: bool = True) -> Table:
    """Type, standardise and screen the columns. Without `screen`, redundant ones stay and no notice is given."""
    options = options or TableOptions()
    columns, set_aside = read_columns(data, options)
    names = list(columns)
    values: np.ndarray = np.empty((len(names), len(columns[names[0]].values)), np.float32)
    variables = []
    for place, (name, column) in enumerate(columns.items()):
        if column.categories:
            values[place] = column.values
            variables.append(Variable(name, Kind.CATEGORICAL, column.categories))
        else:
            values[place], unit = _z_scores(column.values)
            variables.append(Variable(name, Kind.CONTINUOUS, scale=Scale(options.transform, unit)))
    rows_read = values.shape[1]
    if (holes := np.isnan(values)).any():
        values[holes] = np.nan  # one bit pattern, for the hash
        values = values.compress(~holes.all(axis=0), axis=1)
    levels = np.array([len(column.categories) for column in columns.values()], np.int64)
    if screen:
        set_aside |= redundant_columns(names, values, levels)
    kept = [place for place, name in enumerate(names) if name not in set_aside]
    _require_two([names[place] for place in kept], set_aside)
    if values.shape[1] < MIN_ROWS:
        raise InputError(f"the table needs at least {MIN_ROWS} rows with values, and has {values.shape[1]}")
    names, values = [names[place] for place in kept], values if len(kept) == len(names) else values[kept]
    notices = [notice for name in names if (notice := columns[name].notice)]
    if empty := rows_read - values.shape[1]:
        message = f"{empty} rows have no value in any variable, so they add nothing"
        notices.append(Notice(Topic.EMPTY_ROWS, Severity.NOTE, message))
    if screen:
        notices += table_notices(names, values, levels[kept])
    structure = RowStructure(left_out=empty)
    return Table(tuple(variables[place] for place in kept), values, structure, set_aside, tuple(notices))
