"""Columns that others determine exactly."""

from collections.abc import Sequence

import numpy as np

from .formulas import Formula

_ROWS = 2000


def _linear(name: str, terms: Sequence[str]) -> Formula:
    return Formula(name, tuple(terms), f"a linear function of {', '.join(map(repr, terms))}", is_sure=False)


def redundant_columns(names: Sequence[str], values: np.ndarray, levels: np.ndarray) -> dict[str, Formula]:
    """Of each dependent group, the last in the order given."""
    found = _recoded(names, values, levels)
    numeric = [i for i in np.flatnonzero(levels == 0) if names[i] not in found]
    if not numeric:
        return found
    return found | _collinear([names[i] for i in numeric], values[numeric])


def _recoded(names: Sequence[str], values: np.ndarray, levels: np.ndarray) -> dict[str, Formula]:
    """Columns that map one to one on a categorical column."""
    found: dict[str, Formula] = {}
    if not levels.any():
        return found
    # Two such columns change value at the same rows, which is quick to compare.
    originals: dict[bytes, list[int]] = {}
    for i in np.argsort(levels == 0, kind="stable"):
        row = np.nan_to_num(values[i], nan=np.inf)
        changes = np.packbits(row[1:] != row[:-1]).tobytes()
        twins = originals.setdefault(changes, [])
        for twin in twins:
            # A complex number holds a pair of values, which `unique` can then sort as one.
            pairs = np.unique(np.nan_to_num(values[twin], nan=-1) + 1j * np.nan_to_num(values[i], nan=1e9))
            if len(pairs) == len(np.unique(pairs.real)) == len(np.unique(pairs.imag)):
                found[names[i]] = Formula(names[i], (names[twin],), f"a recoding of {names[twin]!r}")
                break
        else:
            if levels[i]:
                twins.append(i)
    return found


def _collinear(names: Sequence[str], values: np.ndarray) -> dict[str, Formula]:
    complete = values[:, ~np.isnan(values).any(axis=0)] if np.isnan(values).any() else values
    if complete.shape[1] < len(names) + 10:
        return _proportional(names, values)
    thinned = complete[:, :: max(1, complete.shape[1] // _ROWS)]
    suspects = _dependent(thinned if len(names) < _ROWS / 2 else complete)
    # A rare value can hide from the thinned rows, so suspects are confirmed on all of them.
    confirmed = _dependent(complete) if suspects else {}
    return {names[i]: _linear(names[i], [names[j] for j in sources]) for i, sources in confirmed.items()}


def _dependent(values: np.ndarray) -> dict[int, list[int]]:
    """For each column that is a linear function of earlier ones, those columns."""
    # Cholesky, gram = factor.T @ factor, row by row. The pivot row[i] is the residual variance of i given earlier ones.
    gram = np.atleast_2d(np.cov(values, dtype=np.float64))
    factor = np.zeros(gram.shape)
    kept = []
    found = {}
    for i in range(len(gram)):
        row = gram[i] - factor[:i, i] @ factor[:i]
        if row[i] > 1e-10 * gram[i, i]:
            factor[i] = row / np.sqrt(row[i])
            kept.append(i)
        elif gram[i, i] > 0:
            weights = np.linalg.solve(gram[np.ix_(kept, kept)], gram[kept, i])
            found[i] = [j for j, weight in zip(kept, weights) if abs(weight) > 1e-4]
    return found


def _proportional(names: Sequence[str], values: np.ndarray) -> dict[str, Formula]:
    """With few complete rows any column is a function of the rest, so only pairs are compared."""
    seen = (~np.isnan(values[:, : 5 * _ROWS])).astype(float)
    filled = np.nan_to_num(values[:, : 5 * _ROWS]).astype(float)
    # Each is columns x columns: [i, j] describes column i on the rows that it shares with j.
    # A pair is proportional where cov² = var_i * var_j.
    shared = np.maximum(seen @ seen.T, 1)
    means = filled @ seen.T / shared
    variances = filled**2 @ seen.T / shared - means**2
    covariance = filled @ filled.T / shared - means * means.T
    same = (shared >= 10) & (variances * variances.T > 1e-6)
    same &= covariance**2 > (1 - 1e-10) * variances * variances.T
    return {names[j]: _linear(names[j], [names[i]]) for i, j in np.argwhere(np.triu(same, 1))[::-1]}
