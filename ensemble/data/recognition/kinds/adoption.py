"""A policy that some units adopt at some time, and keep."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..classes import products_of_flags
from ..clocks import coarseness, readable, whole_units
from ..glance import Glance, Recogniser
from ..names import any_of, has_word, is_named
from ..structure import Finding
from .formulas import only_causes

_PERIOD = any_of(r"post\w* aft\w* pre before period")
_FEWEST_PERIODS = 2  # after a lone adoption
_MOST_REVERTING = 0.1  # for each unit that adopts


def _is_a_period(glance: Glance, name: str) -> bool:
    return (
        coarseness(glance, name) is not None or has_word(name, _PERIOD) or is_named(name, r"(?:y|d|yr) \d\d(?:\d\d)?")
    )


def _adoptions(values: np.ndarray, units: np.ndarray, times: np.ndarray) -> pd.Series | None:
    """When each adopting unit switched, if all switch one way, and not all at once."""
    cells = pd.Series(values).groupby([units, times]).mean().dropna()
    if cells.between(0, 1, inclusive="neither").mean() > _MOST_REVERTING / 2:
        return None
    moves = cells.round().groupby(level=0).diff()
    forward, back = sorted((moves[moves > 0], moves[moves < 0]), key=len, reverse=True)
    if forward.empty or len(back) > _MOST_REVERTING * len(forward) or (cells.groupby(level=1).nunique() < 2).all():
        return None
    if len(forward) == 1 and min(cells.round().value_counts()) < _FEWEST_PERIODS:
        return None
    return forward.index.to_frame(index=False)[1]


class Adoption(Recogniser):
    kind = "adoption"

    def recognised(self, glance: Glance) -> Iterator[Finding]:
        yield from self._in_a_panel(glance)
        for name, a, b in products_of_flags(glance.variables()):
            periods = [part for part in (a, b) if _is_a_period(glance, part)]
            if len(periods) == 1 and name not in glance.found(self.kind) and glance.may_cause((a, b), name):
                period, group = (a, b) if a in periods else (b, a)
                yield Finding(
                    self.kind,
                    (name, group, period),
                    f"{name} marks one group in {group} during one period in {period}",
                    f"they are its only causes, and nothing causes {period}",
                    rules=only_causes(name, (group, period))
                    | {"exogenous": [period], "forbidden_adjacencies": [[period, group]]},
                )

    def _in_a_panel(self, glance: Glance) -> Iterator[Finding]:
        unit, clock_names = glance.design.group, glance.found("time")
        if unit is None or not clock_names:
            return
        rows, units = whole_units(glance, unit)
        if (clock := readable(glance, clock_names, rows, units)) is None:
            return
        for name, column in glance.columns_at(rows).items():
            if len(column.categories) == 2 and (times := _adoptions(column.values, units, clock.positions)) is not None:
                when = "at one time" if times.nunique() == 1 else f"at {times.nunique()} different times"
                evidence = f"{len(times)} of {units.max() + 1} units switch {name} {when}, and keep it"
                yield Finding(self.kind, (name,), evidence, "it is a lasting change")
