"""Algorithms taken as they are from causal-learn. Both are too slow for the default committee."""

import contextlib
import io
import random
import threading

import numpy as np

from ..data.samples.sample import Sample
from ..data.tables.table import CONTINUOUS
from ..graphs.endpoints import from_endpoints
from .expert import Expert

# GRaSP shuffles with the global generator and prints its progress, so threads must take turns.
_GLOBAL_STATE = threading.Lock()


def fit_grasp(sample: Sample, *, depth: float) -> np.ndarray:
    from causallearn.search.PermutationBased.GRaSP import grasp

    with _GLOBAL_STATE, contextlib.redirect_stdout(io.StringIO()):
        state = random.getstate()
        random.seed(sample.seed)
        try:
            found = grasp(sample.standardised(sample.rows), depth=int(depth), verbose=False)
            return from_endpoints(found.graph)
        finally:
            random.setstate(state)


def fit_kernel_pc(sample: Sample, *, alpha: float, rows: float) -> np.ndarray:
    from causallearn.search.ConstraintBased.PC import pc

    points = sample.standardised(max(int(rows), 10))
    return from_endpoints(pc(points, alpha, "kci", show_progress=False).G.graph)


GRASP = Expert("grasp", fit_grasp, (CONTINUOUS,), {"depth": 3}, min_rows_per_variable=2, max_variables=100)
PC_KERNEL = Expert("pc-kernel", fit_kernel_pc, (CONTINUOUS,), {"alpha": 0.05, "rows": 400}, max_variables=30)
