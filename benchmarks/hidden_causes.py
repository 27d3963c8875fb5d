"""Hidden causes beside FCI and GFCI, and the coverage of effects beside that of one DAG.

python benchmarks/hidden_causes.py [pairs] [effects]
"""

import logging
import sys
from itertools import permutations
from typing import NamedTuple

import andrey
import networkx as nx
import numpy as np
import pandas as pd
import statsmodels.api as sm
from cases import in_parallel
from peers import andrey_edges
from reliability import calibration_error

import causal_ensemble as ce
from causal_ensemble.graphs.orientation import extension
from causal_ensemble.lab.experiments.markdown import markdown_table
from causal_ensemble.lab.simulation.mechanisms import NOISES
from causal_ensemble.lab.simulation.shapes import random_dag
from causal_ensemble.runs.evaluation.metrics import f1, shd

SEEDS = range(50_000, 50_060)
SIZE = 12
ROWS = 3000
PAIRS_ASKED = 4
CASES = [(seed, "confounded") for seed in SEEDS] + [(seed, "clean") for seed in SEEDS[:30]]
ROUGH_CASES = [(seed, "rough") for seed in SEEDS[:15]]
SHAPES = ("gauss", "uniform", "exp")
logging.disable(logging.WARNING)


class World(NamedTuple):
    """Linear, so that each total effect is known exactly. Training uses another generator."""

    frame: pd.DataFrame
    dag: np.ndarray
    confounded: np.ndarray
    effects: np.ndarray
    shape: str


