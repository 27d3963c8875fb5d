"""One score for any expert's graph, which favours no expert's assumptions.

A family's score is its log likelihood less a price for each parameter. The data choose the form:
straight or curved in each parent, with or without interactions, and with noise of any shape and of
even or uneven size. Scores are in nats, and only their differences mean anything.
"""

import math
from collections.abc import Iterable

import numpy as np

from ..experts.sample import Sample
from ..kernels.entropy import negentropy, new_histogram
from ..kernels.score import SHAPE_COST, UNAFFORDABLE
from ..kernels.selection import select_columns
from ..tables.features import build_features
from .category_score import CategoryScore

Parents = tuple[int, ...]
import os,json
P = dict(sparsity=1.0, optional=0.25, floor=0.0, uneven=1, shape=1.0, products=24, paired=4, curves=10, rough=0.0, index=1, ess=1.0, catsp=0.5)
P.update(json.loads(os.environ.get("P","{}")))

MAX_PARENTS = 12


class NeutralScore:
    def __init__(self, sample: Sample) -> None:
        self.rows = sample.rows
        self._levels = sample.levels
        self._known: dict[tuple[int, Parents], float] = {}
        self._edge_cost = P["catsp" if sample.counted else "sparsity"] * math.log(sample.size) + P["floor"] * sample.rows
        self._column_cost = math.log(sample.rows) / 2
        self._optional_cost = 2.0 + P["optional"] * math.log(sample.rows)
        if not sample.counted:
            self._features = build_features(sample.values, sample.levels, P["curves"] if sample.size <= 200 else 4)
            self._histogram = new_histogram(sample.rows)
        if sample.levels.any():
            self._categories = CategoryScore(sample, None if sample.counted else self._features, P["ess"])

    def __call__(self, child: int, parents: Iterable[int]) -> float:
        key = child, tuple(sorted(parents))
        if key not in self._known:
            if len(key[1]) > MAX_PARENTS:
                value = UNAFFORDABLE * len(key[1])
            else:
                value = self._categories(*key) if self._levels[child] else self._quantity_score(*key)
            self._known[key] = value - self._edge_cost * len(key[1])
        return self._known[key]

    def of_graph(self, dag: np.ndarray) -> float:
        return sum(self(child, np.flatnonzero(column).tolist()) for child, column in enumerate(dag.T))

    def _select(self, gram: np.ndarray, cross: np.ndarray, variance: float, forced: int) -> tuple[np.ndarray, int]:
        weights, taken = select_columns(gram, cross, variance, forced, float(self.rows), self._optional_cost)
        return weights.astype(np.float32), taken

    def _quantity_score(self, child: int, parents: Parents) -> float:
        features = self._features
        place = features.start[child]
        target = features.columns[place]
        if not parents:
            return self._log_likelihood(target)
        forced = [i for v in parents for i in features.span(v, 0, features.own_width[v])]
        if 3 * len(forced) > self.rows:
            return UNAFFORDABLE * len(parents)
        places = np.array(forced + [i for v in parents for i in features.span(v, features.own_width[v])])
        columns, gram, cross = features.columns[places], features.gram[places[:, None], places], features.gram[place, places]
        weights, taken = self._select(gram, cross, 1.0, len(forced))
        residual = target - weights @ columns

        smooth = [features.span(v, 0, P["paired"]) for v in parents]
        smooth_places = np.array([i for span in smooth for i in span])
        smooth_columns = features.columns[smooth_places]
        if len(parents) > 1:
            owners = np.repeat(np.arange(len(parents)), [len(span) for span in smooth])
            joint = self._joint_columns(smooth_columns, owners, target - residual, residual)
            overlap = joint @ columns.T / self.rows
            gram = np.block([[gram, overlap.T], [overlap, joint @ joint.T / self.rows]])
            weights, taken = self._select(gram, np.append(cross, joint @ target / self.rows), 1.0, len(forced))
            residual = target - weights[: len(columns)] @ columns - weights[len(columns) :] @ joint

        value = self._log_likelihood(residual)
        if P["uneven"]:
          value = max(value, self._with_uneven_noise(residual, smooth_columns, smooth_places))
        return value - len(forced) * self._column_cost - taken * self._optional_cost - P["rough"] * self.rows * len(parents) * min(taken, 20) / 20

    def _joint_columns(self, smooth: np.ndarray, owners: np.ndarray, fitted: np.ndarray, residual: np.ndarray) -> np.ndarray:
        """The products of two parents that the residual asks for, and curves of the additive fit."""
        pull = np.abs((smooth * residual) @ smooth.T) * (owners[:, None] < owners)
        strongest = np.argsort(-pull, axis=None)[: P["products"]]
        first, second = np.unravel_index(strongest[pull.flat[strongest] ** 2 > 4 * (residual @ residual)], pull.shape)
        index = np.tanh(fitted / np.float32(fitted.std() + 1e-6))
        squared = index * index
        joint = np.concatenate([smooth[first] * smooth[second], [index, squared, squared * index][:3*P["index"]] or [index*0]])
        return joint - joint.mean(axis=1, keepdims=True)

    def _log_likelihood(self, residual: np.ndarray) -> float:
        variance = max(float(residual @ residual) / self.rows, 1e-8)
        shape_gain = self.rows * negentropy(self._histogram, residual.copy()) - SHAPE_COST
        return -self.rows / 2 * math.log(variance) + P["shape"] * max(shape_gain, 0.0)

    def _with_uneven_noise(self, residual: np.ndarray, smooth: np.ndarray, places: np.ndarray) -> float:
        size = np.abs(residual)
        size = size / np.float32(size.mean() + 1e-9) - 1
        gram = self._features.gram[places[:, None], places]
        weights, taken = self._select(gram, (smooth @ size).astype(float) / self.rows, float(size @ size) / self.rows, 0)
        if not taken:
            return -math.inf
        # Linear where noise is large, and smoothly kept positive where it is small.
        change = weights @ smooth
        scale = change + np.sqrt(1 + change * change)
        return self._log_likelihood(residual / scale) - float(np.log(scale).sum()) - (taken + 1) * self._optional_cost
