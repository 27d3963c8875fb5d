"""How much of the voting paper's Table 1 each choice of protocol accounts for. The method is Rank + Bayes Est.

python benchmarks/paper_protocol.py [TABLE ...]
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from cases import in_parallel

from causal_ensemble.experts.registry import with_options
from causal_ensemble.graphs.orientation import cpdag, is_acyclic
from causal_ensemble.lab.experiments.markdown import markdown_table
from causal_ensemble.lab.experiments.paper_tables import MODELS, drawn
from causal_ensemble.lab.experiments.protocol import in_column_order, paper_job
from causal_ensemble.lab.experiments.table_one import scored, voted
from causal_ensemble.lab.simulation.structural import simulate_table
from causal_ensemble.runs.preparing import prepare_discovery
from causal_ensemble.runs.running import run_job

# Fewer than the paper's 50 and 30, so that all this takes minutes.
RESAMPLES = 10
RESTARTS = 5
TRIALS = [
    ("mlp-sf-40", "1,000 rows", {"rows": 1000}),
    ("mlp-sf-40", "standardised", {"raw_sizes": False}),
    ("mlp-sf-40", "LiNGAM keeps its negative edges", {"positive_lingam": False}),
    ("mlp-sf-40", "the paper's", {}),
    ("mlp-sf-40", "without SCORE", {"without": ("score",)}),
    ("mlp-sf-40", "without the linear experts", {"without": ("pc", "ges", "ica-lingam")}),
    ("child", "partitions of 1,000 rows", {"partition_rows": 1000}),
    ("child", "the paper's: partitions of 5,000 rows", {}),
    ("child", "columns in the network's order", {"is_in_order": True}),
    ("child", "partitions of 20,000 rows", {"partition_rows": 20_000}),
    ("child", "textbook settings", {"is_textbook": True}),
]


def with_textbook_settings(expert):
    usual = {"alpha": 0.05, "sparsity": 0.0}
    return with_options(expert, {option: value for option, value in usual.items() if option in expert.options})


def open_edges(dag: np.ndarray) -> np.ndarray:
    """The edges that some equivalent DAG reverses, so that independences cannot direct them."""
    return dag & cpdag(dag).T


def reversals_in_class(dag: np.ndarray) -> Iterator[int]:
    """The SHD of each DAG that is equivalent to this one."""
    edges, own_class = np.argwhere(open_edges(dag)), cpdag(dag)
    for is_reversed in product((False, True), repeat=len(edges)):
        causes, effects = edges[list(is_reversed)].T
        other = dag.copy()
        other[causes, effects], other[effects, causes] = False, True
        if is_acyclic(other) and np.array_equal(cpdag(other), own_class):
            yield sum(is_reversed)


def measure(trial: tuple[str, str, dict]) -> dict:
    name, label, choices = trial

    def among(*keys: str) -> dict:
        return {key: choices[key] for key in keys if key in choices}

    if name in MODELS:
        frame, truth = simulate_table(replace(MODELS[name], **among("rows")), False)
    else:
        frame, truth = drawn(4 * RESAMPLES)[name]()
    default = prepare_discovery(frame, truth, None, {"resamples": RESAMPLES, "restarts": RESTARTS})
    job = paper_job(default, **among("partition_rows", "raw_sizes", "positive_lingam"))
    job = in_column_order(job, truth.variables) if choices.get("is_in_order") else job
    experts = [expert for expert in job.work.experts if expert.name not in choices.get("without", ())]
    experts = map(with_textbook_settings, experts) if choices.get("is_textbook") else experts
    found = run_job(replace(job, work=replace(job.work, experts=tuple(experts))))
    guess = voted(found, within_experts="rank")
    metrics = scored(truth, guess)
    expert_f1 = {expert: scores["f1"] for expert, scores in found.metrics["experts"].items()}
    best = max(expert_f1, key=expert_f1.get)
    return {
        "table": name,
        "protocol": label,
        "shd": metrics["shd"],
        "open and reversed": (open_edges(truth.among(guess.variables).matrix) & guess.matrix.T).sum(),
        **{key: metrics[key] for key in ("cpdag_shd", "f1", "adjacency_f1")},
        "best expert": f"{best} {expert_f1[best]:.2f}",
        "empty graph": len(truth.edges),
    }


if __name__ == "__main__":
    asked = [trial for trial in TRIALS if trial[0] in sys.argv[1:]] or TRIALS
    print(markdown_table(pd.DataFrame(in_parallel(measure, asked)), 2))
    _, child = drawn(1)["child"]()
    print("SHD of the DAGs that are equivalent to Child:", sorted(reversals_in_class(child.matrix)))
