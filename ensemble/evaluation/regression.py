"""Least squares, with standard errors that allow uneven noise and rows that belong together."""

import warnings
from typing import Any

import numpy as np

_FEWEST_CLUSTERS = 3


def robust_fit(outcome: np.ndarray, regressors: np.ndarray, units: np.ndarray | None) -> Any:
    """`regressors` is rows x columns, and gets a constant as its last. Returns statsmodels' results."""
    from statsmodels.regression.linear_model import OLS

    model = OLS(outcome.astype(float), np.column_stack([regressors, np.ones(len(outcome))]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of a fit without error
        if units is None or len(np.unique(units)) < _FEWEST_CLUSTERS:
            return model.fit(cov_type="HC1", use_t=True)
        return model.fit(cov_type="cluster", cov_kwds={"groups": np.unique(units, return_inverse=True)[1]}, use_t=True)
