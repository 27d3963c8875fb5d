"""The draws of imputation by chained equations (van Buuren 2007). Each fills in one variable, in place.

Resamples and effects choose their predictors in opposite ways, so each has its own regressions around these draws.
"""

import numpy as np

_DONORS = 48


def fill_at_random(values: np.ndarray, is_observed: np.ndarray, rng: np.random.Generator) -> None:
    """With observed values, to start a chain."""
    values[~is_observed] = rng.choice(values[is_observed], (~is_observed).sum()) if is_observed.any() else 0.0


def _quantities(known: np.ndarray, of_known: np.ndarray, wanted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Borrowing the residual of a row with a similar prediction keeps skew and heteroskedasticity."""
    order = np.argsort(of_known, kind="stable")
    near = np.searchsorted(of_known[order], wanted)
    reach = max(10, len(known) // 20)
    donors = order[rng.integers(np.maximum(near - reach, 0), np.minimum(near + reach, len(known)))]
    return wanted + (known - of_known)[donors]


def _categories(known: np.ndarray, of_known: np.ndarray, wanted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Predictive mean matching: of a few dozen random rows, copy the one whose predicted shares are nearest."""
    donors = rng.integers(len(known), size=(wanted.shape[1], _DONORS))
    distance = np.zeros(donors.shape)
    for known_shares, wanted_shares in zip(of_known, wanted):
        distance += (known_shares[donors] - wanted_shares[:, None]) ** 2
    return known[donors[np.arange(len(donors)), distance.argmin(axis=1)]]


def fill_from_donors(
    values: np.ndarray, is_observed: np.ndarray, predicted: np.ndarray, rng: np.random.Generator, *, is_category: bool
) -> None:
    """`predicted` is a regression's fit in all rows: indicators x rows for a category, and 1 x rows for a quantity."""
    draw, predicted = (_categories, predicted) if is_category else (_quantities, predicted[0])
    values[~is_observed] = draw(values[is_observed], predicted[..., is_observed], predicted[..., ~is_observed], rng)
