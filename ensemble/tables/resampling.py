"""Which rows each resample holds. A resample is described by a few numbers, never by its data."""

from dataclasses import dataclass

import numpy as np

SUBSAMPLE_SHARE = 0.7


@dataclass(frozen=True)
class Resample:
    method: str
    seed: int
    index: int
    parts: int  # of a partition; 0 otherwise, so that asking for more resamples keeps the earlier ones
    max_rows: int

    def generator(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, 1, self.index])

    def rows(self, total: int, rng: np.random.Generator) -> np.ndarray:
        size = min(total, self.max_rows)
        if self.method == "bootstrap":
            return rng.integers(total, size=size)
        if self.method == "subsample":
            return rng.choice(total, min(round(SUBSAMPLE_SHARE * total), size), replace=False)
        if self.method == "partition":
            return np.random.default_rng([self.seed, 0]).permutation(total)[self.index :: self.parts][:size]
        length = max(2, round(total**0.5))
        starts = rng.integers(total, size=-(-size // length))
        return rng.permutation(((starts[:, None] + np.arange(length)) % total).ravel()[:size])


def plan_resamples(method: str, count: int, seed: int, max_rows: int) -> list[Resample]:
    parts = count if method == "partition" else 0
    return [Resample(method, seed, index, parts, max_rows) for index in range(count)]
