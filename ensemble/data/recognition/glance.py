"""The table as those who recognise its design see it: a sample of its rows, and what is found so far."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from ..designs.cells import labels_of
from ..designs.clock import Clock
from ..designs.options import DesignOptions
from ..knowledge.rules import COLUMN_RULES, Knowledge, RuleBook
from ..tables.columns import Column
from ..tables.options import TableOptions
from ..tables.reading import LEFT_OUT, glance_at_columns
from .structure import Finding, Structure

ROWS = 5000
_MOST_CELLS, _FEWEST_ROWS = 1_000_000, 1500
_STRETCHES = 10
MOST_UNPLACED = 0.03  # the share of rows that may lack their unit or their time


def _stretches(rows: int, most: int) -> np.ndarray:
    """Evenly spread stretches of rows, which show both the table's range and how neighbours relate."""
    if rows <= most:
        return np.arange(rows)
    length = most // _STRETCHES
    return (np.linspace(0, rows - length, _STRETCHES).astype(int)[:, None] + np.arange(length)).ravel()


def _ordered(columns: dict[str, Column]) -> dict[str, np.ndarray]:
    return {name: values for name, column in columns.items() if (values := column.as_numbers) is not None}


class Glance:
    def __init__(self, frame: pd.DataFrame, reading: TableOptions, design: DesignOptions, known: Knowledge) -> None:
        self.frame = frame
        self.reading = replace(reading, drop=(*reading.drop, *design.columns))
        self.declared = design
        self.known = known
        self.structure = Structure()
        self.design = design  # with what is recognised so far
        self.rows = _stretches(len(frame), max(_FEWEST_ROWS, min(ROWS, _MOST_CELLS // max(frame.shape[1], 1))))
        self.sample = frame if len(self.rows) == len(frame) else frame.iloc[self.rows]
        self.columns, self.set_aside = glance_at_columns(self.sample, self.reading)
        self._numbers = _ordered(self.columns)
        self.clocks: dict[bool, list[str]] = {}  # kept by `clocks`
        self.times: dict[tuple[tuple[str, ...], bytes], Clock | None] = {}  # kept by `readable`
        self._codes: dict[str, np.ndarray] = {}

    def add(self, finding: Finding) -> None:
        self.structure = Structure((*self.structure.findings, finding))
        self.design = Structure((finding,)).applied_to(self.design)

    def found(self, *kinds: str) -> list[str]:
        """The columns of the findings of these kinds."""
        return [name for finding in self.structure.used if finding.kind in kinds for name in finding.columns]

    @property
    def with_known_causes(self) -> list[str]:
        return [effect for finding in self.structure.used for _, effect in finding.rules.get("required", ())]

    @cached_property
    def spoken_for(self) -> set[str]:
        """The columns whose place in the graph the user has stated, so that they must stay variables."""
        stated = ("required", "hidden_causes", "beliefs", *COLUMN_RULES)
        names = {name for key, names in self.known.names_in_rules() if key in stated for name in names}
        targets = self.declared.targets if isinstance(self.declared.targets, dict) else {}
        return names.union(*targets.values(), self.declared.survival, *self.declared.scales.values())

    @cached_property
    def may_describe_rows(self) -> list[str]:
        """Leaving a column out of the graph does not make the rows independent, so those count too."""
        taken = {*self.spoken_for, *self.declared.columns, *self.reading.continuous}
        return [name for name in self.frame.columns if name not in taken]

    def is_left_out(self, name: str) -> bool:
        return self.set_aside.get(name) == LEFT_OUT

    def variables(self, *, also_derived: bool = False) -> dict[str, Column]:
        """The columns that no finding has taken."""
        structure = self.structure
        plan = structure.plan(is_series=False)
        taken = {*self.design.columns, *structure.identifiers, *(() if also_derived else plan.columns)}
        return {name: column for name, column in self.columns.items() if name not in taken}

    def numbers(self, *, also_derived: bool = False) -> dict[str, np.ndarray]:
        """Those of the `variables` whose values have an order."""
        variables = self.variables(also_derived=also_derived)
        return {name: values for name, values in self._numbers.items() if name in variables}

    def columns_at(self, rows: np.ndarray) -> dict[str, Column]:
        """The `variables` in other rows."""
        variables = self.variables()
        if len(self.rows) == len(self.frame):
            return {name: replace(column, values=column.values[rows]) for name, column in variables.items()}
        columns = glance_at_columns(self.frame.iloc[rows], self.reading)[0]
        return {name: column for name, column in columns.items() if name in variables}

    def codes(self, name: str) -> np.ndarray:
        """For all rows, a number for each value by its first appearance, or -1 where it is missing."""
        if name not in self._codes:
            self._codes[name] = self._coded(self.frame[name])
        return self._codes[name]

    def codes_at(self, name: str, rows: np.ndarray) -> np.ndarray:
        """The same for some rows, without the cost of all."""
        return self.codes(name)[rows] if self.sample is self.frame else self._coded(self.frame[name].iloc[rows])

    def _coded(self, cells: pd.Series) -> np.ndarray:
        codes, values = pd.factorize(cells)
        if cells.dtype.kind in "iufMmb" and not self.reading.missing:
            return codes
        is_value = (labels_of(pd.Series(values), self.reading) != "").to_numpy()
        return np.append(np.where(is_value, np.cumsum(is_value) - 1, -1), -1)[codes]

    def is_nearly_complete(self, name: str) -> bool:
        """Whether few enough rows lack a value that they could be left out."""
        return bool(np.mean(self.codes_at(name, self.rows) < 0) <= MOST_UNPLACED)

    @cached_property
    def _prohibitions(self) -> RuleBook:
        rules = {
            key: getattr(self.known, key) for key in ("tiers", "forbidden", "forbidden_adjacencies", *COLUMN_RULES)
        }
        return Knowledge(**rules).rule_book(list(self.columns))

    def may_cause(self, causes: Iterable[str], effect: str) -> bool:
        """Whether the user's knowledge allows all these edges."""
        return not self._prohibitions.on(*((cause, effect) for cause in causes))


class Recogniser(ABC):
    """One kind of design."""

    kind: ClassVar[str]

    def declared(self, glance: Glance) -> Iterator[Finding]:
        """What the user's options say of this kind."""
        yield from ()

    @abstractmethod
    def recognised(self, glance: Glance) -> Iterator[Finding]:
        """Each finding is added to the glance before the next is asked for."""

    def as_declared(self, option: str, *columns: str) -> Finding:
        return Finding(self.kind, columns, "you declared it", declared_by=option)
