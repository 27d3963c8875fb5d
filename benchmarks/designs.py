"""Groups, sites, experiments and time, beside the peers for each.

python benchmarks/designs.py [FOLDER...]

A FOLDER may hold sachs-conditions and chamber-conditions.
"""

import contextlib
import io
import logging
import sys
import time
from dataclasses import replace
from pathlib import Path

import andrey
import numpy as np
import pandas as pd
from cases import in_parallel
from joblib import parallel_config
from peers import andrey_edges
from reliability import calibration_error
from tigramite.data_processing import DataFrame
from tigramite.independence_tests.parcorr import ParCorr
from tigramite.pcmci import PCMCI

import causal_ensemble as ce
from causal_ensemble.data.designs.contexts import read_targets
from causal_ensemble.data.graph_files import read_truth
from causal_ensemble.graphs.orientation import extension
from causal_ensemble.lab.experiments.markdown import markdown_table
from causal_ensemble.lab.simulation.options import Simulation
from causal_ensemble.lab.simulation.rough import Drawn
from causal_ensemble.lab.simulation.studies import simulate_study, without_site_effects
from causal_ensemble.runs.evaluation.metrics import compare, shd
from causal_ensemble.text import lagged, split_lag

SEEDS = range(40_000, 40_008)
ALPHA = 0.01
SERIES = {
    "150 steps": Simulation(8, 150, 1.25, design="series"),
    "480 months with trend and season": Simulation(8, 480, 1.25, design="seasons"),
    "30 units of 25 waves": Simulation(8, 750, 1.25, design="panel", units=30),
}
logging.disable(logging.WARNING)


def draws(spec: Simulation) -> list[Simulation]:
    shapes = [{"noise": "gauss"}, {"noise": "gumbel"}, {"noise": "uniform", "mechanism": "saturating"}]
    return [replace(spec, seed=seed, **shapes[seed % 3]) for seed in SEEDS]


def scored(result: ce.Result, truth: ce.Graph) -> dict:
    places = [result.variables.index(name) for name in truth.variables]
    probability = result.decision.probability[np.ix_(places, places)].ravel()
    found = {"ours": compare(truth, result.graph)["shd"], "empty graph": int(truth.matrix.sum())}
    return found | {"probability": probability, "truth": truth.matrix.ravel()}


def shd_of(frame: pd.DataFrame, truth: ce.Graph, **options) -> int:
    return ce.discover(frame, truth=truth, design="none", **options).metrics["shd"]


def pcmci(values: np.ndarray) -> PCMCI:
    """From units x steps x variables."""
    mode = {"analysis_mode": "multiple"} if len(values) > 1 else {}
    return PCMCI(DataFrame(values if mode else values[0], **mode), ParCorr(), verbosity=0)


def pcmci_graph(values: np.ndarray, names: list[str], lags: int) -> ce.Graph:
    marks = pcmci(values).run_pcmciplus(tau_max=lags, pc_alpha=ALPHA)["graph"]
    links = np.argwhere(np.isin(marks, ["-->", "o-o", "x-x"])).tolist()
    return ce.Graph.from_edges([(lagged(names[i], lag), names[j]) for i, j, lag in links], names)


def lagged_f1(truth: ce.Graph, graph: ce.Graph, *, own_past: bool = True) -> float:
    def links(unrolled: ce.Graph) -> set:
        return {(a, b) for a, b in unrolled.edges if split_lag(a)[1] and (own_past or split_lag(a)[0] != b)}

    true, found = links(truth), links(graph)
    return 2 * len(true & found) / max(len(true) + len(found), 1)


def as_array(drawn: Drawn, spec: Simulation) -> tuple[np.ndarray, list[str]]:
    names = [name for name in drawn.frame if name.startswith("x")]
    return drawn.frame[names].to_numpy().reshape(spec.units if spec.design == "panel" else 1, -1, len(names)), names


def series(spec: Simulation) -> dict:
    drawn = simulate_study(spec)
    result = ce.discover(drawn.frame, **drawn.design)
    values, names = as_array(drawn, spec)
    prepared = values - values.mean(axis=1, keepdims=True)
    if spec.design == "seasons":
        steps = np.arange(values.shape[1])
        regressors = np.column_stack([np.eye(12)[steps % 12], steps])
        prepared = prepared - regressors @ np.linalg.lstsq(regressors, prepared[0])[0]
    graphs = {"F1": result.graph, "PCMCI+": pcmci_graph(values, names, spec.lags)}
    graphs["prepared"] = graphs["PCMCI+"] if spec.design == "series" else pcmci_graph(prepared, names, spec.lags)
    found = {name: lagged_f1(drawn.truth, graph) for name, graph in graphs.items()}
    across = {f"{name}, across": lagged_f1(drawn.truth, graphs[name], own_past=False) for name in ("F1", "prepared")}
    return found | across | scored(result, drawn.truth)


