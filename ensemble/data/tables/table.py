"""The typed, standardised table that every later stage reads."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from ...notices import Notice
from ...text import in_name_order
from .orders import in_natural_order

# The kinds of whole table, which experts declare that they can take.
CONTINUOUS, CATEGORICAL, MIXED = KINDS = ("continuous", "categorical", "mixed")
FEWEST_NAMED = 5  # the label of a category with fewer rows is not stored with a run
CONSTANT = "it is constant"  # the reason for setting such a column aside
_ORDERING_ROWS = 5000


def kind_of(levels: np.ndarray) -> str:
    if levels.all():
        return CATEGORICAL
    return MIXED if levels.any() else CONTINUOUS


def decoded(codes: np.ndarray, numbers: Sequence[float]) -> np.ndarray:
    """The number that each category code stands for, or NaN where the code is missing."""
    return np.append(numbers, np.nan)[np.nan_to_num(codes, nan=-1).astype(int)]


def order_by_values(values: np.ndarray) -> np.ndarray:
    """An order of the variables (the rows of `values`) that depends on neither their names nor their places.

    Random draws are dealt out in it, so that renaming a column changes none of them.
    """
    thinned = np.nan_to_num(values[:, :: 1 + values.shape[1] // _ORDERING_ROWS].astype(float))
    return np.argsort(thinned @ np.sin(np.arange(thinned.shape[1]) ** 2.0), kind="stable")


class Kind(StrEnum):
    CONTINUOUS = "continuous"
    ZERO_INFLATED = "zero-inflated"
    COUNT = "count"
    ORDINAL = "ordinal"
    CATEGORICAL = "categorical"


class Role(StrEnum):
    MEASURED = "measured"
    CONTEXT = "context"  # set by the study's design, so that nothing in the table causes it
    # These three get no lags and no detrending in a series. They are judged on the rows as observed.
    CALENDAR = "calendar"  # decided by the time alone, so that nothing in the table causes it either
    SHARED = "shared"  # the same for all units of a panel, whose shared shocks are removed
    FIXED = "fixed"  # the same throughout a unit, apart from rising with the time, as an age does


@dataclass(frozen=True)
class Scale:
    """How a numeric variable's values came from the user's: `transform`, minus `centre`, divided by `unit`."""

    transform: str = "none"
    unit: float = 1.0
    centre: float = 0.0
    # Some of the user's values in rising order, each with what `transform` made of it.
    knots: tuple[tuple[float, float], ...] = field(default=(), repr=False, compare=False)


class Form(StrEnum):
    NOISE = "noise"  # for a column that adds nothing to its `columns`, and would only disturb the search
    MARTINGALE = "martingale"  # for an event, whose follow-up time is in `columns`
    LOG_RATIO = "log-ratio"  # for one of the `columns` that are shares of a whole


@dataclass(frozen=True)
class StandIn:
    """What the experts see in place of a variable. Effects and pictures use the variable itself."""

    form: Form
    columns: tuple[str, ...] = ()
    censored: str = ""  # of an event: the category that means that it was not seen


@dataclass(frozen=True)
class Variable:
    name: str
    kind: Kind
    categories: tuple[str, ...] = ()  # the label of each code; empty where the values are z-scores
    scale: Scale = Scale()
    numbers: tuple[float, ...] = ()  # what each code stands for, where the categories have an order
    parts: tuple[str, ...] = ()  # the dummy columns or the items that it was made from
    is_coarse: bool = False  # tied values stand for distinct latent ones, which each resample draws
    role: Role = Role.MEASURED
    targets: tuple[str, ...] = ()  # of a condition: the variables that it is known to act on
    lag: int = 0  # steps into the past
    origin: str = ""  # of a lagged variable: its unlagged name
    stand_in: StandIn | None = None

    @property
    def is_derived(self) -> bool:
        """Whether its edges are known from how it was computed, so that none are sought."""
        return self.stand_in is not None and self.stand_in.form is Form.NOISE

    @property
    def is_ordered(self) -> bool:
        """Whether it has more than two categories, which are no mere codes."""
        return len(self.numbers) > 2 and self.kind is not Kind.CATEGORICAL

    @property
    def levels_in_order(self) -> list[str]:
        ranks = self.numbers or range(len(self.categories))
        return [label for _, label in sorted(zip(ranks, self.categories))]

    @property
    def labels_as_shown(self) -> list[str]:
        """In their order if they have one, and otherwise as their words suggest."""
        return self.levels_in_order if self.numbers else in_natural_order(self.categories)

    @property
    def is_given(self) -> bool:
        """Whether the row's other variables cannot have caused it."""
        return self.role in (Role.CONTEXT, Role.CALENDAR) or self.lag > 0

    @property
    def is_untimed(self) -> bool:
        """Whether it is judged on the rows as observed alone, since the design would leave nothing of it."""
        return self.role in (Role.CALENDAR, Role.SHARED, Role.FIXED)


class Source(NamedTuple):
    """Rows that an effect is estimated from."""

    table: Table
    periods: np.ndarray | None = None  # each row's step, where there are to be period fixed effects
    omits_own_past: bool = False  # of the cause and the outcome, in a series


