"""The default against the empty graph, its own parts and outside algorithms; and its calibration.

python benchmarks/accuracy.py [FOLDER...]

Each FOLDER holds a folder with data.csv and truth.csv for each table. Without one, the real table is Sachs.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from cases import STORE, Case, from_folder, in_parallel, simulated
from matplotlib.figure import Figure
from peers import outside_fits
from reliability import calibration_error, reliability
from tables import clean_tables, noise_tables, rough_tables

from causal_ensemble import discover
from causal_ensemble.data.samples.views import GIVEN
from causal_ensemble.lab.experiments.markdown import markdown_table
from causal_ensemble.lab.simulation.options import ROUGHNESS
from causal_ensemble.runs.evaluation.metrics import f1, shd
from causal_ensemble.settings import VoteOptions
from causal_ensemble.training.validation import default_decision
from causal_ensemble.vote.competence.learned import estimate_learned
from causal_ensemble.vote.decision import decide
from causal_ensemble.vote.phases import posterior
from causal_ensemble.vote.rules import plurality
from causal_ensemble.vote.states import edge_matrix

SERIES = ("alarms-18", "arctic", "danube-daily", "flood", "lathe", "lathe-probe")
SURE = 0.9
PARTS = ("anchor alone", "experts' plurality", "no last stage", "one view", "no table")


def scores(case: Case, dag: np.ndarray, probability: np.ndarray) -> dict:
    """One result beside the empty graph and the peers. Where no peer can fit the table, the empty graph stands in."""
    empty = shd(case.truth, np.zeros_like(dag))
    outside = outside_fits(case) or {"none could fit it": (empty, 0.0)}
    best = min(outside, key=outside.get)
    return {
        "table": case.name,
        "empty graph": empty,
        "default": shd(case.truth, dag),
        "F1": round(f1(case.truth, dag), 2),
        "best outside": outside[best][0],
        "its F1": round(outside[best][1], 2),
        "which": best,
        "PC": outside["andrey pc"][0] if "andrey pc" in outside else empty,
        "kinds": case.kinds,
        "probability": probability.ravel(),
        "truth": case.truth.ravel() > 0,
    }


def measure(case: Case) -> dict:
    table = case.voted()
    votes = table.votes
    given = table.evidence[GIVEN]
    first = votes.in_view(GIVEN)
    # One view still looks at the pairs that any view proposed.
    of_one_view = estimate_learned(first, {GIVEN: given})
    parts = (
        given.as_anchor().edges,
        edge_matrix(plurality(votes.shares)),
        default_decision(table).dag,
        edge_matrix(posterior(first, of_one_view, VoteOptions())),
        edge_matrix(posterior(votes, estimate_learned(votes, {}), VoteOptions())),
    )
    run = case.counted()
    found = run.decision.probability, run.decision.dag, case.counted(fdr=0.05).decision.dag
    probability, dag, limited = (case.widened(table, edges) for edges in found)
    return {
        **scores(case, dag, probability),
        **{name: shd(case.truth, decide(case.widened(table, edges)).dag) for name, edges in zip(PARTS, parts)},
        "verdict": run.verdict,
        "fdr": (int((limited > case.truth).sum()), int(limited.sum())),
    }


def errors(frame: pd.DataFrame) -> dict:
    sums = {name: int(frame[name].sum()) for name in ("default", "empty graph", "PC", "best outside")}
    return sums | {"ratio to best": round(sums["default"] / sums["best outside"], 2)}


def calibration(frame: pd.DataFrame) -> dict:
    probability = np.concatenate(frame.probability.values)
    truth = np.concatenate(frame.truth.values)
    return {
        "ECE": calibration_error(probability, truth),
        "true among sure": truth[probability > SURE].mean(),
        "sure among true": (probability[truth] > SURE).mean(),
    }


def false_discoveries(frame: pd.DataFrame) -> dict:
    false, found = np.sum(frame.fdr.tolist(), axis=0)
    return {"false at fdr 0.05": false / found if found else None}


def show(title: str, groups: dict[str, pd.DataFrame], *summaries) -> None:
    rows = [
        {title: f"{name} ({len(frame)})"}
        | {key: value for summary in summaries for key, value in summary(frame).items()}
        for name, frame in groups.items()
    ]
    print(markdown_table(pd.DataFrame(rows)))


def has_sure_edge(case: Case) -> bool:
    probability = case.counted().decision.probability
    return bool((probability + probability.T > SURE).any())


def plot(groups: dict[str, pd.DataFrame], path: Path) -> None:
    figure = Figure(figsize=(5.4, 4.6), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.75", linewidth=1)
    for name, frame in groups.items():
        stated, observed, counts = np.array(
            reliability(*(np.concatenate(frame[c].values) for c in ("probability", "truth")))
        ).T
        axes.plot(stated, observed, linewidth=1, label=name)
        axes.scatter(stated, observed, s=6 * np.sqrt(counts), alpha=0.6)
    axes.set(
        xlabel="stated probability of a directed edge", ylabel="share that is true", xlim=(0, 1.04), ylim=(0, 1.04)
    )
    axes.legend(loc="upper left", fontsize=9)
    figure.savefig(path, dpi=110, metadata={"Software": None})


if __name__ == "__main__":
    cases = {"rough": rough_tables(), "rough and small": rough_tables(30, small=True), "clean": clean_tables()}
    cases = {name: simulated(tables) for name, tables in cases.items()}
    folders = [Path(name) for name in sys.argv[1:] or ["examples"]]
    cases |= {folder.name: [case for case in from_folder(folder) if case.name not in SERIES] for folder in folders}
    groups = {name: pd.DataFrame(in_parallel(measure, group)) for name, group in cases.items()}
    show("tables", groups, errors, calibration, false_discoveries)
    show("tables", groups, lambda frame: {name: int(frame[name].sum()) for name in ("default", *PARTS)})
    rough = groups["rough"]
    by_verdict = dict(list(pd.concat([rough, groups["clean"]]).groupby("verdict")))
    show("verdict", by_verdict, errors)
    show("roughness", {kind: rough[[kind in kinds for kinds in rough.kinds]] for kind in ROUGHNESS}, errors)
    for folder in folders:
        print(markdown_table(groups[folder.name].loc[:, "table":"PC"]))
    for name, frame in groups.items():
        print(f"{name}: worse than the best outside on {(frame.default > frame['best outside']).sum()} of {len(frame)}")
    alarms = in_parallel(has_sure_edge, simulated(noise_tables()))
    print(f"pure noise: {sum(alarms)} of {len(alarms)} tables have an edge above {SURE}, either way")
    short_tables = np.random.default_rng(0).normal(size=(10, 24, 30))
    links = [edge.p_adjacent for table in short_tables for edge in discover(table).edge_list]
    print(f"noise with 24 rows and 30 columns: {len(links)} edges, {sum(p > SURE for p in links)} links above {SURE}")
    plot(groups, STORE.parent / "reliability.png")
