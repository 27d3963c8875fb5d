"""The numeric columns of a series, which can be detrended, and the table after detrending."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...errors import InputError
from ...notices import Notice, Severity, Topic
from ...text import listed
from ..designs.levels import as_numeric, is_clustered, is_flat, rescaled
from ..tables.table import Role, Table, Variable
from .detrending import detrending_in_words
from .plan import Detrending
from .table import Steps


@dataclass(frozen=True, eq=False)
class Quantities:
    steps: Steps
    numeric: Mapping[str, tuple[Variable, np.ndarray]]
    constant: tuple[str, ...]  # within each unit
    notices: tuple[Notice, ...]

    @classmethod
    def of(cls, steps: Steps, indicators: Collection[str] = ()) -> "Quantities":
        """A binary column counts as numeric only if it is clustered by unit, or is among the `indicators`."""
        timeline = steps.timeline
        numeric = {}
        constant = []
        notices = []
        for column, values in zip(steps.table.columns, steps.table.values):
            if column.is_untimed:
                continue
            if timeline.is_panel and is_flat(timeline.centred(values[None])[0], values):
                constant.append(column.name)
                continue
            needs_centring = timeline.is_panel and is_clustered(column, values, timeline.units)
            has_numbers = len(column.numbers) > 2 or not column.categories or column.name in indicators
            if column.role is Role.MEASURED and (needs_centring or has_numbers):
                if quantity := as_numeric(column, values):
                    numeric[column.name] = quantity
                else:
                    message = f"{column.name!r} differs between units, but is categorical and cannot be centred"
                    remedy = "its links may be false"
                    notices.append(Notice(Topic.DESIGN, Severity.WARNING, message, (column.name,), remedy))
        return cls(steps, numeric, tuple(constant), tuple(notices))

    @property
    def names(self) -> list[str]:
        return list(self.numeric)

    @cached_property
    def values(self) -> np.ndarray:
        return np.array([values for _, values in self.numeric.values()])

    def replaced(self, detrended: np.ndarray, detrending: Detrending) -> Steps:
        """The steps with the `detrended` values in the numeric columns, unless no detrending was done."""
        table = self.steps.table
        kept = {column.name: (column, values) for column, values in zip(table.columns, table.values)}
        set_aside = dict.fromkeys(self.constant, "it does not change within a unit, and unit fixed effects are removed")
        notices = [*table.notices, *self.notices]
        if self.numeric and (done := detrending_in_words(detrending, self.steps.timeline.is_panel)):
            for (name, (column, before)), after in zip(self.numeric.items(), detrended):
                if is_flat(after, before):
                    set_aside[name] = "it is constant after detrending"
                elif name in detrending.differenced:  # a first difference has lost the column's mean
                    kept[name] = rescaled(replace(column, scale=replace(column.scale, centre=0.0)), after)
                else:
                    kept[name] = rescaled(column, after)
            message = f"to detrend the series, we {', and '.join(done)}"
            notices.append(Notice(Topic.DESIGN, Severity.NOTE, message, remedy="change this with --steady"))
        pairs = [pair for name, pair in kept.items() if name not in set_aside]
        if not any(column.role is Role.MEASURED for column, _ in pairs):
            raise InputError(f"no column varies over time, apart from trend and seasonality: {listed(table.variables)}")
        return Steps(Table.of(pairs, table.structure, table.set_aside | set_aside, tuple(notices)), self.steps.timeline)