@dataclass(frozen=True, eq=False)
class RowStructure:
    """How the rows came about. These are independent, and each other design is a subclass."""

    clusters: np.ndarray | None = None  # of each row, numbered from 0. Only rows of one cluster depend on each other.
    left_out: int = 0  # rows that were read, but add nothing
    weights: np.ndarray | None = None  # of a survey
    error_of_lags: float = 1.0  # a slope on a lag has this many times the standard error that the rows suggest

    why_left_out: ClassVar[str] = "empty or duplicated"
    clusters_are: ClassVar[str] = "units"
    has_fixed_effects: ClassVar[bool] = False  # whether an effect is estimated within the clusters

    def resampled(self, rows: int, draw: Callable[[int], np.ndarray], most: int) -> np.ndarray:
        """The rows of one resample. `draw` chooses among so many things, which here are whole clusters, if any."""
        if self.clusters is None:
            return draw(rows)
        ends = np.cumsum(np.bincount(self.clusters))
        members = np.split(np.argsort(self.clusters, kind="stable"), ends[:-1])
        drawn = np.concatenate([members[cluster] for cluster in draw(len(members))])
        return np.sort(drawn[:most])

    def representative_rows(self, rows: int, most: int) -> np.ndarray:
        """The rows that new data are compared with."""
        return np.arange(0, rows, 1 + (rows - 1) // most)

    def levels(self, table: Table) -> list[Table]:
        """The tables that experts are fitted to. All have every variable, and nearly independent rows."""
        return [table]

    def sources(self, table: Table, cause: int, outcome: int) -> list[Source]:
        """The rows for the effect of one variable on another. The first gives the estimate."""
        return [table.source or Source(table)]


@dataclass(frozen=True, eq=False)
class Table:
    """Variables in name order. `values` is variables x rows: z-scores or category codes, NaN if missing."""

    columns: tuple[Variable, ...]
    values: np.ndarray
    structure: RowStructure = RowStructure()
    set_aside: dict[str, str] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()
    source: Source | None = None  # all rows as they were read, where the search for a graph needed them changed
    items: Table | None = None  # of its scales, in the same rows

    @classmethod
    def of(
        cls,
        pairs: Iterable[tuple[Variable, np.ndarray]],
        structure: RowStructure,
        set_aside: dict[str, str],
        notices: tuple[Notice, ...],
    ) -> Table:
        """A table from variables with their values, given in any order."""
        by_name = {column.name: (column, values) for column, values in pairs}
        columns, rows = zip(*(by_name[name] for name in in_name_order(by_name)))
        values = np.array(rows, np.float32)
        values[np.isnan(values)] = np.nan  # one bit pattern, for the hashes
        return cls(columns, values, structure, set_aside, notices)

    def with_notices(self, *notices: Notice) -> Table:
        return replace(self, notices=(*self.notices, *notices))

    def with_rows(self, is_kept: np.ndarray) -> Table:
        clusters = self.structure.clusters
        left_out = self.structure.left_out + int((~is_kept).sum())
        if clusters is not None:
            clusters = np.unique(clusters[is_kept], return_inverse=True)[1]
        weights = None if self.structure.weights is None else self.structure.weights[is_kept]
        structure = replace(self.structure, clusters=clusters, left_out=left_out, weights=weights)
        return replace(self, values=self.values.compress(is_kept, axis=1), structure=structure)

    def with_roles(self, roles: Mapping[str, Role]) -> Table:
        columns = tuple(replace(column, role=roles.get(column.name, column.role)) for column in self.columns)
        return replace(self, columns=columns) if roles else self

    def of_variables(self, places: Sequence[int]) -> Table:
        return replace(self, columns=tuple(self.columns[place] for place in places), values=self.values[list(places)])

    def at_levels(self) -> list[Table]:
        """The tables that experts are fitted to."""
        return self.structure.levels(self)

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @cached_property
    def categories(self) -> tuple[tuple[str, ...], ...]:
        return tuple(column.categories for column in self.columns)

    @cached_property
    def value_order(self) -> np.ndarray:
        return order_by_values(self.values)

    @property
    def rows(self) -> int:
        return self.values.shape[1]

    @cached_property
    def levels(self) -> np.ndarray:
        return np.array([len(names) for names in self.categories], np.int64)

    @property
    def kind(self) -> str:
        return kind_of(self.levels)

    @cached_property
    def data_hash(self) -> str:
        """A hash of the names, labels and values. Runs store it, so its recipe never changes."""
        digest = hashlib.sha256(json.dumps([self.variables, self.categories]).encode())
        digest.update(np.ascontiguousarray(self.values).data)
        return digest.hexdigest()

    @cached_property
    def source_hash(self) -> str:
        """What a run stores to recognise its table."""
        return self.data_hash

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that a fit can see, which leaves out the user's units."""
        design = [(column.kind, column.numbers, column.is_coarse, column.role, column.lag) for column in self.columns]
        stand_ins = [repr(column.stand_in) for column in self.columns if column.stand_in]
        clusters = b"" if self.structure.clusters is None else self.structure.clusters.tobytes()
        return hashlib.sha256(json.dumps([self.data_hash, design, *stand_ins]).encode() + clusters).hexdigest()
