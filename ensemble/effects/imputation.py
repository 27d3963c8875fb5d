"""Multiple imputation by chained equations (van Buuren 2007), of the columns that an effect needs.

Unlike the imputation of a resample, it selects no predictors, since selection would erase a weak effect. Each
imputation draws its own coefficients, so that the imputations reflect the uncertainty about them.
"""

import numpy as np

from ..stats.imputation import draw_missing, fill_at_random
from ..stats.least_squares import solve_normal_equations, with_intercept
from .rows import encoded

_SWEEPS = 4
_MOST_TRAINING = 20_000  # rows
_ROWS_PER_PREDICTOR = 15


def imputation_count(is_missing: np.ndarray) -> int:
    """Rubin's rules widen the interval to allow for few imputations, so large tables can do with few."""
    share = is_missing.any(axis=0).mean()
    if not share:
        return 1
    if share < 0.02:
        return 2
    rows = is_missing.shape[1]
    if rows > 100_000:
        return 3
    return 10 if rows <= 2000 and share > 0.1 else 5


def _predictors(values: np.ndarray, levels: np.ndarray, target: int) -> np.ndarray:
    """The other variables, and their products with the first, which is the cause, as its effect may vary."""
    others = [place for place in range(len(values)) if place != target]
    plain = encoded(list(values[others]), others, levels, values.shape[1])
    blocks = [plain.values]
    of_cause = plain.values[:, plain.owners == 0]
    if of_cause.shape[1] == 1 and 2 * plain.values.shape[1] * _ROWS_PER_PREDICTOR < values.shape[1]:
        blocks.append(of_cause * plain.values[:, plain.owners != 0])
    return with_intercept(*blocks).astype(float)


def _drawn(
    values: np.ndarray, levels: np.ndarray, target: int, is_missing: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    training = rng.permutation(np.flatnonzero(~is_missing))[:_MOST_TRAINING]
    rows = np.r_[training, np.flatnonzero(is_missing)]
    is_seen = np.arange(len(rows)) < len(training)
    design = _predictors(values[:, rows], levels, target)
    known = values[target, training]
    responses = known[:, None] == np.arange(levels[target]) if levels[target] else known[:, None]
    weighted = design[is_seen].T * rng.exponential(size=len(training))  # the Bayesian bootstrap (Rubin 1981)
    coefficients = solve_normal_equations(weighted @ design[is_seen], weighted @ responses, penalty=1.0)
    return draw_missing(known, (design @ coefficients).T, is_seen, levels[target], rng)


def impute(values: np.ndarray, levels: np.ndarray, is_missing: np.ndarray, rng: np.random.Generator) -> None:
    """Overwrite the missing cells with a new imputation. `values` is variables x rows, with the cause first."""
    incomplete = np.flatnonzero(is_missing.any(axis=1)).tolist()
    for place in incomplete:
        fill_at_random(values[place], ~is_missing[place], rng)
    for _ in range(_SWEEPS if len(incomplete) > 1 else 1):
        for place in incomplete:
            if not is_missing[place].all():
                values[place, is_missing[place]] = _drawn(values, levels, place, is_missing[place], rng)
