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
    columns, values = list(table.columns), list(table.values)
    place = {(own.origin or own.name, own.lag): k for k, own in enumerate(columns)}
    longest, origins = max(own.lag for own in columns), [own.origin for own in columns if own.lag == 1]
    now, before = (np.nan_to_num(table.values[[place[name, lag] for name in origins]]) for lag in (0, 1))
    follows = np.r_[False, (before[:, 1:] == now[:, :-1]).all(axis=0)]  # no gap or unit's start lies between
    for lag in range(longest + 1, longest + steps + 1):
        for name in origins:
            nearer, place[name, lag] = place[name, lag - 1], len(columns)
            columns.append(replace(columns[nearer], name=lagged(name, lag), lag=lag))
            values.append(np.where(follows, np.roll(values[nearer], 1), np.nan))

    def earlier(node: int, back: int) -> int:
        own = columns[node]
        return node if own.role is Role.CONTEXT else place[own.origin or own.name, own.lag + back]

    def repeated(pairs: frozenset[tuple[int, int]]) -> frozenset[tuple[int, int]]:
        return frozenset((earlier(a, back), earlier(b, back)) for a, b in pairs for back in range(steps + 1))

    longer = replace(table, columns=tuple(columns), values=np.array(values))
    return longer, [Draw(*map(repeated, draw)) for draw in draws]