def world(seed: int, kind: str) -> World:
    rng = np.random.default_rng(seed)
    shape = SHAPES[seed % 3]
    order = rng.permutation(SIZE)
    dag = random_dag(SIZE, 1.3, "er", rng)[np.ix_(order, order)]
    weights = dag * rng.uniform(0.4, 1.0, dag.shape) * rng.choice([-1, 1], dag.shape)
    rows = ROWS if kind == "confounded" else 1000
    confounded = np.zeros(dag.shape, bool)
    noise = np.array([NOISES[shape](rng, rows) * rng.uniform(0.6, 1) for _ in range(SIZE)])
    apart = np.argwhere(np.triu(dag + dag.T == 0, 1))
    for a, b in rng.permutation(apart)[: 3 * (kind == "confounded")]:
        noise[[a, b]] += np.outer(rng.uniform(0.6, 1.2, 2) * rng.choice([-1, 1], 2), NOISES[shape](rng, rows))
        confounded[a, b] = confounded[b, a] = True
    effects = np.linalg.inv(np.eye(SIZE) - weights)
    values = noise.T @ effects
    if kind == "rough":  # faults that leave the effects as they are
        values = np.round(values / values.std(axis=0) * 3) * values.std(axis=0) / 3
        values[rng.random(values.shape) < 0.002] *= 30
        values[rng.random(values.shape) < 0.08] = np.nan
        values = np.vstack([values, values[: rows // 4]])
    return World(pd.DataFrame(values, columns=[f"x{k:02}" for k in range(SIZE)]), dag, confounded, effects, shape)


def one_dag(frame: pd.DataFrame, dag: np.ndarray, a: int, b: int) -> tuple[float, float]:
    """The usual way: take a DAG as certain, and regress on the cause and its parents."""
    if not nx.has_path(nx.DiGraph(dag), a, b):
        return 0.0, 0.0
    regressors = sm.add_constant(frame.iloc[:, [a, *np.flatnonzero(dag[:, a])]])
    low, high = sm.OLS(frame.iloc[:, b], regressors, missing="drop").fit(cov_type="HC1").conf_int().iloc[1]
    return low, high


def intervals(case: tuple[int, str]) -> list[dict]:
    """For pairs with a true effect, and as many without."""
    model = world(*case)
    result = ce.discover(model.frame)
    rng = np.random.default_rng(case[0])
    rows = []
    pairs = [tuple(pair) for pair in rng.permutation(list(permutations(range(SIZE), 2))).tolist()]
    for has_effect in (True, False):
        for a, b in [pair for pair in pairs if (abs(model.effects[pair]) > 1e-9) == has_effect][:PAIRS_ASKED]:
            truth = model.effects[a, b] * has_effect
            ours = result.effect(result.variables[a], result.variables[b]).interval
            single = one_dag(model.frame, result.graph.matrix, a, b)
            row = {"kind": case[1], "has effect": has_effect, "shape": model.shape, "refused": np.isnan(ours[0])}
            row |= {"ours": ours[0] <= truth <= ours[1], "one DAG": single[0] <= truth <= single[1]}
            is_compared = has_effect and model.shape != "gauss" and not model.confounded.any()
            rows.append(
                row | {"width": np.ptp(ours) / np.ptp(one_dag(model.frame, model.dag, a, b)) if is_compared else np.nan}
            )
    return rows


def bidirected(search: str, frame: pd.DataFrame) -> np.ndarray:
    marks = getattr(andrey, search)(frame, alpha=0.01).structure.to_numpy()
    return (marks == 2) & (marks.T == 2)


def measure(case: tuple[int, str]) -> dict:
    model = world(*case)
    result = ce.discover(model.frame)
    upper = np.triu_indices(SIZE, 1)
    if len(result.variables) < SIZE:
        raise RuntimeError(f"columns were set aside: {result.set_aside}")
    decision = result.decision
    ruled_out = result.contest(knowledge=ce.Knowledge(no_hidden_causes=[("*", "*")]))
    row = {"kind": case[1], "p_hidden": decision.hidden[upper], "truth": model.confounded[upper]}
    row |= {"as a cause": np.maximum(decision.probability, decision.probability.T)[upper]}
    row |= {"SHD": shd(model.dag, decision.dag), "SHD, none assumed": shd(model.dag, ruled_out.decision.dag)}
    row["empty graph"] = model.dag.sum()
    row["BOSS"] = shd(model.dag, extension(andrey_edges(andrey.boss(model.frame, seed=0))))
    return row | {search: bidirected(search, model.frame)[upper] for search in ("fci", "gfci")}


def hidden_row(kind: str, rows: pd.DataFrame) -> dict:
    chance, truth, as_cause = (np.concatenate(rows[name].values) for name in ("p_hidden", "truth", "as a cause"))
    row = {"tables": f"{kind} ({len(rows)})", "false alarms per table": ((chance > 0.5) & ~truth).sum() / len(rows)}
    row |= {name: int(rows[name].sum()) for name in ("SHD", "SHD, none assumed", "BOSS", "empty graph")}
    if truth.any():
        row |= {"F1": f1(truth, chance > 0.5), "ECE": calibration_error(chance, truth)}
        row |= {f"{search} F1": f1(truth, np.concatenate(rows[search].values)) for search in ("fci", "gfci")}
        row["a cause at 0.9"] = np.mean(as_cause[truth] >= 0.9)
    return row


def effect_row(kind: str, asked: pd.DataFrame) -> dict:
    answered = asked[~asked.refused]
    row = {"tables": kind, "asked": len(asked), "refused": int(asked.refused.sum())}
    for name, answers in (("", answered), (", true effect", answered[answered["has effect"]])):
        row |= {f"ours{name}": answers.ours.mean(), f"one DAG{name}": answers["one DAG"].mean()}
    return row | {"median width ratio": answered.width.median()}


def pair_table() -> pd.DataFrame:
    frame = pd.DataFrame(in_parallel(measure, CASES))
    return pd.DataFrame([hidden_row(kind, frame[frame.kind == kind]) for kind in ("confounded", "clean")])


def effect_table() -> pd.DataFrame:
    frame = pd.DataFrame([row for rows in in_parallel(intervals, CASES + ROUGH_CASES) for row in rows])
    asked = dict(list(frame.groupby("kind")))
    asked["clean, Gaussian"] = asked["clean"].query("shape == 'gauss'")
    return pd.DataFrame([effect_row(*item) for item in sorted(asked.items())])


if __name__ == "__main__":
    parts = {"pairs": pair_table, "effects": effect_table}
    for name in sys.argv[1:] or parts:
        print(markdown_table(parts[name]()), flush=True)
