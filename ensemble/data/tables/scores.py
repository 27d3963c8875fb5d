"""The score of a scale: the mean of its items."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from .columns import Column
from .orders import by_words
from .table import Table, decoded


def answers(columns: Mapping[str, Column]) -> dict[str, np.ndarray]:
    """The columns that have an order, as numbers. Words such as agree and disagree count from 1, alike in all."""
    steps = {name: by_words(column.categories) for name, column in columns.items() if column.as_numbers is None}
    used = sorted({step for of_column in steps.values() for step in of_column})
    found = {}
    for name, column in columns.items():
        if (numbers := column.as_numbers) is not None:
            found[name] = numbers
        elif steps[name]:
            found[name] = decoded(column.values, [used.index(step) + 1 for step in steps[name]])
    return found


def require_answers(items: Mapping[str, Column]) -> np.ndarray:
    """Items x rows."""
    found = answers(items)
    if unordered := [name for name in items if name not in found]:
        raise InputError(f"the values of the item {unordered[0]!r} have no known order; give it with --ordinal")
    return np.array(list(found.values()))


@dataclass(frozen=True)
class Score:
    """score = level + the mean of weight * (item - centre), over the items that a row has.

    Centring keeps a skipped item from moving the score by that item's own level.
    """

    items: tuple[str, ...]
    weights: tuple[float, ...]  # negative for a reversed item
    centres: tuple[float, ...]
    level: float

    def of(self, columns: Mapping[str, Column]) -> np.ndarray:
        items = require_answers({item: columns[item] for item in self.items}).T
        terms = (items - self.centres) * self.weights
        answered = np.count_nonzero(~np.isnan(terms), axis=1)
        return self.level + np.nansum(terms, axis=1) / np.where(answered, answered, np.nan)


def with_items_aside(table: Table, scales: Mapping[str, Score]) -> Table:
    """The items stop being variables, but stay at hand for questions that name one."""
    joined = [column for column in table.columns if column.name in scales]
    reasons = {item: f"it is an item of {column.name!r}" for column in joined for item in column.parts}
    if not reasons:
        return table
    is_item = np.isin(table.variables, list(reasons))
    rest, items = (table.of_variables(np.flatnonzero(marks).tolist()) for marks in (~is_item, is_item))
    source = table.source and table.source._replace(table=with_items_aside(table.source.table, scales))
    return replace(rest, set_aside=table.set_aside | reasons, items=items, source=source)
