"""The random streams of a run. Each use of the seed has its own, so adding one never moves another."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    """Results depend on these numbers, so they never change."""

    PARTITION = 0
    RESAMPLE = 1
    ANCHOR = 2
    PROFILES = 3
    STABILITY = 4
    CHECKS = 5
    TEST_ROWS = 6
    EVIDENCE = 7
    EFFECT = 8
    MIXED_GRAPHS = 9
    SCREEN = 10
    POOL = 11
    STAND_IN = 12  # the noise that replaces a variable at a level where it cannot be analysed

    def generator(self, seed: int, *index: int) -> np.random.Generator:
        return np.random.default_rng([seed, int(self), *index])
