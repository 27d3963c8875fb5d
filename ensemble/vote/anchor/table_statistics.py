"""The statistics of a whole table. Each lies within a few units of 0."""

import math
from collections.abc import Callable

import numpy as np

from ..named import Named
from .analysis import SIGNIFICANT, Analysis, strength


def _marginals(analysis: Analysis) -> np.ndarray:
    return analysis.associations.marginal[np.triu_indices(analysis.sample.size, 1)]


def _lead_of_first_eigenvalue(analysis: Analysis) -> float:
    first, second = analysis.associations.spectrum[:2]
    return min(math.log(first / max(second, 1e-6)), 4)


# A new entry is stored with each run at once, and the model reads it after its next training. Never rename one.
TABLE_STATISTICS: dict[str, Callable[[Analysis], float]] = {
    # Sizes are clipped to the range that the model was trained on.
    "rows": lambda analysis: math.log(np.clip(analysis.table.rows, 50, 10_000) / 700) / 1.5,
    "variables": lambda analysis: math.log(min(analysis.sample.size, 60) / 10),
    "first eigenvalue": lambda analysis: analysis.associations.spectrum[0] / analysis.associations.spectrum.sum(),
    "lead of the first eigenvalue": _lead_of_first_eigenvalue,
    "associated pairs": lambda analysis: np.mean(_marginals(analysis) * math.sqrt(analysis.sample.rows) > SIGNIFICANT),
    "median association": lambda analysis: float(np.median(_marginals(analysis))),
    "holes": lambda analysis: math.sqrt(np.isnan(analysis.table.values).mean()),
    "categories": lambda analysis: float(np.mean(analysis.table.levels > 0)),
    "highest loading": lambda analysis: strength(analysis.associations.loadings.max()),
    "left given the hub": lambda analysis: min(analysis.associations.left_given_hub, 2),
    "left beyond the factor": lambda analysis: min(analysis.associations.left_beyond_factor, 2),
}


def table_statistics(analysis: Analysis) -> Named:
    values = [statistic(analysis) for statistic in TABLE_STATISTICS.values()]
    return Named(tuple(TABLE_STATISTICS), np.array(values, np.float32))
