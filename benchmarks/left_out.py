"""What it costs when the learned estimator has never met a kind of roughness.

python benchmarks/left_out.py LESSONS

LESSONS is the folder of the training command. For each kind, one network is trained briefly without any table that
has it, and judged on the rough tables that do. Its rival is one network, trained as briefly on all lessons.
"""

import sys
from functools import cache, partial
from pathlib import Path

import pandas as pd
import torch
from accuracy import honesty
from cases import default_dag, default_posterior, in_parallel, simulated
from rivals import outside_fits
from tables import rough_tables

from causal_ensemble.evaluation.metrics import shd
from causal_ensemble.experiments.markdown import markdown_table
from causal_ensemble.simulation.options import ROUGHNESS
from causal_ensemble.training.fitting import train
from causal_ensemble.training.lessons import Lesson

EPOCHS = 3


@cache
def lessons(root: Path) -> list[Lesson]:
    return [Lesson.read(path.parent) for path in sorted(root.glob("*/truth.npz"))]


def without(root: Path, kind: str | None) -> pd.DataFrame:
    torch.set_num_threads(1)
    judge = train([lesson for lesson in lessons(root) if kind not in lesson.kinds], EPOCHS, 0).double()
    rows = []
    for case in simulated(rough_tables()):
        if kind is None or kind in case.kinds:
            lesson = case.lesson()
            outside = {name: scores[0] for name, scores in outside_fits(case).items()}
            voted = default_posterior(lesson, [judge])
            probability, dag = (case.widened(lesson, edges) for edges in (voted, default_dag(lesson, voted)))
            found = {"default": shd(case.truth, dag), "empty graph": case.truth.sum()}
            found |= {"best outside": min(outside.values()), "kinds": case.kinds}
            rows.append(found | {"probability": probability.ravel(), "truth": case.truth.ravel() > 0})
    return pd.DataFrame(rows)


if __name__ == "__main__":
    everything, *unseen = in_parallel(partial(without, Path(sys.argv[1])), [None, *ROUGHNESS])
    rows = []
    for kind, frame in zip(ROUGHNESS, unseen):
        seen = everything[[kind in kinds for kinds in everything.kinds]]
        row = {"left out": f"{kind} ({len(frame)})", "seen": seen.default.sum(), "unseen": frame.default.sum()}
        rows.append(row | {name: frame[name].sum() for name in ("empty graph", "best outside")} | honesty(frame))
    print(markdown_table(pd.DataFrame(rows)))
