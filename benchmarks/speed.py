"""Each expert beside its peers: CPU seconds from DataFrame to graph on one thread, with accuracy.

python benchmarks/speed.py SUITE_FOLDER [experts] [dagma]
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from cases import Case
from peers import as_numbers, peers_for
from threadpoolctl import threadpool_limits

from causal_ensemble import Graph, evaluate, run_expert
from causal_ensemble.data.knowledge.constraints import Constraints
from causal_ensemble.data.samples.resampling import plan_resamples
from causal_ensemble.data.samples.sample import Sample
from causal_ensemble.experts.fitting import fit_samples
from causal_ensemble.experts.registry import find_expert
from causal_ensemble.lab.experiments.markdown import markdown_table
from causal_ensemble.lab.simulation.structural import Simulation

OURS = ("pc", "ges", "hc", "boss", "ica-lingam", "direct-lingam")
SLOW = ("causal-learn", "lingam", "andrey boss", "andrey ica", "andrey direct")  # minutes at 100 variables


def timed(fit: Callable[[], object]) -> tuple[float, object]:
    """The least time of up to 5 calls. The first of several pays for imports and compiling."""
    seconds: list[float] = []
    while len(seconds) < 5 and (sum(seconds[1:]) < 2 and seconds[:1] < [4.0]):
        start = time.process_time()
        found = fit()
        seconds.append(time.process_time() - start)
    return min(seconds), found


def accuracy(case: Case, matrix: np.ndarray) -> dict[str, float]:
    names = case.table.variables
    metrics = evaluate(Graph(names, matrix), case.graph)
    return {"SHD": metrics["shd"], "CPDAG SHD": metrics["cpdag_shd"]}


def compare_experts(cases: list[Case], with_slow: bool) -> pd.DataFrame:
    rows = []
    for case in cases:
        frame = case.frame[list(case.table.variables)]
        numbers, categorical = as_numbers(frame)
        fits = {f"ours {e}": partial(run_expert, e, numbers) for e in OURS if case.table.kind in find_expert(e).kinds}
        fits["ours,penalty=2 boss"] = partial(run_expert, "boss", numbers, penalty=2)  # FLOP's penalty per edge
        for name, peer in peers_for(case.table.kind, categorical).items():
            if "restarts" not in name and (with_slow or not name.startswith(SLOW)):
                fits[name] = partial(peer, numbers)
        for name, fit in fits.items():
            if name.startswith("ours"):
                fit()  # compiling is a cost of installation, not of a fit
            seconds, found = timed(fit)
            library, algorithm = name.split()
            rows.append({"algorithm": algorithm, "library": library, "seconds": seconds})
            rows[-1] |= accuracy(case, getattr(found, "matrix", found))
    means = pd.DataFrame(rows).groupby(["algorithm", "library"], as_index=False).mean()
    ours = means[means.library == "ours"].set_index("algorithm").seconds
    means.insert(3, "times ours", (means.seconds / means.algorithm.map(ours)).round(1))
    return means.round({"SHD": 1, "CPDAG SHD": 1}).sort_values(["algorithm", "seconds"])


def compare_dagma(case: Case) -> pd.DataFrame:
    import torch
    from dagma.nonlinear import DagmaMLP, DagmaNonlinear

    torch.set_num_threads(1)
    table = case.table
    rows = []
    frame = case.frame[list(table.variables)]
    free = Constraints.none(len(table.variables))
    for name in ("dagma", "notears"):
        run_expert(name, frame, steps=10)
        runs = [timed(partial(run_expert, name, frame, seed=seed)) for seed in range(3)]
        errors = [accuracy(case, graph.matrix)["SHD"] for _, graph in runs]
        rows.append(
            {"fit": f"ours {name}, whole table, 3 seeds", "seconds": np.mean([s for s, _ in runs]), "SHD": errors}
        )
        samples = [Sample.draw(table, free, resample) for resample in plan_resamples("bootstrap", 10, 0, table.rows)]
        seconds, _ = timed(partial(fit_samples, find_expert(name), samples))
        rows.append({"fit": f"ours {name}, per resample in a batch of 10", "seconds": seconds / 10, "SHD": None})
    torch.manual_seed(0)
    model = DagmaNonlinear(DagmaMLP([len(table.variables), 10, 1]))
    seconds, weights = timed(partial(model.fit, frame.to_numpy(), lambda1=0.02, lambda2=0.005))
    rows.append({"fit": "the dagma package", "seconds": seconds, "SHD": accuracy(case, weights)["SHD"]})
    return pd.DataFrame(rows).assign(**{"package's time over this": lambda f: (seconds / f.seconds).round()})


if __name__ == "__main__":
    suite = Path(sys.argv[1])
    parts = sys.argv[2:] or ["experts", "dagma"]

    def linear(variables: int, seeds: range) -> list[Case]:
        return [
            Case("linear", Simulation(variables, 5000, standardise_causes=seed % 2 == 0, seed=seed)) for seed in seeds
        ]

    with threadpool_limits(1):
        if "experts" in parts:
            print("d = 100\n\n" + markdown_table(compare_experts(linear(100, range(12)), with_slow=False)), flush=True)
            print("d = 40\n\n" + markdown_table(compare_experts(linear(40, range(12)), with_slow=False)), flush=True)
            print("Child\n\n" + markdown_table(compare_experts([Case("child", suite / "child")], with_slow=True)))
        if "dagma" in parts:
            print(markdown_table(compare_dagma(Case("gp-er-12", suite / "gp-er-12"))))
