"""Whether to believe a run, from diagnostics that need no true graph."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from ...data.samples.views import VIEWS, View
from ...graphs.writing import HiddenCause
from ...notices import Notice, Severity, Topic
from ...vote.competence.guidance import agreement
from ...vote.decision import Decision
from ...vote.evidence import Evidence
from ..evaluation.checks import Independences

NO_OBJECTION, DOUBTFUL, CONTRADICTED = VERDICTS = ("no objection", "doubtful", "contradicted")
MEANINGS = {
    NO_OBJECTION: "None of our checks found a problem with this graph. That does not prove that it is right.",
    DOUBTFUL: "Treat this graph as a set of hypotheses.",
    CONTRADICTED: "The data contradict this graph, so do not rely on it.",
}
_MOST_REASONS = 3
# Set by judgement; `benchmarks/verdict.py` measures how well they separate runs.
_SOME_REJECTED, _MANY_REJECTED = 0.1, 0.25  # as a share of the tests, of which at most three per variable count
_DISPUTED = 0.35  # pairs that are expected to be wrongly linked or unlinked, per edge
_VIEWS_AGREE = 0.7
UNDECLARED = (
    *(Topic.UNDECLARED_GROUP, Topic.UNDECLARED_CONTEXT, Topic.UNDECLARED_TIME),
    *(Topic.UNDECLARED_SURVEY, Topic.UNDECLARED_WEIGHTS, Topic.SERIAL_ROWS, Topic.DESIGN_CHANGED),
)


@dataclass(frozen=True)
class Reason:
    finding: str
    remedy: str


class Objection(NamedTuple):
    verdict: str
    reason: Reason


def _doubt(finding: str, remedy: str) -> Objection:
    return Objection(DOUBTFUL, Reason(finding, remedy))


def _sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}." if text else ""


def _from_notices(notices: tuple[Notice, ...], kinds: tuple[Topic, ...]) -> Iterator[Objection]:
    for notice in notices:
        if notice.kind in kinds:
            contradicts = notice.kind is Topic.OVERRULED_EDGE and notice.severity is Severity.WARNING
            reason = Reason(_sentence(notice.message), _sentence(notice.remedy))
            yield Objection(CONTRADICTED if contradicts else DOUBTFUL, reason)


def _from_independences(tests: Independences | None, variables: int) -> Iterator[Objection]:
    if tests and tests.rejected > 1 and (share := tests.rejected / min(tests.tested, 3 * variables)) > _SOME_REJECTED:
        worst = tests.strongest[0]
        finding = (
            f"The graph implies that {tests.tested} pairs are independent given their causes, and the data reject "
            f"this for {tests.rejected} of them, most clearly for {worst.a} and {worst.b}."
        )
        remedy = "Look for an omitted variable, for feedback, or for rows from different conditions (--context)."
        is_many = share > _MANY_REJECTED and tests.rejected > 3
        yield Objection(CONTRADICTED if is_many else DOUBTFUL, Reason(finding, remedy))


def _from_factors(causes: list[HiddenCause]) -> Iterator[Objection]:
    if factors := [cause for cause in causes if len(cause.members) > 2]:
        members = factors[0].members
        yield _doubt(
            f"An unmeasured common cause affects {len(members)} columns, such as {members[0]} and {members[1]}, "
            "and masks any edges among them.",
            "Add it as a column or with --context, or combine those columns into one score.",
        )


def _from_voters(decision: Decision) -> Iterator[Objection]:
    presence = decision.probability + decision.probability.T
    is_linked = (decision.dag | decision.dag.T) > 0
    false, missing = (1 - presence[is_linked]).sum() / 2, presence[~is_linked].sum() / 2
    edges = int(decision.dag.sum())
    if false + missing > max(_DISPUTED * edges, 2):
        yield _doubt(
            f"The voters disagree about which pairs are linked. Expect about {false:.0f} of the {edges} edges to be "
            f"false, and about {missing:.0f} to be missing.",
            "Rely only on edges with a probability above 0.9. More rows, or knowledge of the causal order, would help.",
        )


def _from_views(evidence: Mapping[View, Evidence]) -> Iterator[Objection]:
    links = [evidence[view].anchor.sum(axis=1) for view in VIEWS if view in evidence]
    overlap = min((agreement(a, b) for a, b in combinations(links, 2) if a.sum() + b.sum() > 6), default=1.0)
    if overlap < _VIEWS_AGREE:
        yield _doubt(
            f"The graph depends on the scale of the numeric columns: only {overlap:.0%} of the links are the same on "
            "original values, transformed values and ranks.",
            "Check the columns' types and outliers. If you know the right scale, set it with --transform.",
        )


def verdict_of(
    decision: Decision,
    evidence: Mapping[View, Evidence],
    tests: Independences | None,
    hidden_causes: list[HiddenCause],
    notices: tuple[Notice, ...],
) -> tuple[str, list[Reason]]:
    """The most serious reason comes first and, among equals, the one whose remedy is most likely to work."""
    warnings = tuple(notice for notice in notices if notice.severity is Severity.WARNING)
    objections = [
        *_from_notices(notices, UNDECLARED),
        *_from_factors(hidden_causes),
        *_from_independences(tests, len(decision.dag)),
        *_from_notices(notices, (Topic.OVERRULED_EDGE,)),
        *_from_notices(notices, (Topic.NO_TABLE, Topic.FEW_ROWS)),
        *_from_notices(warnings, (Topic.NOT_CHECKED_AGAIN, Topic.AUDIT)),
        *_from_views(evidence),
        *_from_voters(decision),
    ]
    objections.sort(key=lambda objection: -VERDICTS.index(objection.verdict))
    verdict = objections[0].verdict if objections else NO_OBJECTION
    return verdict, [objection.reason for objection in objections[:_MOST_REASONS]]
