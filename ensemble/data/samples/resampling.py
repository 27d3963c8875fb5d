"""Which rows each resample holds. A resample is described by a few numbers, never by its data."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...streams import Stream
from ..tables.table import Table

SUBSAMPLE_SHARE = 0.7


@dataclass(frozen=True)
class Resample:
    method: str
    seed: int
    index: int
    parts: int  # of a partition; 0 otherwise, so that asking for more resamples keeps the earlier ones
    max_rows: int

    def generator(self) -> np.random.Generator:
        return Stream.RESAMPLE.generator(self.seed, self.index)

    def rows_of(self, table: Table, rng: np.random.Generator) -> np.ndarray:
        return table.structure.resampled(table.rows, partial(self.rows, rng=rng), self.max_rows)

    def rows(self, total: int, rng: np.random.Generator) -> np.ndarray:
        size = min(total, self.max_rows)
        if self.method == "bootstrap":
            return rng.integers(total, size=size)
        if self.method == "subsample":
            return rng.choice(total, min(round(SUBSAMPLE_SHARE * total), size), replace=False)
        if self.method == "partition":
            return Stream.PARTITION.generator(self.seed).permutation(total)[self.index :: self.parts][:size]
        length = max(2, round(total**0.5))
        starts = rng.integers(total, size=math.ceil(size / length))
        blocks = (starts[:, None] + np.arange(length)) % total
        return rng.permutation(blocks.ravel()[:size])


def plan_resamples(method: str, count: int, seed: int, max_rows: int) -> list[Resample]:
    parts = count if method == "partition" else 0
    return [Resample(method, seed, index, parts, max_rows) for index in range(count)]
