"""What differs between two runs: after a contest, and as drift over time."""

from dataclasses import replace

import numpy as np

from ...data.tables.stand_ins import for_experts
from ...notices import Notice, Severity, Topic
from ...vote.anchor.search import neutral_score
from ...vote.states import BACKWARD, FORWARD, as_shares, pair_places
from .findings import Findings
from .record import Change, Contest, FitLoss

_STANDARD_DEVIATIONS = 2.0
_LEAST_SHIFT = 0.25
_SURE = 0.95
_STRONG, _OVERWHELMING = 20, 100  # nats


def edge_changes(before: Findings, after: Findings) -> list[Change]:
    """Edges gained, lost, reversed, or resolved, among the variables of both."""
    shared = set(before.variables) & set(after.variables)
    old, new = (
        {(edge.source, edge.target): edge for edge in run.edge_list if {edge.source, edge.target} <= shared}
        for run in (before, after)
    )
    kinds = {pair: "lost" for pair in old if pair not in new and pair[::-1] not in new}
    for pair, edge in new.items():
        if pair not in old:
            kinds[pair] = "reversed" if pair[::-1] in old else "gained"
        elif old[pair].orientation != edge.orientation:
            kinds[pair] = edge.orientation

    def probability(run: Findings, pair: tuple[str, str]) -> float:
        return round(float(run.decision.probability[run.places[pair[0]], run.places[pair[1]]]), 4)

    return [Change(*pair, kind, probability(before, pair), probability(after, pair)) for pair, kind in kinds.items()]


def describe_contest(before: Findings, after: Findings) -> Contest:
    """The changed edges and, if the table is available, how far the neutral score fell."""
    changes = [
        replace(change, asked=bool(after.rules_on(change.source, change.target)))
        for change in edge_changes(before, after)
    ]
    fit = None
    if after.table is not None:
        score = neutral_score(for_experts(after.table), after.votes, after.options.seed)
        old, new = before.decision.dag, after.decision.dag
        loss = sum(
            score(child, np.flatnonzero(old[:, child]).tolist()) - score(child, np.flatnonzero(new[:, child]).tolist())
            for child in np.flatnonzero((old != new).any(axis=0)).tolist()
        )
        fit = FitLoss(round(loss, 2), round(loss / score.rows, 5))
    return Contest(changes, fit)


def overruled_edges(before: Findings, after: Findings, contest: Contest) -> list[Notice]:
    """Very probable edges that a rule removed, now or in an earlier contest. A large loss of fit is a warning."""
    dag = after.decision.dag
    rules, exogenous = after.constraints.hidden, after.constraints.exogenous

    def is_apart(a: str, b: str) -> bool:
        """With neither an edge nor a hidden cause that the user asserted, or implied by calling both exogenous."""
        i, j = after.places[a], after.places[b]
        is_asserted = (rules is not None and rules[i, j] > 0) or (exogenous is not None and exogenous[[i, j]].all())
        return not (dag[i, j] or dag[j, i] or is_asserted)

    notices = [note for note in before.run.notices if note.kind is Topic.OVERRULED_EDGE and is_apart(*note.columns)]
    asked = {(change.source, change.target) for change in contest.changes if change.asked}
    removed = [
        edge
        for edge in before.edge_list
        if edge[:2] in asked and edge.p_adjacent > _SURE and not edge.is_required and is_apart(*edge[:2])
    ]
    if contest.fit is not None and contest.fit.loss < _STRONG:
        return notices
    is_overwhelming = contest.fit is not None and contest.fit.loss > _OVERWHELMING * len(removed)
    for edge in removed:
        message = f"a rule removed the link between {edge.source} and {edge.target}, which the data clearly show"
        remedy = "if neither causes the other, declare a hidden cause of both; otherwise withdraw the rule"
        # A hidden cause that the vote put in its place may explain the association too.
        is_explained = {edge[:2], edge[1::-1]} & set(after.graph.confounded)
        severity = Severity.WARNING if is_overwhelming and not is_explained else Severity.NOTE
        notices.append(Notice(Topic.OVERRULED_EDGE, severity, message, edge[:2], remedy))
    return notices


def _support(run: Findings, a: str, b: str) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance, over resamples, of the weighted vote for an edge, and for a -> b against b -> a."""
    i, j = np.array([[run.places[a]], [run.places[b]]])
    votes = as_shares(run.votes.permitted[:, :, pair_places(i, j, len(run.variables))[0]])
    votes = votes[:, :, [FORWARD, BACKWARD] if i < j else [BACKWARD, FORWARD]]
    was_fitted = run.votes.valid.any(axis=0)
    weights = (run.competence.weights[:, None] * run.votes.valid)[:, was_fitted, None]  # experts x resamples x 1
    support = (weights * votes[:, was_fitted]).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-12)
    support = np.column_stack([support.sum(axis=1), support[:, 0] - support[:, 1]])
    return support.mean(axis=0), support.var(axis=0)


def drift(before: Findings, after: Findings) -> list[Change]:
    """Edges gained, lost or reversed whose votes moved by more than they vary between resamples."""
    resolved = [
        {(edge.source, edge.target) for edge in run.edge_list if edge.orientation == "resolved"}
        for run in (before, after)
    ]
    found = []
    for change in edge_changes(before, after):
        a, b = change.source, change.target
        is_reversal = change.change == "reversed" and (b, a) in resolved[0] and (a, b) in resolved[1]
        if change.change in ("gained", "lost") or is_reversal:
            old, old_variance = _support(before, a, b)
            new, new_variance = _support(after, a, b)
            margin = np.maximum(_STANDARD_DEVIATIONS * np.sqrt(old_variance + new_variance), _LEAST_SHIFT)
            if (np.abs(new - old) > margin)[int(is_reversal)]:
                found.append(change)
    return found
