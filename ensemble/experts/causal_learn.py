"""Algorithms taken as they are from causal-learn. Both are too slow for the default committee."""

import contextlib
import io
import random
from typing import Any

import numpy as np

from ..tables.table import CONTINUOUS
from .expert import Expert
from .sample import Sample


def from_endpoints(graph: Any) -> np.ndarray:
    """causal-learn marks a tail at i with `[i, j] = -1`, and an arrowhead with 1."""
    ends = graph.graph
    return ((ends == -1) | ((ends == 1) & (ends.T == 1))).astype(np.int8)


def fit_grasp(sample: Sample, *, depth: float) -> np.ndarray:
    from causallearn.search.PermutationBased.GRaSP import grasp

    # GRaSP shuffles with the global generator and prints its progress.
    state = random.getstate()
    random.seed(sample.seed)
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            return from_endpoints(grasp(sample.standardised(sample.rows), depth=int(depth), verbose=False))
    finally:
        random.setstate(state)


def fit_kernel_pc(sample: Sample, *, alpha: float, rows: float) -> np.ndarray:
    from causallearn.search.ConstraintBased.PC import pc

    return from_endpoints(pc(sample.standardised(max(int(rows), 10)), alpha, "kci", show_progress=False).G)


GRASP = Expert("grasp", fit_grasp, (CONTINUOUS,), {"depth": 3}, min_rows_per_variable=2, max_variables=100)
PC_KERNEL = Expert("pc-kernel", fit_kernel_pc, (CONTINUOUS,), {"alpha": 0.05, "rows": 400}, max_variables=30)
