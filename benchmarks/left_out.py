"""What it costs when the learned estimator has never met a kind of roughness.

python benchmarks/left_out.py DIR

DIR is the folder of the training command. For each kind, one model is trained briefly without any table that has it,
and scored on the rough tables that do. It is compared with one model trained as briefly on all tables.
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd
from accuracy import calibration, scores
from cases import WORKERS, in_parallel, simulated
from tables import rough_tables

from causal_ensemble.lab.experiments.markdown import markdown_table
from causal_ensemble.lab.simulation.options import ROUGHNESS
from causal_ensemble.training.recipes import FULL
from causal_ensemble.training.training import Tables, fit_weights, store_tables
from causal_ensemble.training.validation import default_decision

BRIEF = replace(FULL, model_seeds=(0,), fitting=replace(FULL.fitting, epochs=3))


def without(tables: Tables, kind: str | None) -> pd.DataFrame:
    kept = [table for table in tables.training if kind not in table.truth.roughness]
    weights = fit_weights(BRIEF, tables._replace(training=kept))
    rows = []
    for case in simulated(rough_tables()):
        if kind is None or kind in case.kinds:
            table = case.voted()
            decision = default_decision(table, weights)
            rows.append(scores(case, case.widened(table, decision.dag), case.widened(table, decision.probability)))
    return pd.DataFrame(rows)


if __name__ == "__main__":
    stored = store_tables(BRIEF, Path(sys.argv[1]), WORKERS)
    everything, *unseen = in_parallel(partial(without, stored), [None, *ROUGHNESS])
    rows = []
    for kind, frame in zip(ROUGHNESS, unseen):
        seen = everything[[kind in kinds for kinds in everything.kinds]]
        row = {"left out": f"{kind} ({len(frame)})", "seen": seen.default.sum(), "unseen": frame.default.sum()}
        rows.append(row | {name: frame[name].sum() for name in ("empty graph", "best outside")} | calibration(frame))
    print(markdown_table(pd.DataFrame(rows)))
