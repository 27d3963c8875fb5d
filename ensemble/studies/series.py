"""A series as a table: each row beside the rows before it."""

from dataclasses import replace
from itertools import product

import numpy as np
from scipy import stats

from ..errors import InputError
from ..notices import Notice, Severity, Topic
from ..tables.options import MAX_COLUMNS, MIN_ROWS
from ..tables.table import Role, RowStructure, Table
from ..text import lagged, listed
from .clock import Clock
from .levels import as_quantity, is_clustered, is_flat, rescaled
from .steadying import Series, steadied

_MOST_AUTO_LAGS = 12
_MOST_AUTO_COLUMNS = 200
_ALPHA = 0.02
_TESTED_ROWS = 20_000


def _note(message: str, remedy: str = "") -> Notice:
    return Notice(Topic.DESIGN, Severity.NOTE, message, remedy=remedy)


def _steadied(table: Table, units: np.ndarray, clock: Clock) -> Table:
    is_panel = bool(units.any())
    kept = dict(enumerate(zip(table.columns, table.values)))
    notices = []
    quantities = {}
    set_aside = dict(table.set_aside)
    for place, (column, values) in kept.items():
        needs_centring = is_panel and is_clustered(column, values, units)
        if column.role is Role.MEASURED and (needs_centring or len(column.numbers) > 2 or not column.categories):
            if quantity := as_quantity(column, values):
                quantities[place] = quantity
            else:
                message = f"{column.name!r} differs between units, and a category's level cannot be removed"
                notices.append(
                    Notice(Topic.DESIGN, Severity.WARNING, message, (column.name,), "its links may be false")
                )
    for place, (column, values) in list(kept.items()):
        if is_panel and is_flat(Series((), units, clock).centred(values[None])[0], values):
            set_aside[column.name] = "it does not change within a unit, and units' levels are removed"
            notices = [notice for notice in notices if notice.columns != (column.name,)]
            del kept[place]
    quantities = {place: pair for place, pair in quantities.items() if place in kept}
    if quantities:
        names = [column.name for column, _ in quantities.values()]
        before = np.array([values for _, values in quantities.values()])
        after, done = steadied(Series(names, units, clock), before)
        if done:
            for (place, (column, values)), changed in zip(quantities.items(), after):
                if is_flat(changed, values):
                    set_aside[column.name] = "it only follows the clock"
                    del kept[place]
                else:
                    kept[place] = rescaled(column, changed)
            notices.append(_note(f"to steady the series, we {', and '.join(done)}"))
    if not any(column.role is Role.MEASURED for column, _ in kept.values()):
        raise InputError(f"no column changes over time, besides by trend and season: {listed(table.variables)}")
    columns, rows = zip(*kept.values())
    return Table(columns, np.array(rows, np.float32), table.structure, set_aside, (*table.notices, *notices))


def _chosen_lags(series: Series, values: np.ndarray) -> tuple[int, Notice]:
    """The longest lag at which some column predicts another, given all shorter lags; Bonferroni-corrected."""
    size = len(values)
    longest = int(np.bincount(series.units).max())
    most = max(1, min(_MOST_AUTO_LAGS, len(series.units) // (4 * size), longest // 4, _MOST_AUTO_COLUMNS // size - 1))
    chosen = 1
    past = np.empty((0, values.shape[1]))
    for lag in range(1, most + 1):
        past = np.vstack([past, series.shifted(values, lag)])
        rows = np.flatnonzero(~np.isnan(past).any(axis=0))[-_TESTED_ROWS:]
        freedom = len(rows) - len(past) - 1
        if freedom < MIN_ROWS or lag > chosen + 3:
            most = max(lag - 1, 1)
            break
        # Least squares, W = Y X' (X X')^-1, of Y (size x rows) on X ((1 + lag * size) x rows).
        # The last `size` regressors are the newest lag.
        design = np.vstack([np.ones(len(rows)), past[:, rows]])
        inverse = np.linalg.pinv(design @ design.T, hermitian=True)
        weights = values[:, rows] @ design.T @ inverse
        # White's (1980) standard errors, since bursts would otherwise pass for long memory.
        # var(W_ij) = sum_t residual_it² * influence_jt² * rows / freedom, where influence = (X X')^-1 X.
        residuals = values[:, rows] - weights @ design
        influence = inverse[-size:] @ design
        variances = residuals**2 @ (influence**2).T * len(rows) / freedom
        largest_t = np.abs(weights[:, -size:] / np.sqrt(variances + 1e-18)).max()
        p_value = 2 * stats.t.sf(largest_t, freedom) * size**2
        alpha = 10 * _ALPHA if lag == 2 else _ALPHA / lag
        if p_value < alpha:
            chosen = lag
    why = f"no lag from {chosen + 1} to {most} predicts more" if most > chosen else "the table's size allows no more"
    return chosen, _note(f"lags up to {chosen} are used, since {why}", "choose others with --lags")


def unrolled(table: Table, units: np.ndarray, clock: Clock, lags: int | str) -> Table:
    """The rows are in order of unit and time. A row is kept if all its lags lie in its unit, with no gap between."""
    table = _steadied(table, units, clock)
    series = Series(table.variables, units, clock)
    notices = list(table.notices)
    measured = [place for place, column in enumerate(table.columns) if column.role is Role.MEASURED]
    if isinstance(lags, str):
        values = table.values[measured].astype(float)
        centred = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))
        lags, notice = _chosen_lags(series, centred)
        notices.append(notice)
    width = len(table.columns) + lags * len(measured)
    if width > MAX_COLUMNS:
        raise InputError(f"{lags} lags make {width:,} columns; the limit is {MAX_COLUMNS:,}. Use fewer of either")
    earlier = np.array([series.earlier(lag) for lag in range(lags + 1)])
    earlier = earlier[:, (earlier >= 0).all(axis=0)]
    count = earlier.shape[1]
    gaps = int(((np.diff(clock.steps) > 1) & (np.diff(units) == 0)).sum())
    if count < max(MIN_ROWS, 2 * lags):
        raise InputError(
            f"with {lags} lags, only {count} of {table.rows} rows have their whole past, and {max(MIN_ROWS, 2 * lags)} "
            "are needed; use fewer lags"
        )
    pairs = [(column, values[earlier[0]]) for column, values in zip(table.columns, table.values)]
    for place, lag in product(measured, range(1, lags + 1)):
        column = table.columns[place]
        name = lagged(column.name, lag)
        if name in (*table.variables, *table.set_aside):
            raise InputError(f"the column {name!r} has the name that a lag of {column.name!r} needs; rename it")
        past = replace(column, name=name, lag=lag, parts=(), origin=column.name)
        pairs.append((past, table.values[place, earlier[lag]]))
    pace = f"a step is {clock.pace}; " if clock.pace else ""
    broken = f", and no lag reaches across the {gaps:,} gaps" if gaps else ""
    notices.append(_note(f"{pace}{count:,} of {table.rows:,} rows have their whole past{broken}"))
    # Resamples draw blocks of rows whose lags are already in place, as Debeire et al. (2024) draw single rows.
    blocks = np.arange(count) // max(1, round(count**0.5 / 2))
    structure = RowStructure(blocks, table.structure.left_out + table.rows - count, is_series=True)
    return Table.of(pairs, structure, table.set_aside, tuple(notices))
