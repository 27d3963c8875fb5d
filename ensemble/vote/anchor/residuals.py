"""Nonlinear dependence between residuals. A correct edge leaves none; a reversed edge or a hidden cause does."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from ...data.samples.sample import Sample
from ...stats.least_squares import fit_from_gram

_ROWS = 4000
_KEPT = 2000


class Residuals:
    def __init__(self, sample: Sample) -> None:
        self._features = sample.features(curved=not sample.counted)
        self._columns = np.ascontiguousarray(self._features.columns[:, sample.some_rows(_ROWS)])
        self.rows = self._columns.shape[1]
        self._shapes = lru_cache(_KEPT)(self._find_shapes)

    def _find_shapes(self, child: int, parents: frozenset[int], linear_in: int | None) -> np.ndarray:
        """Four orthonormal functions of the residual, itself first."""
        features = self._features
        target = self._features.start[child]
        places = [place for parent in sorted(parents) for place in features.span(parent)]
        if linear_in is not None:
            places += features.span(linear_in, 0, features.own_width[linear_in])
        slopes = fit_from_gram(features.gram, places, [target], penalty=1e-6).coefficients[:, 0].astype(np.float32)
        z = self._columns[target] - slopes @ self._columns[places]
        z = np.clip(z / (z.std() + 1e-6), -4, 4)
        shapes = np.array([z, np.abs(z), np.tanh(2 * z), np.cos(2 * z)])
        shapes -= shapes.mean(axis=1, keepdims=True)
        # With S Sᵀ = L Lᵀ, the rows of L⁻¹ S are orthonormal; 4 x rows.
        root = np.linalg.cholesky(np.vecdot(shapes[:, None], shapes) + 1e-4 * self.rows * np.eye(len(shapes)))
        return np.linalg.inv(root).astype(np.float32) @ shapes

    def dependence(
        self, source: int, target: int, source_parents: Iterable[int], target_parents: Iterable[int]
    ) -> tuple[float, float]:
        """Squared correlations with the source's residual: of the target's, and of its shape."""
        cause = self._shapes(source, frozenset(source_parents) - {target}, None)
        effect = self._shapes(target, frozenset(target_parents) - {source}, source)
        squares = np.vecdot(effect[:, None], cause) ** 2  # the target's shapes x the source's
        return float(squares[0, 1:].sum()), float(squares[1:].sum())
