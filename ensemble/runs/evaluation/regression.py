"""Least squares, with standard errors that allow uneven noise and rows that belong together."""

import math

import numpy as np
import scipy

_FEWEST_CLUSTERS = 3


def margin_of_slope(outcome: np.ndarray, regressors: np.ndarray, units: np.ndarray | None) -> float:
    """Half the 95% interval of the first slope. `regressors` is columns x rows, and gets a constant.

    The variance is White's (1980), or that of Liang and Zeger (1986) for clusters, with Stata's corrections.
    """
    design = np.vstack([regressors, np.ones(len(outcome))], dtype=float)
    products = design @ design.T
    inverse = np.linalg.pinv(products, 1e-12, hermitian=True)
    influence = (inverse[0] @ design) * (outcome - inverse @ (design @ outcome) @ design)
    rows = len(outcome)
    freedom = rows - round(np.trace(inverse @ products))
    if freedom < 1:
        return math.inf
    variance = influence @ influence * rows / freedom
    if units is not None and (clusters := len(np.unique(units))) >= _FEWEST_CLUSTERS:
        sums = np.bincount(units, influence)
        variance = sums @ sums * clusters / (clusters - 1) * (rows - 1) / freedom
        freedom = clusters - 1
    return float(scipy.special.stdtrit(freedom, 0.975) * math.sqrt(variance))