def walk_links(seed: int) -> int:
    return len(ce.discover(np.random.default_rng(seed).normal(size=(300, 8)).cumsum(axis=0), lags=2).edges)


def speed_ratio(spec: Simulation) -> float:
    drawn = simulate_study(spec)
    start = time.process_time()
    ce.discover(drawn.frame, **drawn.design)
    middle = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()), parallel_config("sequential"):  # so that its time is counted
        options = {"tau_max": spec.lags, "pc_alpha": ALPHA}
        pcmci(as_array(drawn, spec)[0]).run_bootstrap_of("run_pcmciplus", options, boot_samples=50, seed=0)
    return (time.process_time() - middle) / (middle - start)


def gies(frame: pd.DataFrame, targets: dict[str, list[str]], truth: ce.Graph) -> np.ndarray:
    names = list(truth.variables)
    is_set = np.array([[name in targets.get(regime, ()) for name in names] for regime in frame.regime])
    return extension(andrey_edges(andrey.gies(frame[names], is_set)))


def experiment(spec: Simulation) -> dict:
    drawn = simulate_study(spec)
    frame, truth = drawn.frame, drawn.truth
    found = {"GIES": shd(truth.matrix, gies(frame, drawn.design["targets"], truth))}
    found["pooled"] = shd_of(frame.drop(columns="regime"), truth)
    unknown = scored(ce.discover(frame, context="regime"), truth)
    return found | scored(ce.discover(frame, **drawn.design), truth) | {"unknown": unknown}


def sites(spec: Simulation) -> dict:
    drawn = simulate_study(spec)
    plain = without_site_effects(spec)
    found = {
        "pooled": shd_of(drawn.frame.drop(columns="site"), drawn.truth),
        "without site effects": shd_of(plain.frame, plain.truth),
    }
    return scored(ce.discover(drawn.frame, **drawn.design), drawn.truth) | found


def groups(spec: Simulation) -> dict:
    drawn = simulate_study(spec)
    found = {
        "pooled": shd_of(drawn.frame.drop(columns="unit"), drawn.truth),
        "means": shd_of(drawn.frame.groupby("unit").mean(), drawn.truth),
    }
    return scored(ce.discover(drawn.frame, **drawn.design), drawn.truth) | found


def summary(name: str, rows: list[dict], how: str) -> dict:
    frame = pd.DataFrame(rows)
    error = calibration_error(*(np.concatenate(frame.pop(part).values) for part in ("probability", "truth")))
    return {"design": name, **frame.select_dtypes("number").agg(how).round(2), "ECE": error}


def real(folder: Path) -> dict:
    frame = pd.read_csv(folder / "data.csv")
    names = [name for name in frame if name != "regime"]
    truth = read_truth(folder / "truth.csv", names)
    targets = read_targets(folder / "targets.csv")
    graphs = {
        "ours": ce.discover(frame, context="regime", targets=targets, design="none").graph,
        "pooled": ce.discover(frame[names], design="none").graph,
        "peer": ce.Graph(truth.variables, gies(frame, targets, truth)),
    }
    graphs["empty graph"] = ce.Graph.from_edges([], names)
    found = {}
    for name, graph in graphs.items():
        across = [(a, b) for a, b in graph.edges if a in names]
        metrics = ce.evaluate(ce.Graph.from_edges(across, names), truth.edges)
        found[name] = f"{metrics['shd']} / {metrics['f1']:.2f}"
    return {"table": folder.name, **found}


if __name__ == "__main__":
    rows = [summary(name, in_parallel(series, draws(spec)), "mean") for name, spec in SERIES.items()]
    print(markdown_table(pd.DataFrame(rows).drop(columns=["ours", "empty graph"])))
    print("links among 8 independent random walks:", in_parallel(walk_links, SEEDS), flush=True)
    trials = in_parallel(experiment, draws(Simulation(10, 1800, 1.5, design="experiments", units=6)))
    rows = [
        summary("known targets", trials, "sum"),
        summary("unknown targets", [trial["unknown"] for trial in trials], "sum"),
    ]
    rows.append(summary("sites", in_parallel(sites, draws(Simulation(10, 1500, 1.5, design="sites", units=6))), "sum"))
    rows.append(
        summary("groups", in_parallel(groups, draws(Simulation(10, 2000, 1.5, design="groups", units=150))), "sum")
    )
    print(markdown_table(pd.DataFrame(rows)), flush=True)
    ratios = [speed_ratio(spec) for spec in draws(SERIES["150 steps"])[:2]]
    print(f"bagged PCMCI+ takes {ratios[-1]:.1f} times our CPU time")
    names = ("sachs-conditions", "chamber-conditions")
    if folders := [Path(root, name) for root in sys.argv[1:] for name in names if Path(root, name).exists()]:
        print(markdown_table(pd.DataFrame(in_parallel(real, folders))))
