"""Signs of a design that the user did not declare, each with the option that declares it."""

import math
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ...notices import Notice, Severity, Topic
from ...text import listed
from ..tables.columns import KEPT_LEVELS
from ..tables.labels import DATES
from ..tables.options import MIN_ROWS
from ..tables.reading import LEFT_OUT
from ..tables.table import Role, Table
from .levels import clustering, unit_means
from .options import DesignOptions

_ROWS = 20_000
_ENDING = r"s?(?:[\W_]*(?:id|no|nr|number|code|name))?$"
_SITE = re.compile(rf"(?i)(?:^|[\W_])(?:site|batch|cent(?:er|re)|clinic|hospital|lab|plate|cohort|regime){_ENDING}")
_UNIT = re.compile(
    rf"(?i)(?:^|[\W_])(?:subject|patient|customer|participant|user|person|household|school|unit){_ENDING[2:]}"
)
_CLOCK = re.compile(r"(?i)(?:^|[\W_])(?:t|time|timestamp|date|day|week|month|quarter|year|wave|period|step|visit)$")
_COUNT = re.compile(r"(?i)n|n_?obs|counts?|freq(uency)?|weights?|cases|number")
_EVIDENT = 3.0  # an F ratio


def _option(flag: str, name: str) -> str:
    quoted = subprocess.list2cmdline([name]) if sys.platform == "win32" else shlex.quote(name)
    return f"--{flag}={quoted}" if name.startswith("-") else f"--{flag} {quoted}"


def _strata(frame: pd.DataFrame, units: np.ndarray, names: Sequence[str]) -> np.ndarray:
    """One number for each combination of a unit and the values of these columns."""
    strata = units
    for name in names:
        strata = pd.factorize(strata * (len(frame) + 1) + pd.factorize(frame[name])[0])[0]
    return strata


def _serial_columns(table: Table, strata: np.ndarray) -> list[str]:
    """The numeric columns that are autocorrelated from row to row within their unit or context."""
    places = [k for k, column in enumerate(table.columns) if column.role is Role.MEASURED and not column.categories]
    strata = np.unique(strata[:_ROWS], return_inverse=True)[1]
    order = np.argsort(strata, kind="stable")
    values = table.values[places, :_ROWS].astype(float)
    head = np.nan_to_num(values - unit_means(values, strata)[:, strata])[:, order] if places else values
    is_next = np.diff(strata[order]) == 0
    # r = sum_t x_t x_(t-1) / sum_t x_t², over neighbours in one stratum; `head` is variables x rows.
    autocorrelation = (head[:, 1:] * head[:, :-1]) @ is_next / ((head * head).sum(axis=1) + 1e-9)
    serial = [table.variables[k] for k, r in zip(places, autocorrelation) if r > max(0.25, 4 / head.shape[1] ** 0.5)]
    return serial if len(serial) >= min(2, max(1, len(places) / 3)) else []


def _labelling(name: str, cells: pd.Series, table: Table) -> tuple[str, int] | None:
    """Whether a column looks like a "group" or a "context", and the number of its values."""
    head = cells.iloc[:200].dropna().astype(str)
    if head.str.contains(r"\d[.,]\d*[1-9]").any():
        return None
    codes, levels = pd.factorize(cells.iloc[:_ROWS])
    count = len(levels)
    reason = table.set_aside.get(name, "")
    if not 1 < count <= len(codes) / 1.5 or reason == DATES or _CLOCK.search(name):
        return None
    is_numeric = name in table.variables and not table.levels[table.variables.index(name)]  # even with marks like NA
    is_numbered = is_numeric or bool(head.str.fullmatch(r"\d+(\.0)?").all())
    is_in_runs = is_numbered and count > 2 and np.count_nonzero(np.diff(codes)) < count
    is_named = "identifier" in reason or _UNIT.search(name) or re.search(r"(?i)(^|[\W_])id$", name)
    if not (is_named or is_in_runs or _SITE.search(name) or (count > KEPT_LEVELS and not is_numbered)):
        return None
    if reason == LEFT_OUT and max(clustering(values, codes) for values in table.values[:100, :_ROWS]) < _EVIDENT:
        return None  # the user dropped the column, and no variable is clustered by it
    is_few = count < MIN_ROWS or (count <= KEPT_LEVELS and _SITE.search(name) and 5 * count <= len(codes))
    return "context" if is_few else "group", count


def _column_of_counts(frame: pd.DataFrame, table: Table) -> str | None:
    """A frequency table has whole numbers in one column, beside patterns of categories that each occur once."""
    named = [name for name in table.variables if _COUNT.fullmatch(name)]
    numeric = [column.name for column in table.columns if not column.categories]
    name = next(iter(named or numeric), None)
    patterns = [column for column in table.columns if column.name != name and column.name in frame.columns]
    if name is None or len(patterns) < 2 or not all(column.categories for column in patterns):
        return None
    # If the rows were single observations, some pattern would repeat by chance.
    is_crowded = len(frame) ** 2 > 10 * math.prod(len(column.categories) for column in patterns)
    if not (is_crowded and frame[name].astype("str").str.fullmatch(r"\d[\d,]*(\.0)?").all()):
        return None
    return None if frame.duplicated([column.name for column in patterns]).any() else name


def undeclared_design(frame: pd.DataFrame, table: Table, design: DesignOptions, units: np.ndarray) -> Iterator[Notice]:
    """`table` has the rows of `frame`, and `units` numbers each row's declared unit."""
    others = [name for name in frame.columns if name not in design.columns]
    suspects = {name: found for name in others if (found := _labelling(name, frame[name], table))}
    group = next((name for name, (kind, _) in suspects.items() if kind == "group" and not design.group), None)
    for name, (kind, count) in suspects.items():
        if name == group:
            message = f"{name!r} seems to identify {count:,} units, whose rows are dependent and give false edges"
            yield Notice(Topic.UNDECLARED_GROUP, Severity.WARNING, message, (name,), f"add {_option('group', name)}")
        elif kind == "context" and not design.group:
            message = f"{name!r} looks like a label for {count} sites or batches, which can confound many variables"
            remedy = f"if it is, add {_option('context', name)}"
            yield Notice(Topic.UNDECLARED_CONTEXT, Severity.WARNING, message, (name,), remedy)
    if design.is_series:
        return
    if counts := _column_of_counts(frame, table):
        message = f"each pattern of the other columns occurs once, so {counts!r} may say how often it was seen"
        remedy = f"if so, add {_option('weights', counts)}"
        yield Notice(Topic.UNDECLARED_WEIGHTS, Severity.WARNING, message, (counts,), remedy)
    dates = [name for name in others if table.set_aside.get(name) == DATES and frame[name].nunique() >= MIN_ROWS / 2]
    clock = next((name for name in (*dates, *others) if name in dates or _CLOCK.search(name)), None)
    options = _option("time", clock) if clock else "--lags auto"
    if group:
        options = f"{_option('group', group)} {options}"
    if serial := _serial_columns(table, _strata(frame, units, [*design.context, *suspects])):
        message = f"consecutive rows are correlated in {listed(serial)}; trends and autocorrelation give false edges"
        remedy = f"if the rows are in time order, add {options}"
        yield Notice(Topic.SERIAL_ROWS, Severity.WARNING, message, tuple(serial), remedy)
    elif dates:
        message = f"{dates[0]!r} holds dates, but the rows are treated as independent"
        remedy = f"if they are a time series, add {options}"
        yield Notice(Topic.UNDECLARED_TIME, Severity.WARNING, message, (dates[0],), remedy)
