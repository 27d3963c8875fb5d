"""A series, laid out for an effect that takes some steps.

The cause and all that it may depend on are a row of the run's own table. So that table is moved back in time, and the
outcome is put beside it.
"""

from collections.abc import Iterable

import numpy as np

from ..data.designs.levels import rescaled
from ..data.series.table import History, SeriesTable
from ..data.tables.options import MIN_ROWS
from ..data.tables.table import Role, Table, Variable
from ..errors import InputError

_FEWEST_SWITCHES = 10  # with fewer, single steps cannot tell an effect


def _level(history: History, name: str, summed: range, rows: np.ndarray) -> tuple[Variable, np.ndarray]:
    """Of a differenced column, the changes at these lags add up to that of its level."""
    column, values = history.detrended.at_lag(name, 0, rows)
    if len(summed) == 1:
        return column, values
    return rescaled(
        column, np.sum([history.detrended.at_lag(name, lag, rows)[1] for lag in summed], axis=0, dtype=float)
    )


def is_a_switch(table: Table, cause: int) -> bool:
    """Whether a variable has two values and seldom changes, as a law does. Its own past then nearly fixes it."""
    if not isinstance(table, SeriesTable) or table.columns[cause].is_given:
        return False
    readings = table.history.readings
    place = readings.table.variables.index(table.variables[cause])
    changes = readings.timeline.changes(readings.table.values[place])
    return bool(readings.table.levels[place] == 2 and np.count_nonzero(np.nan_to_num(changes)) < _FEWEST_SWITCHES)


def looking_back(table: SeriesTable, outcome: int, lag: int, first: int, named: Iterable[tuple[str, int]]) -> Table:
    """The run's variables keep their places, `lag` steps earlier. The outcome follows, and then any `named` others.

    `first` is the shortest lag at which the cause probably acts.
    """
    history = table.history
    steady, name = history.detrended, table.variables[outcome]
    wanted = [(column.origin or column.name, column.lag + lag) for column in table.columns]
    others = [moment for moment in dict.fromkeys(named) if moment not in wanted and moment[0] in history.plan.lags]
    others = [moment for moment in others if moment != (name, 0)]
    summed = range(1 + max(lag - first, 0) * (name in history.plan.detrending.differenced))
    rows = steady.rows_with([*summed, *(steps for _, steps in (*wanted, *others))])
    if len(rows) < MIN_ROWS:
        raise InputError(
            f"only {len(rows)} rows have a past of {lag} steps and the run's own lags; {MIN_ROWS} are needed"
        )
    pairs = [
        steady.at_lag(origin, 0 if column.role is Role.CONTEXT else steps, rows)
        for column, (origin, steps) in zip(table.columns, wanted)
    ]
    pairs += [_level(history, name, summed, rows), *(steady.at_lag(*moment, rows) for moment in others)]
    columns, values = zip(*pairs)
    return Table(columns, np.array(values, np.float32), steady.structure_of(rows), table.set_aside)
