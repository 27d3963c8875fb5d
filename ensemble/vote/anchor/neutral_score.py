"""One score for any expert's graph, which favours no expert's assumptions.

A family's score is its log likelihood less a price for each parameter. The data choose the form:
straight or curved in each parent, with or without interactions, and with noise of any shape and of
even or uneven size. Scores are in nats, and only their differences mean anything.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...data.samples.features import build_features
from ...data.samples.sample import Sample
from ...stats.kernels.entropy import new_histogram
from ...stats.kernels.family import Regressions, quantity_score
from ...stats.kernels.score import UNAFFORDABLE
from .category_score import CategoryScore

MAX_PARENTS = 12
_CURVES = 10
_CURVES_WHEN_WIDE = 4
_WIDE = 200


class FamilyScore(NamedTuple):
    total: float
    gaussian: float  # with even Gaussian noise, so that only the mean's fit counts
    bends: int = 0  # columns beyond the straight ones


class NeutralScore:
    def __init__(self, sample: Sample, density: float) -> None:
        """`density` is the prior probability of an edge between two variables."""
        self.rows = sample.rows
        self._levels = sample.levels
        self._known: list[dict[frozenset[int], FamilyScore]] = [{} for _ in range(sample.size)]
        self.work = 0  # the parents in all families scored so far, to which the time taken is about proportional
        self._edge_cost = max(0.0, math.log((1 - density) / density))
        features = None
        if not sample.counted:
            curves = _CURVES if sample.size <= _WIDE else _CURVES_WHEN_WIDE
            features = build_features(sample.values, sample.levels, curves)
            self._regressions = Regressions(
                columns=features.columns,
                gram=features.gram,
                start=features.start,
                own_width=features.own_width,
                width=features.width,
                dither=sample.dither,
                is_tied=np.ravel(sample.dither.any(axis=1)),
                histogram=new_histogram(sample.rows),
                column_cost=math.log(sample.rows) / 2,
                optional_cost=math.log(sample.rows) / 2 + 2,  # dearer, because each is the pick of many
            )
        if sample.levels.any():
            self._categories = CategoryScore(sample, features)

    def __call__(self, child: int, parents: Iterable[int]) -> float:
        return self.family(child, parents).total

    def of_graph(self, dag: np.ndarray) -> float:
        return sum(self(child, np.flatnonzero(column).tolist()) for child, column in enumerate(dag.T))

    def roughness(self, families: Iterable[Iterable[int]]) -> float:
        """From 0 if every mechanism is straight or a table, which the score models exactly, to 1."""
        bends = [self.family(child, parents).bends for child, parents in enumerate(families) if parents]
        return float(np.minimum(np.array(bends or [0]) / 3, 1).mean())

    def gain(self, child: int, parents: frozenset[int], other: int) -> float:
        """What `other` is worth as a parent. It must improve the mean, not just the residual's shape."""
        more, fewer = self.family(child, parents | {other}), self.family(child, parents - {other})
        return min(more.total - fewer.total, more.gaussian - fewer.gaussian)

    def family(self, child: int, members: Iterable[int]) -> FamilyScore:
        key = frozenset(members)
        known = self._known[child].get(key)
        if known is None:
            parents = tuple(sorted(key))
            bends = 0
            if len(parents) > MAX_PARENTS:
                total = gaussian = UNAFFORDABLE * len(parents)
            elif self._levels[child]:
                total = gaussian = self._categories(child, parents)
            else:
                total, gaussian, bends = quantity_score(self._regressions, child, np.array(parents, np.int64))
            cost = self._edge_cost * len(parents)
            self.work += len(parents)
            known = self._known[child][key] = FamilyScore(total - cost, gaussian - cost, bends)
        return known
