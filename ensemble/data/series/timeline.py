"""Where each row of a series stands in time."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..designs.clock import Clock
from ..designs.levels import unit_means


@dataclass(frozen=True, eq=False)
class Timeline:
    """Rows in order of unit and time. Only observations that are yet to be averaged may share a step of a unit."""

    units: np.ndarray
    clock: Clock

    def __len__(self) -> int:
        return len(self.units)

    @property
    def steps(self) -> np.ndarray:
        return self.clock.steps

    @property
    def is_panel(self) -> bool:
        return bool(self.units.any())

    @property
    def has_repeats(self) -> bool:
        return bool((np.diff(self._moments) == 0).any())

    @property
    def longest(self) -> int:
        """The most rows that one unit has."""
        return int(np.bincount(self.units).max())

    @cached_property
    def _moments(self) -> np.ndarray:
        """One rising number for each unit and step."""
        return self.units * (int(self.steps.max()) + 1) + self.steps

    def earlier(self, lag: int | np.ndarray, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
        """For each of `rows`, the row `lag` steps before it in its unit, or -1. A negative lag looks ahead."""
        wanted = self._moments[rows] - lag
        place = np.minimum(np.searchsorted(self._moments, wanted), len(self) - 1)
        is_there = (self._moments[place] == wanted) & (self.units[place] == self.units[rows])
        return np.where(is_there, place, -1)

    def shifted(self, values: np.ndarray, lag: int) -> np.ndarray:
        place = self.earlier(lag)
        return np.where(place >= 0, values[..., place], np.nan)

    def changes(self, values: np.ndarray) -> np.ndarray:
        return values - self.shifted(values, 1)

    def centred(self, values: np.ndarray) -> np.ndarray:
        """The values (variables x rows) minus each unit's mean."""
        return values - unit_means(values, self.units)[:, self.units]

    def period_means(self, values: np.ndarray) -> np.ndarray:
        """For each of variables x rows, the mean over all units at the row's step."""
        periods = np.unique(self.steps, return_inverse=True)[1]
        return unit_means(values, periods)[:, periods]

    def of_rows(self, rows: slice | np.ndarray) -> "Timeline":
        return Timeline(np.unique(self.units[rows], return_inverse=True)[1], self.clock.of_rows(rows))
