"""Settings that an experimenter balanced against each other."""

import math
from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.special import chdtr

from ....text import in_a_row, in_name_order
from ...tables.options import MAX_CODES
from ..clocks import coarseness
from ..glance import Glance, Recogniser
from ..structure import Finding

_ALPHA = 0.02
_BALANCED = 0.05  # the chance of one pair
_ROUGHLY = 20  # unequal cells must be this much less likely, as quotas of a sample give them too
_UNEVEN = 0.5  # the most variance of the levels' counts, as a share of what chance gives
_MOST_SETTINGS, _MOST_LEVELS, _MOST_UNEVEN_LEVELS = 30, 30, 5


def _p_of_balance(counts: np.ndarray, expected: np.ndarray, freedom: int) -> float:
    """The lower tail of Pearson's chi-square: the chance of counts at least this close to those expected.

    Counts are whole numbers, so each stands for an interval, whose variance of 1 / 12 is added.
    """
    return float(chdtr(freedom, np.sum(((counts - expected) ** 2 + freedom / counts.size / 12) / expected)))


def _may_be_set(codes: np.ndarray, *, has_units: bool) -> bool:
    """Its levels are equally frequent, or a few multiples of one replicate. Any trait of a unit is such a multiple."""
    counts = np.bincount(codes)
    is_even = counts.var(ddof=1) < _UNEVEN * counts.mean()
    is_replicated = not has_units and len(counts) <= _MOST_UNEVEN_LEVELS and np.gcd.reduce(counts) > 1
    return counts.min() > (1 if len(counts) <= MAX_CODES else 2) and bool(is_even or is_replicated)


def _p_of_pair(a: np.ndarray, b: np.ndarray) -> float:
    shape = a.max() + 1, b.max() + 1
    counts = np.bincount(a * shape[1] + b, minlength=shape[0] * shape[1]).reshape(shape)
    if np.mean(counts == 0) > 0.1:
        return 1.0
    proportional = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(a)
    even = _p_of_balance(counts, np.full(shape, counts.mean()), counts.size - 1)
    chance = min(even, _p_of_balance(counts, proportional, (shape[0] - 1) * (shape[1] - 1)))
    return chance * (_ROUGHLY if np.ptp(counts) else 1)


def _with_all_that_balance(pair: frozenset[str], names: list[str], chances: dict[frozenset[str], float]) -> set[str]:
    crossed = set(pair)
    for name in names:
        if name not in crossed and all(chances[frozenset((name, other))] < _BALANCED for other in crossed):
            crossed.add(name)
    return crossed


class Factorial(Recogniser):
    kind = "factorial"

    def recognised(self, glance: Glance) -> Iterator[Finding]:
        if glance.design.weights:  # a frequency table lists every pattern once
            return
        taken = glance.found("time", "adoption")
        if glance.design.is_series:  # the calendar's parts are balanced too
            taken += [name for name in glance.columns if coarseness(glance, name) is not None]
        candidates = [
            name
            for name, column in glance.variables().items()
            if name in glance.frame and name not in taken and len(set(column.values[:200].tolist())) <= _MOST_LEVELS
            if glance.codes(name).min() >= 0
        ]
        has_units = bool(glance.design.group)
        names = [name for name in candidates if _may_be_set(glance.codes(name), has_units=has_units)][:_MOST_SETTINGS]
        chances = {frozenset(pair): _p_of_pair(*map(glance.codes, pair)) for pair in combinations(names, 2)}
        settings: set[str] = set()
        for first in sorted(chances, key=lambda pair: (chances[pair], sorted(pair))):
            if chances[first] < _BALANCED:
                crossed = _with_all_that_balance(first, names, chances)
                # Every pair was chosen for being under the limit, so only what it lies under that is evidence.
                chance = _BALANCED * math.prod(
                    chances[frozenset(pair)] / _BALANCED for pair in combinations(crossed, 2)
                )
                if math.comb(len(candidates), 2) * chance < _ALPHA:
                    settings |= crossed
        if members := list(in_name_order(settings)):
            evidence = f"{in_a_row(members, 8)} are balanced against each other, beyond what chance gives"
            consequence = "nothing causes them, and they have no edges among them"
            yield Finding(self.kind, tuple(members), evidence, consequence, rules={"exogenous": members})
