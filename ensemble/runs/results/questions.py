"""What to ask the user, ranked by the number of directions that an answer is expected to correct.

    gain(which of a and b is first?)  = P(the user knows) P(the drawn direction is wrong)
    gain(can anything here cause a?)  = P(nothing can) x the edges that are drawn into a

Each question is chosen for what it adds to those before it.
"""

from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...data.knowledge.constraints import Constraints
from ...data.knowledge.rules import Knowledge
from ...errors import require_range
from ...vote.decision import Decision
from ...vote.states import TINY, logistic
from .findings import Findings

MOST_QUESTIONS = 1000
_KNOWS_THE_ORDER = 0.6  # about this share of the edges of everyday tables join columns of different tiers
# Logistic fits on everyday tables, rounded. An edge is more often wrong if its source's other links lead into it.
_BY_EDGE, _BY_ENDS = 0.4, 0.7
_NO_CAUSE, _NO_CAUSE_BY_EARLINESS = -1.5, 1.5
_PSEUDO_COUNT = 0.25  # of links each way, which shrinks the log-odds of a variable with few links
_LEAST_GAIN = 1e-3

Asked = tuple[int, int | None]


class Question(NamedTuple):
    a: int
    b: int | None  # None asks whether anything can cause a
    gain: float


def _earliness(decision: Decision) -> np.ndarray:
    """For each variable, the log-odds that one of its links leads away from it."""
    outward, inward = decision.probability.sum(axis=1), decision.probability.sum(axis=0)
    undirected = _PSEUDO_COUNT + decision.hidden.sum(axis=1) / 2
    return np.log((outward + undirected) / (inward + undirected))


def best_questions(decision: Decision, constraints: Constraints, asked: Collection[Asked] = ()) -> Iterator[Question]:
    """Best first. Those in `asked` are skipped, because the user has already seen them."""
    dag = decision.dag > 0
    is_open = dag & constraints.allowed.T
    earliness = _earliness(decision)
    log_odds = np.log((decision.probability + TINY) / (decision.probability.T + TINY))
    p_wrong = logistic(-_BY_EDGE * log_odds - _BY_ENDS * (earliness[:, None] - earliness)) * is_open
    has_a_known_cause = (dag & ~is_open).any(axis=0)
    no_cause = logistic(_NO_CAUSE + _NO_CAUSE_BY_EARLINESS * earliness) * ~has_a_known_cause
    of_pairs = _KNOWS_THE_ORDER * p_wrong
    for a, b in asked:
        if b is None:
            no_cause[a] = 0
        else:
            of_pairs[a, b] = of_pairs[b, a] = 0
    unsettled = is_open.astype(float)  # the chance that no earlier question settles the edge
    while True:
        of_columns = no_cause * unsettled.sum(axis=0)
        column = int(of_columns.round(9).argmax())
        source, target = map(int, np.unravel_index(of_pairs.round(9).argmax(), dag.shape))
        if max(of_columns[column], of_pairs[source, target]) < _LEAST_GAIN:
            return
        if of_columns[column] > of_pairs[source, target]:
            yield Question(column, None, float(of_columns[column]))
            of_pairs[:, column] *= 1 - no_cause[column]
            no_cause[column] = 0
        else:
            yield Question(min(source, target), max(source, target), float(of_pairs[source, target]))
            of_pairs[source, target] = unsettled[source, target] = 0


def _text(found: Findings, a: str, b: str) -> str:
    def named(name: str) -> str:
        description = found.run.descriptions.get(name)
        return f"`{name}` ({description})" if description else f"`{name}`"

    if b:
        return f"Which comes first, {named(a)} or {named(b)}?"
    return f"Can anything here cause {named(a)}?"


def answers_to(a: str, b: str) -> dict[str, Knowledge]:
    """The possible answers to a question in words, each with what it means."""
    if not b:
        return {"Yes": Knowledge(), "No": Knowledge(exogenous=[a])}
    return {
        f"{a} comes first": Knowledge(forbidden=[(b, a)]),
        f"{b} comes first": Knowledge(forbidden=[(a, b)]),
        "Neither can cause the other": Knowledge(forbidden_adjacencies=[(a, b)]),
    }


def question_frame(found: Findings, count: int, asked: Collection[tuple[str, str]] = ()) -> pd.DataFrame:
    require_range("n", count, 1, MOST_QUESTIONS, whole=True)
    names = found.variables
    places = [(names.index(a), names.index(b) if b else None) for a, b in asked]
    rows = []
    for question in islice(best_questions(found.decision, found.constraints, places), count):
        a = names[question.a]
        b = "" if question.b is None else names[question.b]
        rows.append((a, b, _text(found, a, b), round(question.gain, 3)))
    return pd.DataFrame(rows, columns=["a", "b", "text", "gain"])


def all_questions(found: Findings, count: int) -> pd.DataFrame:
    """Doubts about the design come first. Only a new run can apply their answers."""
    of_edges = question_frame(found, count)
    doubts = [(next(iter(doubt.columns), ""), "", doubt.question, np.nan) for doubt in found.run.structure.questions]
    return (
        pd.DataFrame([*doubts, *of_edges.itertuples(index=False)][:count], columns=of_edges.columns)
        if doubts
        else of_edges
    )
