"""A series as a table, together with the steps that it was laid out from."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from ...errors import InputError
from ...text import lagged
from ..tables.table import Role, RowStructure, Table, Variable
from .panels import error_of_lags
from .plan import SeriesPlan
from .structure import Panel, Series, blocks_of
from .timeline import Timeline


@dataclass(frozen=True, eq=False)
class Steps:
    """A table whose rows follow each other in time."""

    table: Table
    timeline: Timeline

    @property
    def varying(self) -> list[int]:
        """The variables that are detrended."""
        return [place for place, column in enumerate(self.table.columns) if column.role is Role.MEASURED]

    @property
    def measured(self) -> list[int]:
        """Those that also get lags."""
        return [place for place in self.varying if not self.table.columns[place].is_derived]

    def at_lag(self, name: str, lag: int, rows: np.ndarray) -> tuple[Variable, np.ndarray]:
        """A variable as it was `lag` steps before each of `rows`, which must all have that lag."""
        place = self.table.variables.index(name)
        column = self.table.columns[place]
        if lag:
            column = replace(column, name=lagged(name, lag), lag=lag, parts=(), origin=name)
            if column.name in (*self.table.variables, *self.table.set_aside):
                raise InputError(f"the column {column.name!r} has the name that a lag of {name!r} needs; rename it")
        return column, self.table.values[place, self.timeline.earlier(lag, rows)]

    def rows_with(self, lags: Iterable[int]) -> np.ndarray:
        """The rows whose unit has a row at each of these lags."""
        is_whole = np.ones(len(self.timeline), bool)
        for lag in set(lags):
            is_whole &= self.timeline.earlier(lag) >= 0
        return np.flatnonzero(is_whole)

    def structure_of(self, rows: np.ndarray) -> RowStructure:
        blocks = blocks_of(np.arange(len(rows)))
        left_out = self.table.structure.left_out + self.table.rows - len(rows)
        if not self.timeline.is_panel:
            return Series(blocks, left_out)
        return Panel(blocks, left_out, error_of_lags=error_of_lags(self.timeline, self.table.values[self.measured]))

    def with_roles(self, roles: Mapping[str, Role]) -> "Steps":
        return Steps(self.table.with_roles(roles), self.timeline)


@dataclass(frozen=True, eq=False)
class History:
    observations: Steps  # before averaging and detrending
    detrended: Steps  # averaged to steps, and detrended
    plan: SeriesPlan
    # Each marks the steps of a context, of one side of a break, or else of one half.
    regimes: Mapping[str, np.ndarray] = field(default_factory=dict)

    @property
    def rows(self) -> np.ndarray:
        """The steps for which every lag is observed. They are the table's rows."""
        return self.detrended.rows_with(lag for lags in self.plan.lags.values() for lag in lags)


@dataclass(frozen=True, eq=False, kw_only=True)
class SeriesTable(Table):
    history: History
    follows_its_plan: ClassVar[bool] = True  # whether `unrolled_again` would make it from its plan

    @cached_property
    def source_hash(self) -> str:
        """A hash of the observations, which does not depend on how a processor rounds the detrending."""
        observations = self.history.observations
        times = [observations.timeline.units.astype(np.int64), observations.timeline.steps]
        return hashlib.sha256(observations.table.data_hash.encode() + np.array(times).tobytes()).hexdigest()
