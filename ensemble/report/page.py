"""`report.html`: one file that works offline."""

from dataclasses import asdict
from typing import Any

import numpy as np
from markupsafe import Markup

from ..evaluation.metrics import METRICS
from ..graphs.writing import Edge
from ..results.explanation import explain_pairs
from ..results.findings import Findings
from ..results.frames import edge_frame
from ..voting.decision import RESOLVED_SHARE
from .drawing import draw
from .summary import fit_sentence, metric_rows
from .templating import render

_LOWEST_THRESHOLD = 0.05
_DISPUTES = 10


def _runners_up(result: Findings) -> list[Edge]:
    """Edges outside the DAG that a lower threshold would show, in their likelier direction."""
    probability, dag = result.decision.probability, result.decision.dag
    presence, edges = probability + probability.T, []
    for i, j in np.argwhere(np.triu((presence > _LOWEST_THRESHOLD) & ~(dag | dag.T).astype(bool))):
        i, j = (i, j) if probability[i, j] >= probability[j, i] else (j, i)
        orientation = "resolved" if probability[i, j] >= RESOLVED_SHARE * presence[i, j] else "unresolved"
        edges.append(Edge(result.variables[i], result.variables[j], float(probability[i, j]), orientation))
    return sorted(edges, key=lambda edge: -edge.probability)[: 10 * len(dag)]


def _disputes(result: Findings) -> list[tuple[int, int]]:
    """The pairs on which the experts' vote shares differ most."""
    shares = result.votes.edge_shares
    spread = shares.var(axis=0) + shares.var(axis=0).T + (shares + shares.transpose(0, 2, 1)).var(axis=0)
    order = np.argsort(-np.triu(spread), axis=None, kind="stable")[:_DISPUTES]
    return [(int(i), int(j)) for i, j in zip(*np.unravel_index(order, spread.shape)) if i < j and spread[i, j] > 0.02]


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return round(value, 3) if isinstance(value, float) else value


def render_report(result: Findings) -> str:
    place = {name: i for i, name in enumerate(result.variables)}
    hidden, disputes, decision = _runners_up(result), _disputes(result), result.decision
    drawn = [(place[edge.source], place[edge.target]) for edge in [*result.edge_list, *hidden]]
    pairs = list({frozenset(pair): pair for pair in [*disputes, *drawn]}.values())
    explanations = dict(zip(map(frozenset, pairs), explain_pairs(result, pairs)))
    presence = decision.probability + decision.probability.T
    kept = presence[decision.dag > 0]
    data = {
        "variables": result.variables,
        "origins": [place[result.run.design.origin(name)[0]] for name in result.variables],
        "threshold": result.options.threshold if result.options.fdr is None else float(kept.min(initial=1.0)) - 0.01,
        "dag": np.argwhere(decision.dag).tolist(),
        "pairs": [asdict(explanation) for explanation in explanations.values()],
        "heat": [[i, j, decision.probability[i, j]] for i, j in np.argwhere(decision.probability >= 0.005).tolist()],
        "knowledge": result.knowledge.as_dict(),
    }
    contest = result.run.contest
    return render(
        "report.html",
        result=result,
        record=result.run,
        drawing=Markup(draw(result.variables, result.edge_list, result.run.design, hidden)),
        data=_rounded(data),
        edges=edge_frame(result).assign(source=[edge.source for edge in result.edge_list]).to_dict("records"),
        present=[name for name in result.variables if name not in result.run.design.past],
        disputes=[explanations[frozenset(pair)] for pair in disputes],
        metric_names=METRICS,
        metric_rows=metric_rows(result.metrics) if result.metrics else [],
        fit_sentence=fit_sentence(contest.fit) if contest else "",
    )
