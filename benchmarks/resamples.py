"""How many resamples settle the answer: fewer, against 50 with another seed, and against the truth.

python benchmarks/resamples.py

The tables are every third rough simulation of up to 25 variables, and every second held-out everyday table. Distances
are over the directed edges to which either run gives 0.1 or more.
"""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd
from cases import in_parallel, simulated
from column_names import as_named
from tables import rough_tables

from causal_ensemble import Graph
from causal_ensemble.lab.experiments.markdown import markdown_table
from causal_ensemble.runs.evaluation.metrics import shd
from causal_ensemble.runs.preparing import prepare_discovery
from causal_ensemble.runs.results.findings import Findings
from causal_ensemble.runs.runner import Runner
from causal_ensemble.runs.running import run_job
from causal_ensemble.training.everyday import labelled_tables
from causal_ensemble.vote.votes import Votes

COUNTS = (6, 18, 50)


def runs(frame: pd.DataFrame, seed: int, counts: tuple[int, ...]) -> list[Findings]:
    """More resamples keep the earlier ones, so the fits are made once."""
    poll = Runner().fit(prepare_discovery(frame, None, None, {"seed": seed, "resamples": max(counts)}))
    votes = poll.votes
    fewer = [
        Votes(votes.permitted[:, :n], votes.experts, votes.variables, votes.valid[:, :n], votes.views[:, :n])
        for n in counts
    ]
    return [run_job(replace(poll, votes=own)) for own in fewer]


def measure(table: tuple[pd.DataFrame, Graph | None]) -> list[dict]:
    frame, truth = table
    (other,) = runs(frame, 1, COUNTS[-1:])
    rows = []
    for count, found in zip(COUNTS, runs(frame, 0, COUNTS)):
        ours, theirs = found.decision.probability, other.decision.probability
        distances = np.abs(ours - theirs)[np.maximum(ours, theirs) >= 0.1]
        row = {"tables": "simulated" if truth else "everyday", "resamples": count, "compared": len(distances)}
        row |= {"distance": distances.sum(), "edges": found.decision.dag.sum()}
        row["pairs that differ"] = shd(other.decision.dag, found.decision.dag)
        if truth and set(found.variables) == set(truth.variables):
            true = truth.among(found.variables).matrix
            row |= {"SHD": shd(true, found.decision.dag), "empty graph": true.sum()}
            row["squared error"] = ((ours - true) ** 2).sum()
        rows.append(row)
    return rows


if __name__ == "__main__":
    logging.disable()
    tables = [(case.frame, case.graph) for case in simulated(rough_tables())[::3] if case.frame.shape[1] <= 25]
    tables += [(as_named(table), None) for table in labelled_tables(held_out=True)[::2]]
    sums = (
        pd.DataFrame(row for rows in in_parallel(measure, tables) for row in rows)
        .groupby(["tables", "resamples"])
        .sum()
    )
    sums["distance"] /= sums.pop("compared")
    print(markdown_table(sums.reset_index()))
