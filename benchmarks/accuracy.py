"""The default against single algorithms picked per table in hindsight, and its calibration.

python benchmarks/accuracy.py [SUITE_FOLDER]
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from peers import as_numbers, peers_for
from reliability import calibration_error, reliability
from stored_votes import STORE, Case, from_folder, in_parallel, simulated
from tables import held_out_tables

from causal_ensemble import run_expert
from causal_ensemble.evaluation.metrics import f1, shd
from causal_ensemble.experiments.markdown import markdown_table
from causal_ensemble.experts.registry import find_expert
from causal_ensemble.graphs.orientation import extension
from causal_ensemble.votes.states import edge_matrix
from causal_ensemble.voting.decision import decide
from causal_ensemble.voting.rules import plurality

OWN = ("pc", "shapley-pc", "ges", "hc", "boss", "cam", "anm", "score", "ica-lingam", "direct-lingam")
# causal-learn and lingam implement algorithms that andrey-core has too, and take minutes on large tables.
OUTSIDE = ("andrey", "flopsearch")


def single_fits(case: Case) -> dict[str, dict[str, int]]:
    """SHD of one fit on the whole table. A CPDAG is extended to a DAG first, which can only help it."""
    path = STORE / f"{case.name}.single.json"
    if not path.exists():
        frame = case.frame[list(case.table.variables)]
        numbers, categorical = as_numbers(frame)
        peers = {
            name: peer for name, peer in peers_for(case.table.kind, categorical).items() if name.startswith(OUTSIDE)
        }
        outside = {name: shd(case.truth, extension(peer(numbers))) for name, peer in peers.items()}
        able = [name for name in OWN if case.table.kind in find_expert(name).kinds]
        own = {name: shd(case.truth, extension(run_expert(name, frame).matrix)) for name in able}
        path.write_text(json.dumps({"outside": outside, "own": own}))
    return json.loads(path.read_text())


def measure(case: Case) -> dict:
    votes = case.votes()
    probability, singles = case.posterior(votes), single_fits(case)
    dag, limited = decide(probability).dag, decide(probability, fdr=0.05).dag
    best = {pool: min(found, key=found.get) for pool, found in singles.items()}
    return {
        "table": case.name,
        "d": len(dag),
        "rows": case.table.rows,
        "edges": int(case.truth.sum()),
        "default": shd(case.truth, dag),
        "F1": round(f1(case.truth, dag), 2),
        "pooled": shd(case.truth, decide(edge_matrix(plurality(votes.shares))).dag),
        "best outside": singles["outside"][best["outside"]],
        "which outside": best["outside"],
        "best own": singles["own"][best["own"]],
        "which own": best["own"],
        "probability": probability.ravel(),
        "truth": case.truth.ravel(),
        "fdr": (int((limited > case.truth).sum()), int(limited.sum())),
    }


def totals(name: str, frame: pd.DataFrame) -> dict:
    probability, truth = np.concatenate(frame.probability.values), np.concatenate(frame.truth.values)
    false, found = np.sum(frame.fdr.tolist(), axis=0)
    row = {"tables": f"{name} ({len(frame)})", "default": int(frame.default.sum())}
    for rival in ("best outside", "best own", "pooled"):
        row[rival] = f"{frame[rival].sum()} ({frame.default.sum() / frame[rival].sum():.2f})"
    sure = truth[probability > 0.9].mean()
    return row | {
        "ECE": calibration_error(probability, truth),
        "true above 0.9": sure,
        "false at fdr 0.05": false / found if found else None,
    }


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
    suite = from_folder(Path(sys.argv[1])) if sys.argv[1:] else []
    frame = pd.DataFrame(in_parallel(measure, [*simulated(held_out_tables()), *suite]))
    in_suite, is_messy = frame.table.isin([case.name for case in suite]), frame.table.str.startswith("messy")
    is_real = frame.table.isin(["sachs", "arctic"])
    drawn = {
        "held out": frame[~in_suite & ~is_messy],
        "suite, simulated": frame[in_suite & ~is_real],
        "held out, messy": frame[is_messy],
        "suite, real": frame[is_real],
    }
    drawn = {name: own for name, own in drawn.items() if len(own)}
    continuous = frame[in_suite & frame.table.str.match("linear|gp|mlp|sangiovese")]
    groups = drawn | {
        "held out, all": frame[~in_suite],
        "suite, all": frame[in_suite],
        "suite, synthetic continuous and Sangiovese": continuous,
    }
    print(markdown_table(pd.DataFrame(totals(name, own) for name, own in groups.items() if len(own))))
    print(markdown_table(frame.drop(columns=["probability", "truth", "fdr"])))
    plot(drawn, STORE.parent / "reliability.png")
