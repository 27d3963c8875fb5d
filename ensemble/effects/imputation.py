"""Several completions of the columns that an effect needs, by chained regressions (van Buuren 2007).

Unlike those of a resample, they select no predictors, which would erase a faint effect, and each draws its own
coefficients, so that the completions differ by as much as the rows leave open.
"""

from collections.abc import Iterator

import numpy as np

from ..stats.imputation import draw_missing, fill_at_random
from ..stats.least_squares import solve_normal_equations, with_intercept
from .rows import encoded

_SWEEPS = 4
_MOST_TEACHING = 20_000  # rows
_ROWS_PER_PREDICTOR = 15


def completion_count(values: np.ndarray) -> int:
    """Pooling allows for a small count by a wider interval, so large tables can do with few."""
    share = np.isnan(values).any(axis=0).mean()
    if not share:
        return 1
    rows = values.shape[1]
    if share < 0.02 or rows > 100_000:
        return 2 if share < 0.02 else 3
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
    values: np.ndarray, levels: np.ndarray, target: int, holes: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    teaching = rng.permutation(np.flatnonzero(~holes))[:_MOST_TEACHING]
    rows = np.r_[teaching, np.flatnonzero(holes)]
    is_seen = np.arange(len(rows)) < len(teaching)
    design = _predictors(values[:, rows], levels, target)
    known = values[target, teaching]
    responses = known[:, None] == np.arange(levels[target]) if levels[target] else known[:, None]
    weighted = design[is_seen].T * rng.exponential(size=len(teaching))  # the Bayesian bootstrap (Rubin 1981)
    coefficients = solve_normal_equations(weighted @ design[is_seen], weighted @ responses, penalty=1.0)
    return draw_missing(known, (design @ coefficients).T, is_seen, levels[target], rng)


def completions(values: np.ndarray, levels: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """`values` is variables x rows, with the cause first. Each completion overwrites the one before."""
    count = completion_count(values)
    holes = {place: is_hole for place, column in enumerate(values) if (is_hole := np.isnan(column)).any()}
    for _ in range(count):
        for place, is_hole in holes.items():
            fill_at_random(values[place], ~is_hole, rng)
        for _ in range(_SWEEPS if len(holes) > 1 else 1):
            for place, is_hole in holes.items():
                if not is_hole.all():
                    values[place, is_hole] = _drawn(values, levels, place, is_hole, rng)
        yield values
