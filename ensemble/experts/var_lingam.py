"""The `lingam` package's VARLiNGAM (Hyvärinen et al. 2010), for a series."""

import warnings

import numpy as np

from ..data.samples.sample import Sample
from ..data.tables.table import CONTINUOUS
from .expert import Expert


def fit_var_lingam(sample: Sample) -> np.ndarray:
    """It makes its own lags from a resample's blocks, so the few rows where two blocks meet get a wrong past."""
    from lingam import VARLiNGAM

    present = [name for name in sample.variables if name not in sample.past]
    lags = max((lag for _, lag in sample.past.values()), default=0)
    place = sample.variables.index
    present_places = [place(name) for name in present]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = VARLiNGAM(lags=lags, criterion=None, random_state=sample.seed)
        effects = model.fit(sample.values[present_places].T.astype(float)).adjacency_matrices_
    graph = np.zeros((sample.size, sample.size), np.int8)
    for name in sample.variables:
        origin, lag = sample.past.get(name, (name, 0))
        graph[place(name), present_places] = effects[lag][:, present.index(origin)] != 0
    return graph


VAR_LINGAM = Expert("var-lingam", fit_var_lingam, (CONTINUOUS,), min_rows_per_variable=2, needs_lags=True)
