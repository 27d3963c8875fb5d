"""One score for any expert's graph, which favours no expert's assumptions.

A family is a variable with its parents. Its score is the log likelihood less a penalty for each parameter. The data
choose the form: linear or nonlinear in each parent, with or without interactions, and with residuals that may be
non-Gaussian or heteroskedastic. Scores are in nats, and only their differences mean anything.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...data.samples.features import build_features
from ...data.samples.sample import Sample
from ...stats.kernels.entropy import new_histogram
from ...stats.kernels.family import Regressions, numeric_score
from ...stats.kernels.score import UNAFFORDABLE
from .category_score import CategoryScore

_MOST_SCORED_PARENTS = 12
_SPLINE_TERMS = 10
_SPLINE_TERMS_WHEN_WIDE = 4
_WIDE = 200
_COEFFICIENTS_PER_PARENT = 4  # so many of a category's take as long to fit as one numeric parent


class FamilyScore(NamedTuple):
    total: float
    gaussian: float  # with homoskedastic Gaussian residuals, so that only the fit of the mean counts
    nonlinear_terms: int = 0  # spline and interaction terms that were selected


class NeutralScore:
    def __init__(self, sample: Sample, density: float) -> None:
        """`density` is the prior probability of an edge between two variables."""
        self.rows = sample.rows
        self._levels = sample.levels
        self._known: list[dict[frozenset[int], FamilyScore]] = [{} for _ in range(sample.size)]
        self.work = 0  # of all families scored so far. The time taken is about proportional to it
        self._widths = [0] * sample.size  # each variable's regression columns
        self._edge_cost = max(0.0, math.log((1 - density) / density))
        features = None
        if not sample.counted:
            spline_terms = _SPLINE_TERMS if sample.size <= _WIDE else _SPLINE_TERMS_WHEN_WIDE
            features = build_features(sample.values, sample.levels, spline_terms)
            self._widths = features.own_width.tolist()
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
                optional_cost=math.log(sample.rows) / 2 + 2,  # higher, because each is selected from many
            )
        if sample.levels.any():
            self._categories = CategoryScore(sample, features)

    def __call__(self, child: int, parents: Iterable[int]) -> float:
        return self.family(child, parents).total

    def of_graph(self, dag: np.ndarray) -> float:
        return sum(self(child, np.flatnonzero(column).tolist()) for child, column in enumerate(dag.T))

    def nonlinearity(self, families: Iterable[Iterable[int]]) -> float:
        """From 0 if every mechanism is linear or a probability table, which the score models exactly, to 1."""
        counts = [self.family(child, parents).nonlinear_terms for child, parents in enumerate(families) if parents]
        return float(np.minimum(np.array(counts or [0]) / 3, 1).mean())

    def gain(self, child: int, parents: frozenset[int], other: int) -> float:
        """The gain from `other` as a parent. It must improve the fit of the mean, not just the residuals' shape."""
        more, fewer = self.family(child, parents | {other}), self.family(child, parents - {other})
        return min(more.total - fewer.total, more.gaussian - fewer.gaussian)

    def family(self, child: int, members: Iterable[int]) -> FamilyScore:
        key = frozenset(members)
        known = self._known[child].get(key)
        if known is None:
            parents = tuple(sorted(key))
            nonlinear_terms = 0
            if len(parents) > _MOST_SCORED_PARENTS:
                total = gaussian = UNAFFORDABLE * len(parents)
            elif self._levels[child]:
                total = gaussian = self._categories(child, parents)
            else:
                total, gaussian, nonlinear_terms = numeric_score(self._regressions, child, np.array(parents, np.int64))
            cost = self._edge_cost * len(parents)
            coefficients = self._widths[child] * sum([self._widths[parent] for parent in parents])
            self.work += max(len(parents), coefficients // _COEFFICIENTS_PER_PARENT)
            known = self._known[child][key] = FamilyScore(total - cost, gaussian - cost, nonlinear_terms)
        return known
