"""The five PC variants beside GES, CAM, NOTEARS and MCSL, on the Shapley-PC slides' grid and discrete networks."""

import time
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from causal_ensemble import Graph, evaluate, run_expert, simulate
from causal_ensemble.graphs.orientation import cpdag, extension
from causal_ensemble.lab.experiments.markdown import markdown_table
from causal_ensemble.runs.evaluation.metrics import f1

FAMILY = ("pc", "pc-conservative", "pc-majority", "pc-max", "shapley-pc", "ges")
MODELS = [("linear", noise) for noise in ("gauss", "exp", "gumbel", "uniform")]
MODELS += [(mechanism, "gauss") for mechanism in ("gp", "gp-add", "mim", "mlp")]
NETWORKS = Path(__file__).parents[1] / "examples/networks"


def measure(expert: str, frame: pd.DataFrame, truth: Graph) -> dict[str, object]:
    start = time.process_time()
    found = run_expert(expert, frame)
    seconds = time.process_time() - start
    # Arrowheads are compared between CPDAGs, the most that a test of independence can know.
    found_cpdag = found.matrix if expert in FAMILY else cpdag(found.matrix)
    true_cpdag = cpdag(truth.among(found.variables).matrix)
    metrics = evaluate(Graph(found.variables, extension(found.matrix)), truth.among(found.variables))
    arrowheads = f1(true_cpdag > true_cpdag.T, found_cpdag > found_cpdag.T)
    return {
        "expert": expert,
        "SHD": metrics["shd"],
        "SID": metrics["sid"],
        "arrowhead F1": arrowheads,
        "seconds": seconds,
    }


def summary(tables: list[tuple[pd.DataFrame, Graph]], experts: tuple[str, ...]) -> str:
    for expert in experts:
        run_expert(expert, tables[0][0])  # imports and compiling
    rows = pd.DataFrame([measure(expert, *table) for table in tables for expert in experts])
    means = rows.groupby("expert", sort=False, as_index=False).mean().round({"SHD": 1, "SID": 1})
    return markdown_table(means.assign(**{"times PC": np.round(means.seconds / means.seconds[0], 1)}))


if __name__ == "__main__":
    grid = [
        simulate(
            variables=d, rows=per * d, edges_per_variable=k, mechanism=m, noise=n, standardise_causes=False, seed=seed
        )
        for seed, (d, k, per, (m, n)) in enumerate(product((10, 20), (1, 2, 4), (50, 500), MODELS))
    ]
    sampled = product(sorted(NETWORKS.glob("*.bif")), (2000, 10_000), range(3))
    networks = [simulate(network=path, rows=rows, seed=seed) for path, rows, seed in sampled]
    with threadpool_limits(1):
        print(f"{len(grid)} simulated tables\n\n" + summary(grid, (*FAMILY, "cam", "notears", "masked-csl")))
        print(f"{len(networks)} samples of discrete networks\n\n" + summary(networks, FAMILY))
