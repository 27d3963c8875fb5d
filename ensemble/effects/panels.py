"""Which of two effects a panel can tell: that of a lasting change, or that of one step given the past."""

import numpy as np

from ..data.tables.table import Source
from .rows import Rows

_FEWEST_WAVES = 8  # with fewer, holding the past fixed within a unit is itself biased (Nickell 1981)
_SLOW = 0.8


def _memory(source: Source, name: str) -> float:
    """The correlation of a variable with its last value, beyond the levels of units and periods."""
    table = source.table
    assert table.structure.units is not None and source.periods is not None
    values = table.values[table.variables.index(name)]
    known = np.flatnonzero(~np.isnan(values))
    units, periods = (
        np.unique(labels[known], return_inverse=True)[1] for labels in (table.structure.units, source.periods)
    )
    left = Rows(known, {}, np.ones(len(known)), units, periods, is_within=True).deviations(values[known])
    follows = np.diff(units) == 0
    now, before = left[1:][follows], left[:-1][follows]
    return float(now @ before / (np.linalg.norm(now) * np.linalg.norm(before) + 1e-12))


def _is_adopted(source: Source, name: str) -> bool:
    """Whether a column with two values changes at most once in each unit."""
    table = source.table
    assert table.structure.units is not None
    place = table.variables.index(name)
    is_known = ~np.isnan(table.values[place])
    values, units = table.values[place, is_known], table.structure.units[is_known]
    switches = np.bincount(units[1:], (np.diff(values) != 0) & (np.diff(units) == 0))
    return bool(table.levels[place] == 2 and switches.max() <= 1)


def shows_lasting_changes(source: Source, cause: str, outcome: str) -> bool:
    """Where values move slowly or waves are few, single steps hold too little of the change."""
    assert source.table.structure.units is not None
    is_short = np.median(np.bincount(source.table.structure.units)) < _FEWEST_WAVES
    return bool(is_short or _is_adopted(source, cause) or max(_memory(source, cause), _memory(source, outcome)) > _SLOW)
