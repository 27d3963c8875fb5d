"""The voting paper's Table 1: two-phase ensembling on tables with a known graph."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ..destination import check_destination, json_text, write_texts
from ..errors import InputError, unknown_name
from ..evaluation.metrics import METRICS, compare
from ..files import Location, exists, inside, names_in
from ..graphs.escaping import csv_text
from ..graphs.graph import Graph
from ..results.findings import Findings
from ..runs.job import Discovery
from ..runs.preparing import prepare_discovery, with_committee
from ..settings import REDUCTIONS, FitOptions
from ..tables.table import CATEGORICAL
from ..votes.states import edge_matrix
from ..voting.decision import decide
from ..voting.phases import posterior
from .markdown import markdown_table
from .published import PUBLISHED, SYSTEMS

_MARKER = "benchmark.json"
_FILES = (_MARKER, "results.csv", "results.md")
_PARTITION_ROWS = 1000
_RULES = {"Rank": "rank", "Plurality": "plurality", "Bayes Est": "linear", "Bayes Est (eq. 4)": "bayes"}


def plan_jobs(
    folder: Location, out: Location, tables: Sequence[str], options: Mapping[str, Any]
) -> dict[str, tuple[Discovery, Discovery]]:
    """For each table, the default run and the paper's."""
    check_destination(out, _MARKER, _FILES)
    files = {name: [inside(folder, f"{name}/{own}.csv") for own in ("data", "truth")] for name in names_in(folder)}
    found = [name for name, own in files.items() if all(map(exists, own))]
    if not found:
        raise InputError(f"{folder} has no folder with a data.csv and a truth.csv")
    chosen = [part for name in tables for part in name.split(",")] or (SYSTEMS if set(SYSTEMS) <= set(found) else found)
    jobs = {}
    for name in chosen:
        if name not in found:
            raise InputError(unknown_name("table", name, found))
        default = prepare_discovery(files[name][0], files[name][1], None, options)
        table = default.table
        fitting = FitOptions("paper", resamples=len(default.work.resamples), resampling="bootstrap")
        if table.kind == CATEGORICAL:
            parts = min(fitting.resamples, max(2, table.rows // _PARTITION_ROWS))
            fitting = replace(fitting, resampling="partition", resamples=parts)
        terms = replace(default.terms, options=replace(default.terms.options, estimator="ot", rule="linear"))
        jobs[name] = default, with_committee(terms, default.record, table, fitting)
    return jobs


def table_rows(name: str, truth: Graph, default: Findings, paper: Findings) -> dict[str, Any]:
    assert default.metrics and paper.metrics

    def voted(**phases: Any) -> dict[str, Any]:
        states = posterior(paper.votes, paper.competence, replace(paper.options, **phases))
        return compare(truth, Graph(paper.variables, decide(edge_matrix(states)).dag))

    methods = {"our default": default.metrics}
    for reduction, (label, rule) in product(REDUCTIONS, _RULES.items()):
        methods[f"{reduction.title()} + {label}"] = voted(within_experts=reduction, rule=rule)
    for reduction, (label, rule) in product(REDUCTIONS, _RULES.items()):
        methods[f"{label} per profile, then {reduction.title()}"] = voted(across_profiles=reduction, rule=rule)
    methods["pooled plurality"] = paper.metrics["baselines"]["pooled_plurality"]
    methods |= {f"{expert} alone": metrics for expert, metrics in paper.metrics["experts"].items()}
    methods["empty graph"] = compare(truth, Graph(truth.variables, np.zeros_like(truth.matrix)))
    rows = []
    for method, metrics in methods.items():
        published = PUBLISHED.get(name, {}).get(method, (None,) * 3)
        rows.append(
            {"table": name, "method": method, **{metric: metrics[metric] for metric in METRICS}}
            | dict(zip(("published_sid", "published_shd", "published_f1"), published))
        )
    return {"rows": rows}


def write_results(rows: list[dict[str, Any]], settings: Mapping[str, Any], out: Location) -> str:
    """Returns SHD and F1 for every method and table."""
    frame = pd.DataFrame(rows)
    cells = frame.assign(cell=[f"{shd:g} / {f1:.2f}" for shd, f1 in zip(frame.shd, frame.f1)])
    overview = cells.pivot(index="method", columns="table", values="cell").reindex(frame.method.unique())
    summary = "SHD / F1\n\n" + markdown_table(overview[frame.table.unique()].reset_index())
    sections = [
        f"## {name}\n\n{markdown_table(own.drop(columns='table'))}" for name, own in frame.groupby("table", sort=False)
    ]
    texts = {
        _MARKER: json_text({"format_version": 1, **settings}),
        "results.csv": csv_text(list(rows[0]), [list(row.values()) for row in rows]),
        "results.md": "\n".join([summary, *sections]),
    }
    write_texts(out, _MARKER, texts)
    return summary
