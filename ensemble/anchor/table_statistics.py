"""The statistics of a whole table. Each lies within a few units of 0."""

import math
from collections.abc import Callable

import numpy as np

from ..votes.named import Named
from .analysis import SIGNIFICANT, Analysis, strength


def _marginals(analysis: Analysis) -> np.ndarray:
    return analysis.associations.marginal[np.triu_indices(analysis.sample.size, 1)]


def _lead_of_first_eigenvalue(analysis: Analysis) -> float:
    first, second = analysis.associations.spectrum[:2]
    return min(math.log(first / max(second, 1e-6)), 4)


def _left_given_hub(analysis: Analysis) -> float:
    """The share of the other columns' associations that stays once the most central column is held fixed.

    Where it is as small as that beyond a common factor, the factor is that column, and is not hidden.
    """
    marginal = analysis.associations.marginal
    hub = int(marginal.sum(axis=1).argmax())
    through_hub = np.delete(marginal[hub], hub)
    others = np.delete(np.delete(marginal, hub, axis=0), hub, axis=1)
    left = np.abs(others - np.outer(through_hub, through_hub))
    np.fill_diagonal(left, 0)
    return float(left.sum() / (others.sum() + 0.1 * len(others)))


def _left_beyond_factor(analysis: Analysis) -> float:
    associations = analysis.associations
    return min(associations.beyond_factor.sum() / (associations.marginal.sum() + 0.1 * analysis.sample.size), 2)


# A line here reaches the stored run, and the model at its next training.
TABLE_STATISTICS: dict[str, Callable[[Analysis], float]] = {
    # Beyond the sizes that it was trained on, the model is told of the nearest.
    "rows": lambda analysis: math.log(np.clip(analysis.table.rows, 50, 10_000) / 700) / 1.5,
    "variables": lambda analysis: math.log(min(analysis.sample.size, 60) / 10),
    "first eigenvalue": lambda analysis: analysis.associations.spectrum[0] / analysis.associations.spectrum.sum(),
    "lead of the first eigenvalue": _lead_of_first_eigenvalue,
    "associated pairs": lambda analysis: np.mean(_marginals(analysis) * math.sqrt(analysis.sample.rows) > SIGNIFICANT),
    "median association": lambda analysis: float(np.median(_marginals(analysis))),
    "holes": lambda analysis: math.sqrt(np.isnan(analysis.table.values).mean()),
    "categories": lambda analysis: float(np.mean(analysis.table.levels > 0)),
    "highest loading": lambda analysis: strength(analysis.associations.loadings.max()),
    "left given the hub": lambda analysis: min(_left_given_hub(analysis), 2),
    "left beyond the factor": _left_beyond_factor,
}


def table_statistics(analysis: Analysis) -> Named:
    values = [statistic(analysis) for statistic in TABLE_STATISTICS.values()]
    return Named(tuple(TABLE_STATISTICS), np.array(values, np.float32))
