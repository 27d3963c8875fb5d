"""The table for a lagged effect in a series.

A row of the run's table holds the cause and everything that it may depend on. So that table is shifted back by the lag,
and the outcome is added as a new column.
"""

from collections.abc import Iterable

import numpy as np

from ..data.designs.levels import rescaled
from ..data.samples.views import with_numeric_columns
from ..data.series.table import History, SeriesTable, Steps
from ..data.series.unrolling import in_steps
from ..data.tables.options import MIN_ROWS
from ..data.tables.table import Role, Table, Variable
from ..errors import InputError
from .contrast import in_units

_FEWEST_SWITCHES = 10  # with fewer, one-step changes are too rare to estimate an effect from


def _level(history: History, name: str, summed: range, rows: np.ndarray) -> tuple[Variable, np.ndarray]:
    """The outcome. For a differenced column, the differences at these lags sum to the change in its level."""
    column, values = history.detrended.at_lag(name, 0, rows)
    if len(summed) == 1:
        return column, values
    differences = [history.detrended.at_lag(name, lag, rows)[1] for lag in summed]
    return rescaled(column, np.sum(differences, axis=0, dtype=float))


def is_step_change(table: Table, cause: int) -> bool:
    """Whether a variable is binary and seldom changes, as a law does. Its own lags then nearly determine it."""
    if not isinstance(table, SeriesTable) or table.columns[cause].is_given or table.columns[cause].is_untimed:
        return False
    observed = table.history.observations
    place = observed.table.variables.index(table.variables[cause])
    changes = observed.timeline.changes(observed.table.values[place])
    return bool(observed.table.levels[place] == 2 and np.count_nonzero(np.nan_to_num(changes)) < _FEWEST_SWITCHES)


def undetrended_values(table: SeriesTable, cause: int, lag: int, rows: np.ndarray) -> np.ndarray | None:
    """A numeric variable `lag` steps before each of these steps, in the user's units and before detrending.

    None if it was differenced, since the fit then sees only its changes.
    """
    history, name = table.history, table.variables[cause]
    if table.levels[cause] or name in history.plan.detrending.differenced or not table.follows_its_plan:
        return None
    steps = in_steps(history.observations, history.plan.readings_per_step)
    if name not in steps.table.variables:
        return None
    column, values = Steps(with_numeric_columns(steps.table), steps.timeline).at_lag(name, lag, rows)
    return None if column.categories else in_units(column, values)


def lagged_table(
    table: SeriesTable, outcome: int, lag: int, first: int, named: Iterable[tuple[str, int]]
) -> tuple[Table, np.ndarray]:
    """The run's variables keep their places, `lag` steps earlier. The outcome follows, and then any `named` others.

    `first` is the shortest lag at which the cause probably acts. The steps of its rows come with it.
    """
    history = table.history
    detrended, name = history.detrended, table.variables[outcome]
    wanted = [(column.origin or column.name, column.lag + lag) for column in table.columns]
    others = [moment for moment in dict.fromkeys(named) if moment not in wanted and moment[0] in history.plan.lags]
    others = [moment for moment in others if moment != (name, 0)]
    summed = range(1 + max(lag - first, 0) * (name in history.plan.detrending.differenced))
    rows = detrended.rows_with([*summed, *(steps for _, steps in (*wanted, *others))])
    if len(rows) < MIN_ROWS:
        raise InputError(f"only {len(rows)} rows have lag {lag} as well as the run's own lags; {MIN_ROWS} are needed")
    pairs = [
        detrended.at_lag(origin, 0 if column.role in (Role.CONTEXT, Role.FIXED) else steps, rows)
        for column, (origin, steps) in zip(table.columns, wanted)
    ]
    pairs += [_level(history, name, summed, rows), *(detrended.at_lag(*moment, rows) for moment in others)]
    columns, values = zip(*pairs)
    return Table(columns, np.array(values, np.float32), detrended.structure_of(rows), table.set_aside), rows
