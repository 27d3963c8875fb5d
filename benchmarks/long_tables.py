"""Weak edges in a million rows of 10 columns. An edge's t statistic is from least squares on its effect's true causes.

python benchmarks/long_tables.py [SEEDS]
"""

import logging
import sys

import numpy as np
import pandas as pd
from cases import in_parallel

import causal_ensemble as ce
from causal_ensemble.lab.experiments.markdown import markdown_table

KINDS = ("linear", "skewed noise", "nonlinear", "skewed columns", "noisy measurement")
SIZE, STRONG, WEAK = 10, 9, 7
FIRST_SEED = 300  # lower ones served to design the voter
logging.disable(logging.WARNING)


def long_table(kind: str, seed: int, rows: int = 1_000_000) -> tuple[pd.DataFrame, np.ndarray]:
    """With each edge's t, or 0 for a pair without one."""
    rng = np.random.default_rng(seed)
    a, b = rng.permutation(np.column_stack(np.triu_indices(SIZE, 1)))[: STRONG + WEAK].T
    weights = np.zeros((SIZE, SIZE))
    sizes = [*rng.uniform(0.3, 0.8, STRONG), *np.geomspace(8, 60, WEAK) / rows**0.5]
    weights[a, b] = sizes * rng.choice([-1, 1], len(a))
    values = rng.gamma(4, 0.5, (SIZE, rows)) - 2 if kind == "skewed noise" else rng.normal(size=(SIZE, rows))
    t = np.zeros((SIZE, SIZE))
    for effect in range(SIZE):
        causes = np.flatnonzero(weights[:, effect])
        inputs = values[causes] / values[causes].std(axis=1, keepdims=True)
        if kind == "nonlinear":
            inputs += 0.1 * inputs**2 + 0.2 * np.sin(1.5 * inputs)
        inputs -= inputs.mean(axis=1, keepdims=True)
        values[effect] += weights[causes, effect] @ inputs
        t[causes, effect] = np.abs(weights[causes, effect]) / np.linalg.inv(inputs @ inputs.T).diagonal() ** 0.5
    if kind == "skewed columns":
        values = np.exp(0.3 * values / values.std(axis=1, keepdims=True))
    if kind == "noisy measurement":
        values += 0.4 * rng.normal(size=values.shape)
    order = rng.permutation(SIZE)
    return pd.DataFrame(values[order].T).add_prefix("x"), t[np.ix_(order, order)]


def measure(case: tuple[str, int]) -> dict:
    frame, t = long_table(*case)
    result = ce.discover(frame, resamples=6)
    upper = np.triu_indices(SIZE, 1)
    t, linked = (t + t.T)[upper], (result.decision.probability + result.decision.probability.T)[upper]
    return {
        "kind": case[0],
        "edges with t > 8": (t > 8).sum(),
        "of them at 0.9": (linked[t > 8] >= 0.9).sum(),
        "at 0.5": (linked[t > 8] > 0.5).sum(),
        "false at 0.9": (linked[t == 0] >= 0.9).sum(),
        "false at 0.5": (linked[t == 0] > 0.5).sum(),
        "abstained": any("too weak" in notice for notice in result.notices),
        "objections": result.verdict != "no objection",
    }


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 12
    seeds = range(FIRST_SEED, FIRST_SEED + count)
    rows = pd.DataFrame(in_parallel(measure, [(kind, seed) for kind in KINDS for seed in seeds]))
    print(markdown_table(rows.groupby("kind", sort=False).sum().reset_index()))
