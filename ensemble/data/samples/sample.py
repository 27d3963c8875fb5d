"""What an expert is given: one resample, and statistics of it that experts share."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from ...stats.kernels.counts import Counts, new_counts, no_counts
from ...stats.kernels.entropy import new_histogram
from ...stats.kernels.gram import MAX_COLUMNS, Gram, new_gram
from ...stats.kernels.independence import IndependenceTest
from ...stats.kernels.memo import new_memo
from ...stats.kernels.near import near_in
from ...stats.kernels.score import MAX_PARENTS, Score, Shape
from ..knowledge.constraints import Constraints
from ..tables.table import CATEGORICAL, Table, kind_of
from .candidates import WIDE, candidates
from .features import Features, build_features
from .imputation import impute
from .resampling import Resample
from .ties import dither

if TYPE_CHECKING:
    import pandas as pd

T = TypeVar("T")

CURVES = 5  # spline terms per numeric variable
_SPLINE_COST = 1.5  # nats per spline term; BIC's penalty would hide most nonlinear effects
PRIOR_ROWS = 1.0  # BDeu's equivalent sample size
# Spread over a large contingency table, so small a prior would charge far too much for each occupied cell.
_FEW_LEVELS, _PRIOR_PER_CELL = 8, 0.2
SHAPE_ROWS = 4000  # a histogram of residuals gains little from more


def _imputed(table: Table, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    order = table.value_order
    coarse = [number for number, place in enumerate(order) if table.columns[place].is_coarse]
    if not coarse and not np.isnan(values).any():
        return values
    return impute(values[order], table.levels[order], rng, coarse)[np.argsort(order)]


@dataclass(eq=False)
class Sample:
    """Imputed rows. The variables are shuffled, so that an algorithm's order dependence shows as uncertainty."""

    variables: tuple[str, ...]
    values: np.ndarray  # variables x rows
    categories: tuple[tuple[str, ...], ...]
    constraints: Constraints
    origin: np.ndarray  # each variable's place in the table
    row_weight: float  # the share of cells that are neither repeated nor imputed
    seed: int
    past: Mapping[str, tuple[str, int]] = field(default_factory=dict)  # each lagged variable's origin and lag
    rows_taken: np.ndarray | None = None  # their places in the table, where they are in order
    notes: list[str] = field(default_factory=list)  # messages for the user from the expert that is being fitted
    _shared: dict[Hashable, Any] = field(default_factory=dict)

    @classmethod
    def draw(cls, table: Table, constraints: Constraints, resample: Resample) -> Sample:
        rng = resample.generator()
        rows = resample.rows_of(table, rng)
        distinct_share = np.count_nonzero(np.bincount(rows)) / len(rows)
        values = table.values.take(rows, axis=1)
        observed_share = 1 - float(np.isnan(values).mean())
        return cls.of(table, constraints, values, rng, distinct_share * observed_share)

    @classmethod
    def of(
        cls,
        table: Table,
        constraints: Constraints,
        values: np.ndarray,
        rng: np.random.Generator,
        row_weight: float = 1.0,
    ) -> Sample:
        origin = rng.permutation(table.value_order)
        return cls(
            tuple(table.variables[i] for i in origin),
            _imputed(table, values, rng)[origin],
            tuple(table.categories[i] for i in origin),
            constraints.permuted(origin),
            origin,
            row_weight,
            int(rng.integers(2**31)),
            {column.name: (column.origin, column.lag) for column in table.columns if column.lag},
        )

    @classmethod
    def in_order(cls, table: Table, max_rows: int, rng: np.random.Generator) -> Sample:
        """The table itself, unshuffled and unconstrained, for judging graphs."""
        rows = np.sort(rng.permutation(table.rows)[:max_rows])
        values = _imputed(table, table.values.take(rows, axis=1), rng)
        size = len(table.variables)
        free = Constraints.none(size)
        return cls(table.variables, values, table.categories, free, np.arange(size), 1.0, 0, rows_taken=rows)

    @property
    def size(self) -> int:
        return len(self.variables)

    @property
    def rows(self) -> int:
        return self.values.shape[1]

    @cached_property
    def levels(self) -> np.ndarray:
        return np.array([len(names) for names in self.categories], np.int64)

    @property
    def counted(self) -> bool:
        return kind_of(self.levels) == CATEGORICAL

    @cached_property
    def dither(self) -> np.ndarray:
        """Variables x rows: what to add to a residual before its density is estimated."""
        return dither(self.values, self.levels, np.random.default_rng(self.seed))

    def some_rows(self, most: int) -> slice | np.ndarray:
        """A resample's first rows are random. Those of the table itself are not, since it may be sorted."""
        if self.rows <= most or self.rows_taken is None:
            return slice(most)
        return np.sort(np.random.default_rng(self.seed).permutation(self.rows)[:most])

    def in_table_order(self, graph: np.ndarray) -> np.ndarray:
        place = np.argsort(self.origin)
        return graph[np.ix_(place, place)]

    def shared(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something once for all the experts that fit this resample."""
        if key not in self._shared:
            self._shared[key] = compute()
        return self._shared[key]

    def frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(
            {
                name: pd.Categorical.from_codes(row.astype(int), list(names)) if names else row.astype(float)
                for name, row, names in zip(self.variables, self.values, self.categories)
            }
        )

    def standardised(self, max_rows: int) -> np.ndarray:
        """Rows x variables of a continuous sample. Rows past the limit are dropped at random."""
        columns = self.features(curved=False).columns
        if self.rows > max_rows:
            columns = columns[:, np.random.default_rng(self.seed).choice(self.rows, max_rows, replace=False)]
        return columns.T.astype(np.float64)

    def features(self, curved: bool) -> Features:
        curves = CURVES if curved else 0
        return self.shared(("features", curves), lambda: build_features(self.values, self.levels, curves))

    def _gram(self, curved: bool, use_curves: bool) -> Gram:
        if self.counted:
            nothing = np.zeros(self.size, np.int64)
            return new_gram(np.zeros((1, 1)), nothing, nothing, nothing)
        features = self.features(curved)
        width = features.width if use_curves else features.own_width
        return new_gram(features.gram, features.start, features.own_width, width)

    @cached_property
    def _counts(self) -> Counts:
        if not self.counted:
            return no_counts()
        codes = self.values.astype(np.uint8)
        # Rows are merged by a random 64-bit hash, which is much faster than sorting them.
        hashes = np.zeros(self.rows, np.int64)
        for row, word in zip(codes, np.random.default_rng(0).integers(2**62, size=self.size)):
            hashes += row * word
        _, first, repeats = np.unique(hashes, return_index=True, return_counts=True)
        return new_counts(codes.take(first, axis=1), repeats.astype(np.int32), self.levels)

    @cached_property
    def test(self) -> IndependenceTest:
        return IndependenceTest(
            counted=self.counted,
            gram=self._gram(curved=False, use_curves=False),
            counts=self._counts,
            memo=new_memo(self.size),
            rows=float(self.rows),
            row_weight=self.row_weight,
        )

    def test_given_curves(self) -> IndependenceTest:
        """An independence test that also removes nonlinear effects of the conditioning variables."""
        return self.test._replace(gram=self._gram(curved=True, use_curves=True), memo=new_memo(self.size))

    def _searched(self, curved: bool) -> np.ndarray:
        """The edges that a search may add."""
        allowed = self.constraints.allowed
        if self.size <= WIDE:
            return allowed
        return self.shared(("edges", curved), lambda: allowed & candidates(self.features(curved), self.rows, allowed))

    def score(
        self, *, penalty: float, sparsity: float, straight: bool = True, curved: bool = False, shape: bool = False
    ) -> Score:
        """BDeu for categories, else BIC times `penalty`; `sparsity` times log d is charged per edge."""
        taken = self.some_rows(SHAPE_ROWS) if shape else slice(0)
        columns = self.features(curved).columns[:, taken].copy() if shape else np.empty((0, 0), np.float32)
        rows = columns.shape[1]
        near = near_in(self._searched(curved) | self.constraints.required)
        all_linear = not (curved or self.levels.any())
        return Score(
            counted=self.counted,
            use_straight=straight,
            use_curved=curved,
            straight=self._gram(curved, use_curves=False),
            curved=self._gram(curved, use_curves=True),
            counts=self._counts,
            shape=Shape(
                features=columns,
                dither=np.ascontiguousarray(self.dither[:, taken]) if shape else columns,
                residual=np.empty(rows, np.float32),
                weights=np.empty(MAX_COLUMNS),
                histogram=new_histogram(rows),
            ),
            memo=new_memo(self.size),
            rows=float(self.rows),
            row_weight=self.row_weight,
            edge_cost=float(sparsity * math.log(self.size)),
            column_cost=penalty * math.log(max(self.rows * self.row_weight, 2)) / 2,
            curve_cost=penalty * _SPLINE_COST,
            prior_rows=max(PRIOR_ROWS, _PRIOR_PER_CELL * max(float(np.median(self.levels)) - _FEW_LEVELS, 0) ** 2),
            may_cause=self._searched(curved).T.copy(),
            required=self.constraints.required,
            near=near,
            likely=near.matrix,
            scans_candidates=all_linear,
            spent=np.zeros(1, np.int64),
            gains=np.empty(self.size),
            listed=np.empty(self.size, np.int64),
            work=np.empty((MAX_PARENTS + 2, self.size)),
        )
