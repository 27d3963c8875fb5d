"""Multiple imputation: random draws for missing values, and for the latent values behind tied ones.

The draws use only predictors that are significant in the observed rows. Otherwise every chance pattern of those rows
would be copied into the imputed ones, and then count as evidence.
"""

import math
from collections.abc import Sequence

import numpy as np

from ...stats.imputation import draw_missing, fill_at_random
from ...stats.kernels.selection import select_columns
from ...stats.least_squares import solve_normal_equations
from .candidates import WIDE, candidates
from .features import build_features
from .ties import bounds, draw_between

_SWEEPS = 5
_SELECTING_SWEEPS = (0, 2)  # choosing predictors costs far more than using them
_CANDIDATES = 40


def _basis(values: np.ndarray, levels: int) -> np.ndarray:
    """A variable as a predictor: an indicator of each level, or its value with an even and an odd nonlinear term.

    The vote's model was trained on resamples that were imputed with these terms, so they cannot become splines.
    """
    if levels:
        return (values == np.arange(1 if levels == 2 else 0, levels)[:, None]).astype(np.float32)
    return np.array([values, np.minimum(values * values, 6), np.tanh(1.5 * values)], np.float32)


def _centred(rows: np.ndarray) -> np.ndarray:
    return rows - rows.mean(axis=1, keepdims=True)


def _select(targets: np.ndarray, predictors: np.ndarray) -> np.ndarray:
    """The predictors that pass the extended BIC (Chen and Chen 2008) for any of the targets."""
    count = predictors.shape[1]
    predictors = _centred(predictors)
    cost = math.log(count) / 2 + math.log(len(predictors) * len(targets))
    chosen: set[int] = set()
    norms = np.sqrt(np.einsum("ij,ij->i", predictors, predictors)) + 1e-6
    for target in _centred(targets):
        taken = np.empty(0, int)
        residual = target
        # A second pass, on the residual, finds predictors that matter only given others, like a collider's parent.
        for _ in range(2 if len(predictors) > _CANDIDATES else 1):
            strongest = np.argsort(-np.abs(predictors @ residual) / norms, kind="stable")[:_CANDIDATES]
            pool = np.union1d(taken, strongest)
            design = predictors[pool]
            variance = float(target @ target) / count
            gram = (design @ design.T).astype(float) / count
            cross = (design @ target).astype(float) / count
            weights, _ = select_columns(gram, cross, variance, 0, float(count), cost)
            taken = pool[weights != 0]
            residual = target - weights.astype(np.float32) @ design
        chosen.update(taken.tolist())
    return np.array(sorted(chosen), int)


def _predict(targets: np.ndarray, predictors: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Fitted values for every row, by least squares on `targets` (columns x observed rows)."""
    design = np.vstack([predictors, np.ones(len(seen))])
    known = design[:, seen]
    return solve_normal_equations(known @ known.T, known @ targets.T, penalty=1e-3).T @ design


def impute(values: np.ndarray, levels: np.ndarray, rng: np.random.Generator, coarse: Sequence[int] = ()) -> np.ndarray:
    """One imputation of `values` (variables x rows), by stochastic chained regressions (van Buuren 2007).

    The `coarse` variables are drawn within the bounds that their ranks set, as in Hoff's (2007) Gaussian
    copula. Each resample is imputed separately, so uncertainty about a value becomes disagreement between fits.
    """
    seen = ~np.isnan(values)
    if seen.all() and not coarse:
        return values
    values = values.copy()
    limits = {}
    for place, (row, observed) in enumerate(zip(values, seen)):
        if place in coarse and observed.any():
            limits[place] = bounds(row[observed])
            row[observed] = draw_between(*limits[place], 0.0, 1.0, rng)
        fill_at_random(row, observed, rng)
    blocks = [_basis(row, count) for row, count in zip(values, levels)]
    basis = np.concatenate(blocks)
    owner = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
    incomplete = [
        place for place, observed in enumerate(seen) if observed.any() and (place in limits or not observed.all())
    ]
    chosen: dict[int, np.ndarray] = {}
    is_useful = ~np.eye(len(values), dtype=bool)
    if len(values) > WIDE:
        is_useful = candidates(build_features(values, levels), values.shape[1], is_useful)
    for sweep in range(_SWEEPS):
        for place in rng.permutation(incomplete).tolist():
            row = values[place]
            observed = seen[place]
            targets = _basis(row[observed], levels[place]) if levels[place] else row[observed][None]
            if sweep in _SELECTING_SWEEPS:
                others = np.flatnonzero(is_useful[place, owner])
                if len(others):
                    others = others[_select(targets, basis[others].compress(observed, axis=1))]
                chosen[place] = others
            if len(chosen[place]):
                fitted = _predict(targets, basis[chosen[place]], observed)
                if place in limits:
                    spread = max(float(np.std(row[observed] - fitted[0, observed])), 0.05)
                    row[observed] = draw_between(*limits[place], fitted[0, observed], spread, rng)
                if not observed.all():
                    row[~observed] = draw_missing(row[observed], fitted, observed, levels[place], rng)
                basis[owner == place] = _basis(row, levels[place])
    return values
