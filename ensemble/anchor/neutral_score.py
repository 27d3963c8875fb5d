"""One score for any expert's graph, which favours no expert's assumptions.

A family's score is its log likelihood less a price for each parameter. The data choose the form:
straight or curved in each parent, with or without interactions, and with noise of any shape and of
even or uneven size. Scores are in nats, and only their differences mean anything.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..kernels.entropy import negentropy, new_histogram
from ..kernels.score import SHAPE_COST, UNAFFORDABLE
from ..kernels.selection import select_columns
from ..samples.features import build_features
from ..samples.sample import Sample
from .category_score import CategoryScore

Parents = tuple[int, ...]

MAX_PARENTS = 12
_CURVES, _CURVES_WHEN_WIDE, _WIDE = 10, 4, 200
_PAIRED_COLUMNS = 4  # of each parent, in interactions and in the noise's size
_PRODUCTS = 24
# No basis fits a rough mechanism exactly, and any relative of the child can explain some of the
# leftover. So there a parent must also gain this many nats per row, in full from 20 columns on.
_ROUGH_GAIN, _ROUGH_COLUMNS = 0.015, 20
# Nats per row. A linear edge with bounded noise, read backwards, fits as well with uneven noise.
_UNEVEN_COST = 0.02


class FamilyScore(NamedTuple):
    total: float
    gaussian: float  # with even Gaussian noise, so that only the mean's fit counts
    bends: int = 0  # columns beyond the straight ones


def _unaffordable(parents: Parents) -> FamilyScore:
    return FamilyScore(UNAFFORDABLE * len(parents), UNAFFORDABLE * len(parents))


class NeutralScore:
    def __init__(self, sample: Sample, density: float) -> None:
        """`density` is the prior probability of an edge between two variables."""
        self.rows, self._levels = sample.rows, sample.levels
        self._known: dict[tuple[int, Parents], FamilyScore] = {}
        self._edge_cost = max(0.0, math.log((1 - density) / density))
        self._column_cost = math.log(sample.rows) / 2
        self._optional_cost = self._column_cost + 2  # dearer, because each is the pick of many
        if not sample.counted:
            curves = _CURVES if sample.size <= _WIDE else _CURVES_WHEN_WIDE
            self._features = build_features(sample.values, sample.levels, curves)
            self._histogram = new_histogram(sample.rows)
        if sample.levels.any():
            self._categories = CategoryScore(sample, None if sample.counted else self._features)

    def __call__(self, child: int, parents: Iterable[int]) -> float:
        return self._family(child, parents).total

    def of_graph(self, dag: np.ndarray) -> float:
        return sum(self(child, np.flatnonzero(column).tolist()) for child, column in enumerate(dag.T))

    def roughness(self, families: Iterable[Iterable[int]]) -> float:
        """From 0 if every mechanism is straight or a table, which the score models exactly, to 1."""
        bends = [self._family(child, parents).bends for child, parents in enumerate(families) if parents]
        return float(np.minimum(np.array(bends or [0]) / 3, 1).mean())

    def gain(self, child: int, parents: frozenset[int], other: int) -> float:
        """What `other` is worth as a parent. It must improve the mean, not just the residual's shape."""
        more, fewer = self._family(child, parents | {other}), self._family(child, parents - {other})
        return min(more.total - fewer.total, more.gaussian - fewer.gaussian)

    def _family(self, child: int, members: Iterable[int]) -> FamilyScore:
        parents = tuple(sorted(members))
        if (known := self._known.get((child, parents))) is None:
            if len(parents) > MAX_PARENTS:
                total, gaussian, bends = _unaffordable(parents)
            elif self._levels[child]:
                total, gaussian, bends = (value := self._categories(child, parents)), value, 0
            else:
                total, gaussian, bends = self._quantity_score(child, parents)
            cost = self._edge_cost * len(parents)
            known = self._known[child, parents] = FamilyScore(total - cost, gaussian - cost, bends)
        return known

    def _select(self, gram: np.ndarray, cross: np.ndarray, variance: float, forced: int) -> tuple[np.ndarray, int]:
        weights, taken = select_columns(gram, cross, variance, forced, float(self.rows), self._optional_cost)
        return weights.astype(np.float32), taken

    def _quantity_score(self, child: int, parents: Parents) -> FamilyScore:
        features = self._features
        place = features.start[child]
        target = features.columns[place]
        if not parents:
            return FamilyScore(self._log_likelihood(target), self._gaussian_log_likelihood(target))
        forced = [i for v in parents for i in features.span(v, 0, features.own_width[v])]
        if 3 * len(forced) > self.rows:
            return _unaffordable(parents)
        places = np.array(forced + [i for v in parents for i in features.span(v, features.own_width[v])])
        columns, gram = features.columns[places], features.gram[places[:, None], places]
        cross = features.gram[place, places]
        additive = self._select(gram, cross, 1.0, len(forced))[0] @ columns

        spans = [features.span(v, 0, _PAIRED_COLUMNS) for v in parents]
        paired = np.array([i for span in spans for i in span])
        owners = np.repeat(np.arange(len(parents)), [len(span) for span in spans])
        joint = _joint_columns(features.columns[paired], owners, additive, target - additive)
        overlap = joint @ columns.T / self.rows
        gram = np.block([[gram, overlap.T], [overlap, joint @ joint.T / self.rows]])
        weights, taken = self._select(gram, np.append(cross, joint @ target / self.rows), 1.0, len(forced))
        residual = target - weights[: len(columns)] @ columns - weights[len(columns) :] @ joint

        cost = len(forced) * self._column_cost + taken * self._optional_cost
        cost += _ROUGH_GAIN * self.rows * len(parents) * min(taken / _ROUGH_COLUMNS, 1)
        best = max(self._log_likelihood(residual), self._with_uneven_noise(residual, paired) - _UNEVEN_COST * self.rows)
        return FamilyScore(best - cost, self._gaussian_log_likelihood(residual) - cost, taken)

    def _gaussian_log_likelihood(self, residual: np.ndarray) -> float:
        return -self.rows / 2 * math.log(max(float(residual @ residual) / self.rows, 1e-8))

    def _log_likelihood(self, residual: np.ndarray) -> float:
        shape_gain = self.rows * negentropy(self._histogram, residual.copy()) - SHAPE_COST
        return self._gaussian_log_likelihood(residual) + max(shape_gain, 0.0)

    def _with_uneven_noise(self, residual: np.ndarray, places: np.ndarray) -> float:
        columns, gram = self._features.columns[places], self._features.gram[places[:, None], places]
        size = np.abs(residual)
        size = size / np.float32(size.mean() + 1e-9) - 1
        weights, taken = self._select(
            gram, (columns @ size).astype(float) / self.rows, float(size @ size) / self.rows, 0
        )
        if not taken:
            return -math.inf
        # Linear where noise is large, and smoothly kept positive where it is small.
        scale = np.exp(np.arcsinh(weights @ columns))
        return self._log_likelihood(residual / scale) - float(np.log(scale).sum()) - (taken + 1) * self._optional_cost


def _joint_columns(columns: np.ndarray, owners: np.ndarray, fitted: np.ndarray, residual: np.ndarray) -> np.ndarray:
    """The products of two parents' columns that the residual asks for, and curves of the additive fit."""
    pull = np.abs((columns * residual) @ columns.T) * (owners[:, None] < owners)
    strongest = np.argsort(-pull, axis=None, kind="stable")[:_PRODUCTS]
    first, second = np.unravel_index(strongest[pull.flat[strongest] ** 2 > 4 * (residual @ residual)], pull.shape)
    index = np.tanh(fitted / np.float32(fitted.std() + 1e-6))
    joint = np.concatenate([columns[first] * columns[second], [index, index * index, index * index * index]])
    return joint - joint.mean(axis=1, keepdims=True)
