"""Fill holes with random draws from what the rest of the row suggests."""

import numpy as np

from .features import build_features

_SWEEPS = 5
_CURVES = 2


def impute(values: np.ndarray, levels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One completion of `values` (variables x rows), by chained regressions with noise.

    Each resample calls this afresh, so doubt about a hole becomes disagreement between fits.
    """
    holes = np.isnan(values)
    if not holes.any():
        return values
    values = values.copy()
    for row, missing in zip(values, holes):
        row[missing] = 0.0 if missing.all() else rng.choice(row[~missing], missing.sum())
    # A curve of one variable would be a copy of another's hole; few rows cannot afford curves at all.
    curves = _CURVES if values.shape[1] > 30 * len(values) else 0
    incomplete = np.flatnonzero(holes.any(axis=1) & ~holes.all(axis=1))
    for _ in range(_SWEEPS):
        features = build_features(values, levels, curves)
        columns = features.columns
        for variable in rng.permutation(incomplete):
            missing, own = holes[variable], features.span(variable)
            others = np.r_[: own.start, own.stop : len(columns)]
            predictors = columns[others]
            draw = _draw_categories if levels[variable] else _draw_quantities
            values[variable, missing] = draw(values[variable, ~missing], predictors, missing, rng)
            # Later variables of this sweep must see the new draws, or two holes in a row drift apart.
            fresh = build_features(values[variable][None], levels[variable][None], curves).columns
            columns[own.start : own.stop] = 0.0
            columns[own.start : own.start + min(len(own), len(fresh))] = fresh[: len(own)]
    return values


def _regress(targets: np.ndarray, predictors: np.ndarray, missing: np.ndarray) -> np.ndarray:
    """Ridge predictions, for every row, of `targets` (columns x observed rows)."""
    observed = predictors[:, ~missing]
    centre, mean = observed.mean(axis=1, keepdims=True), targets.mean(axis=1, keepdims=True)
    observed -= centre
    ridge = 1e-4 * observed.shape[1] + len(observed) ** 2 / observed.shape[1]
    gram = (observed @ observed.T).astype(np.float64) + ridge * np.eye(len(observed))
    weights = np.linalg.solve(gram, observed @ (targets - mean).T).astype(np.float32)
    return weights.T @ predictors - weights.T @ centre + mean


def _draw_quantities(
    known: np.ndarray, predictors: np.ndarray, missing: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    fitted = _regress(known[None], predictors, missing)[0]
    # Borrowing the residual of a row with a like prediction keeps skew and uneven noise.
    order = np.argsort(fitted[~missing], kind="stable")
    near = np.searchsorted(fitted[~missing][order], fitted[missing])
    reach = max(5, len(known) // 50)
    donors = order[rng.integers(np.maximum(near - reach, 0), np.minimum(near + reach, len(known)))]
    return fitted[missing] + (known - fitted[~missing])[donors]


def _draw_categories(
    known: np.ndarray, predictors: np.ndarray, missing: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    present = np.unique(known)
    indicators = (known == present[:, None]).astype(np.float32)
    fitted = _regress(indicators, predictors, missing)
    # Of a few dozen random rows, copy the one whose predicted shares are nearest.
    candidates = rng.integers(len(known), size=(missing.sum(), 48))
    distance = np.zeros(candidates.shape, np.float32)
    for shares in fitted:
        distance += (shares[~missing][candidates] - shares[missing][:, None]) ** 2
    return known[candidates[np.arange(len(candidates)), distance.argmin(axis=1)]]
