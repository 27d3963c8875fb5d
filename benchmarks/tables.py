"""The simulated tables of the benchmarks. The learned estimator is trained on none of their seeds."""

from dataclasses import replace
from itertools import count, islice

import numpy as np

from causal_ensemble.lab.simulation.structural import NOISES, Simulation
from causal_ensemble.lab.simulation.variety import varied

# Linear tables count twice: with Gaussian noise they are a different problem.
_CONTINUOUS = ("linear-gauss", "linear", "nearly-linear", "gp", "gp-add", "mlp", "mim", "interaction", "uneven-noise")
# Three tables for each entry. Messy ones break our assumptions as real tables do: skew and hidden batches.
_KINDS = (*_CONTINUOUS, "categorical", "mixed") * 3 + ("messy",) * 3
_TABLES = 3 * len(_KINDS)


def _draw(number: int) -> Simulation:
    rng = np.random.default_rng([2026, number])
    kind = _KINDS[number // 3]
    mechanism = {
        "linear-gauss": "linear",
        "categorical": "linear",
        "mixed": "nearly-linear",
        "messy": "nearly-linear",
    }.get(kind, kind)
    return Simulation(
        variables=int(rng.choice([10, 15, 20, 30, 40, 60], p=[0.25, 0.25, 0.2, 0.15, 0.1, 0.05])),
        rows=int(rng.choice([200, 500, 1000, 2000, 5000, 10_000], p=[0.12, 0.23, 0.25, 0.2, 0.13, 0.07])),
        edges_per_variable=float(rng.choice([1.0, 1.5, 2.0, 3.0], p=[0.25, 0.25, 0.35, 0.15])),
        graph=str(rng.choice(["er", "sf"])),
        mechanism=mechanism,
        noise="gauss"
        if kind == "linear-gauss"
        else str(rng.choice([n for n in NOISES if (kind, n) != ("linear", "gauss")])),
        strength=float(rng.choice([0.35, 1.0], p=[0.3, 0.7])),
        categorical_share={"categorical": 1.0, "mixed": 0.4}.get(kind, 0.0),
        batches=8 if kind == "messy" else 1,
        skew=0.8 if kind == "messy" else 0.0,
        standardise_causes=bool(rng.random() < 0.6),
        seed=10_000 + number,
    )


def held_out_tables() -> dict[str, Simulation]:
    """A third of the draws. Use them for final figures only."""
    return _named([number for number in range(_TABLES) if not number % 3])


def clean_tables() -> dict[str, Simulation]:
    return {name: spec for name, spec in held_out_tables().items() if not name.startswith("messy")}


def _named(numbers: list[int]) -> dict[str, Simulation]:
    return {f"{_KINDS[number // 3]}-{number:02}": _draw(number) for number in numbers}


def rough_tables(wanted: int = 150, small: bool = False) -> dict[str, Simulation]:
    """The first rough draws with edges. Small ones have under 8 variables or under 300 rows."""
    drawn = (spec for spec in map(varied, count(20_000)) if spec.roughness and spec.edges_per_variable)
    fitting = (spec for spec in drawn if (spec.variables < 8 or spec.rows < 300) == small)
    return {f"rough-{spec.seed}": spec for spec in islice(fitting, wanted)}


def noise_tables() -> dict[str, Simulation]:
    """Independent columns of any shape, with holes, with repeated rows, or with both."""
    tables = {}
    faults = (["missing"], ["repeated-rows"], ["missing-not-at-random"], ["missing", "repeated-rows"])
    for spec in map(varied, range(30_000, 30_040)):
        shapes = set(spec.roughness) - {"batches", "hidden-causes", "common-factor", "drift", "outliers"}
        roughness = sorted({*shapes, *faults[spec.seed % len(faults)]})
        tables[f"noise-{spec.seed}"] = replace(spec, edges_per_variable=0.0, roughness=roughness)
    return tables
