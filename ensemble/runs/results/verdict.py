"""Whether to believe a run, from diagnostics that need no true graph."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...graphs.writing import HiddenCause
from ...notices import Notice, Severity, Topic
from ...vote.decision import Decision
from ..evaluation.checks import Independences

NO_OBJECTION, DOUBTFUL, CONTRADICTED = VERDICTS = ("no objection", "doubtful", "contradicted")
MEANINGS = {
    NO_OBJECTION: "Our checks found no serious problem with this graph. That does not prove that it is right.",
    DOUBTFUL: "Treat this graph as a set of hypotheses.",
    CONTRADICTED: "The data contradict this graph, so do not rely on it.",
}
_MOST_REASONS = 3
SURE = 0.9
# Shares of the edges that are expected to be wrong. `benchmarks/labelled.py` measures how well they separate runs.
_SOME_WRONG, _MANY_WRONG = 0.22, 0.35
_FEWEST_WRONG = 2  # a short chain whose directions are open is no reason to object
_SOME_REJECTED, _MANY_REJECTED = 0.1, 0.25  # as a share of the tests, of which at most three per variable count
UNDECLARED = (
    *(Topic.UNDECLARED_GROUP, Topic.UNDECLARED_CONTEXT, Topic.UNDECLARED_TIME),
    *(Topic.UNDECLARED_SURVEY, Topic.UNDECLARED_WEIGHTS, Topic.SERIAL_ROWS, Topic.DESIGN_CHANGED),
)


@dataclass(frozen=True)
class Reason:
    finding: str
    remedy: str


class Reliance(NamedTuple):
    """What the probabilities say of the DAG as a whole. The last three are expected numbers."""

    known: int  # edges that a formula or a rule requires, which no other field counts
    edges: int
    sure: int
    open: int
    false: float  # edges between columns that are not linked
    reversed: float
    missing: float

    @classmethod
    def of(cls, decision: Decision, is_required: np.ndarray) -> "Reliance":
        probability, dag = decision.probability, (decision.dag > 0) & ~is_required
        presence = probability + probability.T
        return cls(
            known=int(decision.dag[is_required].sum()),
            edges=int(dag.sum()),
            sure=int((probability[dag & ~decision.unresolved] >= SURE).sum()),
            open=int(decision.unresolved.sum()),
            false=float((1 - presence[dag]).sum()),
            reversed=float(probability.T[dag].sum()),
            missing=float(np.triu(presence)[decision.dag + decision.dag.T == 0].sum()),
        )

    @property
    def wrong(self) -> float:
        return self.false + self.reversed

    def __str__(self) -> str:
        if not self.edges:
            return "The graph has only the edges that were known." if self.known else "The graph has no edge."
        besides = f", besides {self.known} known" if self.known else ""
        return (
            f"Sure edges (90% or more): {self.sure} of {self.edges}{besides}. Open directions: {self.open}. Expected "
            f"errors: about {self.reversed:.0f} reversed, {self.false:.0f} false and {self.missing:.0f} missing."
        )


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


def _from_independences(
    tests: Independences | None, decision: Decision, reliance: Reliance, variables: Sequence[str]
) -> Iterator[Objection]:
    """Nearly every real table rejects some. That predicts errors only where the edges are in doubt too."""
    if not tests or tests.rejected <= 1:
        return
    share = tests.rejected / min(tests.tested, 3 * len(variables))
    worst = tests.strongest[0]
    a, b = variables.index(worst.a), variables.index(worst.b)
    is_ruled_out = not (decision.probability[a, b] or decision.probability[b, a])
    is_in_doubt = reliance.wrong > _MANY_WRONG * reliance.edges
    if share > (_SOME_REJECTED if is_in_doubt or is_ruled_out else _MANY_REJECTED):
        finding = (
            f"The graph implies that {tests.tested} pairs are independent given their causes, and the data reject "
            f"this for {tests.rejected} of them, most clearly for {worst.a} and {worst.b}."
        )
        remedy = (
            f"Reconsider the rule that keeps {worst.a} and {worst.b} apart."
            if is_ruled_out
            else "If one causes the other, require that edge. If not, add a column that drives both."
        )
        contradicts = (is_in_doubt or is_ruled_out) and tests.rejected > 3
        yield Objection(CONTRADICTED if contradicts else DOUBTFUL, Reason(finding, remedy))


def _from_factors(causes: list[HiddenCause]) -> Iterator[Objection]:
    if factors := [cause for cause in causes if len(cause.members) > 2]:
        members = factors[0].members
        yield _doubt(
            f"An unmeasured common cause affects {len(members)} columns, such as {members[0]} and {members[1]}, "
            "and masks any edges among them.",
            "Add it as a column or with --context, or combine those columns into one score.",
        )


def _from_probabilities(reliance: Reliance) -> Iterator[Objection]:
    if reliance.wrong <= max(_SOME_WRONG * reliance.edges, _FEWEST_WRONG):
        return
    is_about_direction = reliance.reversed > reliance.false
    cause = (
        "the data do not show their direction" if is_about_direction else "their links are weak or could be indirect"
    )
    finding = (
        f"About {reliance.wrong / reliance.edges:.0%} of the edges are likely to be wrong, mostly because {cause}."
    )
    if is_about_direction or reliance.open > reliance.edges / 2:
        yield _doubt(finding, "Say which columns come first, as tiers or by answering the run's questions.")
    else:
        fallback = "Until then, rely on the sure edges." if reliance.sure else ""
        yield _doubt(finding, f"Leave out columns that repeat others, or add rows. {fallback}".rstrip())


def verdict_of(
    decision: Decision,
    reliance: Reliance,
    variables: Sequence[str],
    tests: Independences | None,
    hidden_causes: list[HiddenCause],
    notices: tuple[Notice, ...],
) -> tuple[str, list[Reason]]:
    """The most serious reason comes first and, among equals, the one whose remedy is most likely to work."""
    warnings = tuple(notice for notice in notices if notice.severity is Severity.WARNING)
    objections = [
        *_from_notices(notices, UNDECLARED),
        *_from_factors(hidden_causes),
        *_from_notices(notices, (Topic.NO_TABLE, Topic.FEW_ROWS)),
        *_from_notices(warnings, (Topic.NOT_CHECKED_AGAIN, Topic.AUDIT)),
        *_from_probabilities(reliance),
        *_from_independences(tests, decision, reliance, variables),
        *_from_notices(notices, (Topic.OVERRULED_EDGE,)),
    ]
    objections.sort(key=lambda objection: -VERDICTS.index(objection.verdict))
    verdict = objections[0].verdict if objections else NO_OBJECTION
    return verdict, [objection.reason for objection in objections[:_MOST_REASONS]]
