"""The simulated tables of the benchmarks. The learned estimator is trained on none of their seeds."""

from dataclasses import replace
from itertools import count, islice

import numpy as np

from causal_ensemble.lab.simulation.structural import NOISES, Simulation
from causal_ensemble.lab.simulation.variety import varied

# Linear tables count twice: with Gaussian noise they are a different problem.
_CONTINUOUS = ("linear-gauss", "linear", "nearly-linear", "gp", "gp-add", "mlp", "mim", "interaction", "uneven-noise")
_KINDS = (*_CONTINUOUS, "categorical", "mixed") * 3


def _draw(kind: str, number: int) -> Simulation:
    rng = np.random.default_rng([2026, number])
    mechanism = {"linear-gauss": "linear", "categorical": "linear", "mixed": "nearly-linear"}.get(kind, kind)
    noises = [noise for noise in NOISES if (kind, noise) != ("linear", "gauss")]
    return Simulation(
        variables=int(rng.choice([10, 15, 20, 30, 40, 60], p=[0.25, 0.25, 0.2, 0.15, 0.1, 0.05])),
        rows=int(rng.choice([200, 500, 1000, 2000, 5000, 10_000], p=[0.12, 0.23, 0.25, 0.2, 0.13, 0.07])),
        edges_per_variable=float(rng.choice([1.0, 1.5, 2.0, 3.0], p=[0.25, 0.25, 0.35, 0.15])),
        graph=str(rng.choice(["er", "sf"])),
        mechanism=mechanism,
        noise="gauss" if kind == "linear-gauss" else str(rng.choice(noises)),
        strength=float(rng.choice([0.35, 1.0], p=[0.3, 0.7])),
        categorical_share={"categorical": 1.0, "mixed": 0.4}.get(kind, 0.0),
        standardise_causes=bool(rng.random() < 0.6),
        seed=10_000 + number,
    )


def clean_tables() -> dict[str, Simulation]:
    """Use them for final figures only. Their numbers are multiples of 3, and the other seeds are free for tuning."""
    return {f"{kind}-{number:02}": _draw(kind, number) for kind, number in zip(_KINDS, count(step=3))}


def rough_tables(wanted: int = 150, small: bool = False) -> dict[str, Simulation]:
    """The first rough draws with edges. Small ones have under 8 variables or under 300 rows."""
    drawn = (spec for spec in map(varied, count(20_000)) if spec.roughness and spec.edges_per_variable)
    fitting = (spec for spec in drawn if (spec.variables < 8 or spec.rows < 300) == small)
    return {f"rough-{spec.seed}": spec for spec in islice(fitting, wanted)}


def noise_tables() -> dict[str, Simulation]:
    """Independent columns of any shape, with missing values, with repeated rows, or with both."""
    tables = {}
    faults = (["missing"], ["repeated-rows"], ["missing-not-at-random"], ["missing", "repeated-rows"])
    for spec in map(varied, range(30_000, 30_040)):
        shapes = set(spec.roughness) - {"batches", "hidden-causes", "common-factor", "drift", "outliers"}
        roughness = sorted({*shapes, *faults[spec.seed % len(faults)]})
        tables[f"noise-{spec.seed}"] = replace(spec, edges_per_variable=0.0, roughness=roughness)
    return tables
