"""The voting paper's Table 1: two-phase ensembling on tables with a known graph."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...destination import check_destination, json_text, write_texts
from ...errors import InputError, unknown_name
from ...files import Location
from ...graphs.escaping import csv_text
from ...graphs.graph import Graph
from ...graphs.orientation import cpdag
from ...runs.evaluation.metrics import METRICS, compare, f1
from ...runs.job import Discovery
from ...runs.preparing import prepare_discovery
from ...runs.results.findings import Findings
from ...settings import REDUCTIONS, FitOptions
from ...vote.decision import decide
from ...vote.phases import posterior
from ...vote.states import edge_matrix
from .grid import TableOneSize
from .markdown import markdown_table
from .paper_tables import NETWORKS, drawn, in_folder
from .protocol import in_column_order, paper_job
from .published import PUBLISHED, SYSTEMS

_MARKER = "benchmark.json"
_FILES = (_MARKER, "results.csv", "results.md")
_DEFAULT_ROWS = 10_000
_RULES = {"Rank": "rank", "Plurality": "plurality", "Bayes Est": "linear", "Bayes Est (eq. 4)": "bayes"}


class Jobs(NamedTuple):
    default: Discovery
    paper: Discovery
    in_order: Discovery | None  # the paper's, with a network's columns as its file has them


def plan_jobs(
    folder: Location | None, out: Location, tables: Sequence[str], options: Mapping[str, Any]
) -> dict[str, Jobs]:
    check_destination(out, _MARKER, _FILES)
    resamples = TableOneSize.among(options).resamples
    theirs, ours = ({**options, "resamples": count} for count in (resamples, min(resamples, FitOptions.resamples)))
    found = in_folder(folder) if folder else drawn(resamples)
    asked = [part for name in tables for part in name.split(",")]
    by_default = SYSTEMS if set(SYSTEMS) <= set(found) else found
    jobs = {}
    for name in asked or by_default:
        if name not in found:
            raise InputError(unknown_name("table", name, found))
        data, truth = found[name]()
        whole = prepare_discovery(data, truth, None, theirs)
        # Only the paper's partitions need all rows of a long simulated table.
        is_long = isinstance(data, pd.DataFrame) and len(data) > _DEFAULT_ROWS
        default = prepare_discovery(data[:_DEFAULT_ROWS] if is_long else data, truth, None, ours)
        paper = paper_job(whole)
        has_order = not folder and name in NETWORKS  # a drawn network's graph lists its variables as its file does
        jobs[name] = Jobs(default, paper, in_column_order(paper, truth.variables) if has_order else None)
    return jobs


def scored(truth: Graph, guess: Graph) -> dict[str, Any]:
    """The usual metrics, and F1 if every edge that the guess's equivalence class leaves open is taken the true way."""
    true = truth.among(guess.variables).matrix
    of_class = cpdag(guess.matrix)
    spare = np.tril(of_class & of_class.T & ~(true | true.T))  # half of each false undirected edge, so it counts once
    lenient = of_class & ~(of_class.T & true.T) & ~spare
    return compare(truth, guess) | {"lenient_f1": f1(true, lenient)}


def voted(paper: Findings, **phases: Any) -> Graph:
    states = posterior(paper.votes, paper.competence, replace(paper.options, **phases))
    return Graph(paper.variables, decide(edge_matrix(states)).dag)


def table_rows(
    name: str, truth: Graph, default: Findings, paper: Findings, in_order: Findings | None
) -> dict[str, Any]:
    assert paper.metrics

    methods = {"our default": scored(truth, default.graph)}
    for reduction, (label, rule) in product(REDUCTIONS, _RULES.items()):
        methods[f"{reduction.title()} + {label}"] = scored(truth, voted(paper, within_experts=reduction, rule=rule))
    for reduction, (label, rule) in product(REDUCTIONS, _RULES.items()):
        graph = voted(paper, across_profiles=reduction, rule=rule)
        methods[f"{label} per profile, then {reduction.title()}"] = scored(truth, graph)
    if in_order:
        methods["Rank + Bayes Est, columns in order"] = scored(truth, voted(in_order, within_experts="rank"))
    methods["pooled plurality"] = paper.metrics["baselines"]["pooled_plurality"]
    methods |= {f"{expert} alone": metrics for expert, metrics in paper.metrics["experts"].items()}
    methods["empty graph"] = compare(truth, Graph(truth.variables, np.zeros_like(truth.matrix)))
    rows = []
    for method, metrics in methods.items():
        measured = {metric: metrics.get(metric) for metric in (*METRICS, "lenient_f1")}
        figures = PUBLISHED.get(name, {}).get(method, (None,) * 3)
        published = dict(zip(("published_sid", "published_shd", "published_f1"), figures))
        rows.append({"table": name, "method": method, **measured, **published})
    return {"rows": rows}


def write_results(rows: list[dict[str, Any]], settings: Mapping[str, Any], out: Location) -> str:
    """Returns SHD and F1 for every method and table."""
    frame = pd.DataFrame(rows)
    cells = frame.assign(cell=[f"{shd:g} / {f1:.2f}" for shd, f1 in zip(frame.shd, frame.f1)])
    overview = cells.pivot(index="method", columns="table", values="cell").reindex(frame.method.unique())
    summary = "SHD / F1\n\n" + markdown_table(overview[frame.table.unique()].reset_index())
    sections = [
        f"## {name}\n\n{markdown_table(group.drop(columns='table'))}"
        for name, group in frame.groupby("table", sort=False)
    ]
    texts = {
        _MARKER: json_text({"format_version": 1, **settings}),
        "results.csv": csv_text(list(rows[0]), [list(row.values()) for row in rows]),
        "results.md": "\n".join([summary, *sections]),
    }
    write_texts(out, _MARKER, texts)
    return summary
