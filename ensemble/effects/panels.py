"""Which of two effects a panel estimates best: that of a lasting change, or of a one-step change given the past."""

import numpy as np

from ..data.tables.table import Source
from .rows import Rows, renumbered

_FEWEST_WAVES = 8  # with fewer, lags together with unit fixed effects give a biased estimate (Nickell 1981)
_PERSISTENT = 0.8  # an autocorrelation


def _autocorrelation(source: Source, name: str) -> float:
    """At lag 1, after unit and period means are removed."""
    table = source.table
    values = table.values[table.variables.index(name)]
    known = np.flatnonzero(~np.isnan(values))
    units, periods = renumbered(table.structure.units, known), renumbered(source.periods, known)
    assert units is not None
    demeaned = Rows(known, {}, np.ones(len(known)), units, periods, is_within=True).deviations(values[known])
    follows = np.diff(units) == 0
    now, before = demeaned[1:][follows], demeaned[:-1][follows]
    return float(now @ before / (np.linalg.norm(now) * np.linalg.norm(before) + 1e-12))


def _is_adopted(source: Source, name: str) -> bool:
    """Whether a variable is binary and changes at most once in each unit."""
    table = source.table
    assert table.structure.units is not None
    place = table.variables.index(name)
    is_known = ~np.isnan(table.values[place])
    values, units = table.values[place, is_known], table.structure.units[is_known]
    switches = np.bincount(units[1:], (np.diff(values) != 0) & (np.diff(units) == 0))
    return bool(table.levels[place] == 2 and switches.max() <= 1)


def shows_lasting_changes(source: Source, cause: str, outcome: str) -> bool:
    """True where single steps hold too little of the change: few waves, a one-off adoption or a persistent series."""
    assert source.table.structure.units is not None
    is_short = np.median(np.bincount(source.table.structure.units)) < _FEWEST_WAVES
    if is_short or _is_adopted(source, cause):
        return True
    return max(_autocorrelation(source, cause), _autocorrelation(source, outcome)) > _PERSISTENT
