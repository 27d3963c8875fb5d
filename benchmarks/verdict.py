"""Whether the verdict tells runs with few errors from runs with many.

python benchmarks/verdict.py

It recounts the votes that `accuracy.py` keeps, and fits them first if they are not there.
"""

import pandas as pd
from cases import Case, in_parallel, simulated
from tables import clean_tables, rough_tables

from causal_ensemble.lab.experiments.markdown import markdown_table
from causal_ensemble.runs.evaluation.metrics import shd
from causal_ensemble.runs.job import Poll
from causal_ensemble.runs.preparing import prepare_discovery
from causal_ensemble.runs.results.verdict import VERDICTS
from causal_ensemble.runs.running import run_job


def measure(case: Case) -> dict:
    table = case.voted()
    job = prepare_discovery(case.frame, None, None, {"design": "none"})
    found = run_job(Poll(job.terms, job.record, table.votes, job.table, job.work.views, evidence=table.evidence))
    errors = shd(case.truth, case.widened(table, found.decision.dag)) / case.truth.sum()
    return {"verdict": found.verdict, "is clean": not case.kinds, "errors": errors}


if __name__ == "__main__":
    frame = pd.DataFrame(in_parallel(measure, simulated(clean_tables() | rough_tables())))
    rows = [
        {
            "verdict": verdict,
            "clean tables": runs["is clean"].sum(),
            "rough tables": (~runs["is clean"]).sum(),
            "median SHD per true edge": runs.errors.median(),
            "share above 0.5": (runs.errors > 0.5).mean(),
        }
        for verdict in VERDICTS
        for runs in [frame[frame.verdict == verdict]]
    ]
    print(markdown_table(pd.DataFrame(rows)))
