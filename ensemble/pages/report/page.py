"""`report.html`: one file that works offline."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from markupsafe import Markup

from ...data.knowledge.editing import rules_of
from ...graphs.writing import Edge
from ...runs.evaluation.metrics import METRICS
from ...runs.results.explanation import explain_pairs
from ...runs.results.findings import Findings
from ...runs.results.names import IN_WORDS
from ...vote.decision import RESOLVED_SHARE
from ...vote.hidden import PROBABLE
from ..answers.links import links_of
from ..answers.queries import Answers
from .advice import as_written
from .drawing import draw_findings
from .evidence import Portion, stored_evidence
from .glossary import TERMS, VOTERS
from .labels import labels_of
from .page_data import page_data, pair_data
from .references import OF_EXPERTS
from .summary import fit_sentence, metric_rows
from .templating import render

_LOWEST_THRESHOLD = 0.045  # rounds to the slider's lowest
_DISPUTES = 10


def _spare_edges(result: Findings) -> list[Edge]:
    """Edges outside the DAG that a lower threshold would show, in their likelier direction."""
    probability = result.decision.probability
    dag = result.decision.dag
    names = result.variables
    presence = probability + probability.T
    edges = []
    is_spare = (presence >= _LOWEST_THRESHOLD) & ((dag | dag.T) == 0) & (result.decision.hidden <= PROBABLE)
    for i, j in np.argwhere(np.triu(is_spare)):
        i, j = (i, j) if probability[i, j] >= probability[j, i] else (j, i)
        orientation = "resolved" if probability[i, j] >= RESOLVED_SHARE * presence[i, j] else "unresolved"
        edges.append(Edge(names[i], names[j], float(probability[i, j]), orientation, float(probability[j, i])))
    return sorted(edges, key=lambda edge: -edge.p_adjacent)[: 10 * len(dag)]


def _disputes(result: Findings) -> list[tuple[int, int]]:
    """The pairs on which the experts' vote shares differ most."""
    shares = result.votes.edge_shares
    # Variance over experts of i -> j, of j -> i, and of a link either way. `shares` is experts x d x d.
    one_way = shares.var(axis=0)
    either_way = (shares + shares.transpose(0, 2, 1)).var(axis=0)
    spread = one_way + one_way.T + either_way
    order = np.argsort(-np.triu(spread), axis=None, kind="stable")[:_DISPUTES]
    pairs = zip(*np.unravel_index(order, spread.shape))
    return [(int(i), int(j)) for i, j in pairs if i < j and spread[i, j] > 0.02]


def _edges_under_hidden_causes(result: Findings) -> int:
    groups = [set(cause.members) for cause in result.run.hidden_causes]
    return sum(any({edge.source, edge.target} <= group for group in groups) for edge in result.edge_list)


def page_values(result: Findings, pairs: dict[str, Any] | None = None) -> dict[str, Any]:
    """What `report.html`, and any template that extends it, is filled with. `pairs` is its `pair_data`."""
    record = result.run
    present = {place: name for place, name in enumerate(result.variables) if name not in record.design.past}
    labels = dict(zip(present, labels_of(list(present.values()))))
    links = links_of(result)
    return {
        "result": result,
        "record": record,
        "drawing": Markup(draw_findings(result, _spare_edges(result))),
        "data": page_data(result, labels, links) | (pairs or pair_data(result)),
        "links": links,
        "present": labels,
        "advice": as_written,
        "terms": TERMS,
        "voter_terms": VOTERS
        | {name: f"An expert: {OF_EXPERTS[name][0]}." for name in result.votes.experts if name in OF_EXPERTS},
        "rules": rules_of(result.knowledge),
        "edges_under_hidden": _edges_under_hidden_causes(result),
        "disputes": explain_pairs(result, _disputes(result)),
        "roles_of_names": IN_WORDS,
        "metric_names": METRICS,
        "metric_rows": metric_rows(result.metrics) if result.metrics else [],
        "fit_sentence": fit_sentence(record.contest.fit) if record.contest else "",
    }


def render_report(
    result: Findings, portions: Sequence[Portion], answers: Answers, pairs: dict[str, Any] | None = None
) -> str:
    values: dict[str, Any] = page_values(result, pairs) | {"answers": answers.all}
    values["data"] |= {"evidence": stored_evidence(result, portions)}
    return render("report.html", **values)


def render_for_notebook(result: Findings) -> str:
    values = {"result": result, "record": result.run, "advice": as_written}
    design, verdict = (render(name, __package__, **values) for name in ("design.html", "verdict.html"))
    return f'<div>{design}{verdict}<div style="overflow: auto">{draw_findings(result)}</div></div>'
