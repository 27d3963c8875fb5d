"""A series, followed further into the past.

An effect at lag 2 passes through lag 1, whose own causes lie further back than the run looked. The links are the same
at every step, so the graph and the table are both repeated backwards.
"""

from dataclasses import replace

import numpy as np

from ..tables.table import Role, Table
from ..text import lagged
from .draws import Draw


def with_longer_past(table: Table, draws: list[Draw], steps: int) -> tuple[Table, list[Draw]]:
    """The new variables come last, so the others keep their places."""
    columns = list(table.columns)
    values = list(table.values)
    place = {(column.origin or column.name, column.lag): k for k, column in enumerate(columns)}
    longest = max(column.lag for column in columns)
    origins = [column.origin for column in columns if column.lag == 1]
    now = np.nan_to_num(table.values[[place[name, 0] for name in origins]])
    before = np.nan_to_num(table.values[[place[name, 1] for name in origins]])
    follows = np.r_[False, (before[:, 1:] == now[:, :-1]).all(axis=0)]  # no gap or unit's start lies between
    for lag in range(longest + 1, longest + steps + 1):
        for name in origins:
            nearer = place[name, lag - 1]
            place[name, lag] = len(columns)
            columns.append(replace(columns[nearer], name=lagged(name, lag), lag=lag))
            values.append(np.where(follows, np.roll(values[nearer], 1), np.nan))

    def earlier(node: int, back: int) -> int:
        column = columns[node]
        return node if column.role is Role.CONTEXT else place[column.origin or column.name, column.lag + back]

    def repeated(pairs: frozenset[tuple[int, int]]) -> frozenset[tuple[int, int]]:
        return frozenset((earlier(a, back), earlier(b, back)) for a, b in pairs for back in range(steps + 1))

    longer = replace(table, columns=tuple(columns), values=np.array(values))
    return longer, [Draw(repeated(draw.edges), repeated(draw.confounded)) for draw in draws]
