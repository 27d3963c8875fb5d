"""The draws of imputation by chained equations (van Buuren 2007), for one variable at a time.

Resamples and effects choose their predictors in opposite ways, so each has its own regressions around these draws.
"""

import numpy as np

_DONORS = 48


def fill_at_random(values: np.ndarray, is_observed: np.ndarray, rng: np.random.Generator) -> None:
    """In place, with observed values, to start a chain."""
    values[~is_observed] = rng.choice(values[is_observed], (~is_observed).sum()) if is_observed.any() else 0.0


def draw_missing(
    observed: np.ndarray, fitted: np.ndarray, is_observed: np.ndarray, levels: int, rng: np.random.Generator
) -> np.ndarray:
    """`fitted` is a regression's, in all rows: indicators x rows for a category, or 1 x rows if there are no levels."""
    of_donors, wanted = fitted[:, is_observed], fitted[:, ~is_observed]
    if levels:
        # Predictive mean matching: of a few dozen random rows, copy the one whose predicted shares are nearest.
        donors = rng.integers(len(observed), size=(wanted.shape[1], _DONORS))
        distance = sum((shares[donors] - own[:, None]) ** 2 for shares, own in zip(of_donors, wanted))
        return observed[donors[np.arange(len(donors)), np.argmin(distance, axis=1)]]
    # Borrowing the residual of a row with a similar prediction keeps skew and heteroskedasticity.
    order = np.argsort(of_donors[0], kind="stable")
    near = np.searchsorted(of_donors[0, order], wanted[0])
    reach = max(10, len(observed) // 20)
    donors = order[rng.integers(np.maximum(near - reach, 0), np.minimum(near + reach, len(observed)))]
    return wanted[0] + (observed - of_donors[0])[donors]
