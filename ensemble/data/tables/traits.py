"""Notices about a table's missing values, skew and shape."""

from collections.abc import Iterator

import numpy as np

from ...notices import Notice, Severity, Topic
from ...text import listed
from .options import TableOptions
from .table import Kind, Table

_ROWS = 20_000
_SPARSE = 0.5
_FEWEST_TOGETHER = 10
_MANY_BLANKS = 0.2


def _missing_notices(table: Table) -> Iterator[Notice]:
    is_missing = np.isnan(table.values)
    names = np.array(table.variables, object)
    if not is_missing.any():
        return
    shares = is_missing.mean(axis=1)
    share = f"{is_missing.mean():.2%}" if is_missing.mean() >= 1e-4 else "under 0.01%"
    message = f"{share} of cells are missing, and are imputed separately in each resample"
    yield Notice(Topic.MISSING_CELLS, Severity.NOTE, message, tuple(names[shares > 0]))
    if sparse := tuple(names[shares >= _SPARSE]):
        message = f"{listed(sparse)}: observed in as few as {(~is_missing).sum(axis=1).min():,} of {table.rows:,} rows"
        message += ", so only strong edges can be found there"
        yield Notice(Topic.SPARSE_COLUMNS, Severity.WARNING, message, sparse, "fill them in, or use --drop")
    seen = (~is_missing[:, :: max(1, table.rows // (10 * _ROWS))]).astype(np.float32)
    rows_together = seen @ seen.T  # variables x variables
    if apart := np.argwhere(np.triu(rows_together < _FEWEST_TOGETHER, 1)).tolist():
        a, b = names[apart[0]]
        more = f", like {len(apart) - 1} more pairs" if apart[1:] else ""
        message = f"{a!r} and {b!r} are hardly ever observed together{more}, so no edge between them can be found"
        involved = tuple(names[np.unique(apart)])
        yield Notice(Topic.NEVER_TOGETHER, Severity.WARNING, message, involved, "record some rows with both")
    for column, share in zip(table.columns, shares):
        if column.kind is Kind.CATEGORICAL and not column.numbers and share >= max(_MANY_BLANKS, 3 * np.median(shares)):
            message = f"{column.name!r} is blank in {share:.0%} of rows, which are imputed as missing values"
            remedy = 'if a blank means "none", add --not-missing "", or for a condition of an experiment --context'
            yield Notice(Topic.BLANK_CATEGORY, Severity.WARNING, message, (column.name,), remedy)


def _skew_notices(table: Table) -> Iterator[Notice]:
    numeric = [name for name, count in zip(table.variables, table.levels) if not count]
    head = np.nan_to_num(table.values[table.levels == 0, :_ROWS])
    head -= head.mean(axis=1, keepdims=True)
    squares = head * head
    variance = np.maximum(squares.mean(axis=1), 1e-9)
    # skew = mean(x³) / mean(x²)^1.5 of each centred variable; `head` is variables x rows.
    skew = np.einsum("ij,ij->i", squares, head) / head.shape[1] / variance**1.5
    if skewed := tuple(name for name, value in zip(numeric, skew) if abs(value) > 3):
        message = f"heavy skew in {listed(skewed)} lets a few rows dominate the result"
        yield Notice(Topic.SKEW, Severity.WARNING, message, skewed, "try --transform log or rank")


def with_traits(table: Table, options: TableOptions) -> Table:
    notices = list(_missing_notices(table))
    if options.transform != "auto":  # otherwise the transformed views deal with skew
        notices += _skew_notices(table)
    if len(table.variables) > table.rows:
        message = "there are more columns than rows, so only strong edges can be found"
        notices.append(Notice(Topic.FEW_ROWS, Severity.WARNING, message))
    return table.with_notices(*notices)
