"""What can be asked of a run on a page, and the answer to each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from ...data.tables.table import FEWEST_NAMED, Table
from ...effects.asking import drivers_of, effect_of, segments_of
from ...effects.draws import draws_of
from ...effects.drivers import ALONG, DIRECT, INDIRECT, POSSIBLE, UNCLEAR
from ...effects.question import Question
from ...effects.response import response_frame
from ...errors import InputError
from ...runs.contest import required_table
from ...runs.results.findings import Findings
from ...runs.results.verdict import SURE
from ...text import in_a_row
from ...vote.decision import RESOLVED_SHARE
from ...vote.names.model import Heading, shipped_name_model
from ..pictures.pairs import MOST_NAMED
from .answer import Answer, quoting
from .effects import effect_answer, forest, response_answer, segments_answer
from .links import Link, links_of

_MOST_ESTIMATED = 8
_CELLS_FOR_ALL, _VARIABLES_FOR_ALL = 200_000, 30  # a larger table gets fewer effects unasked
_ROLES = {
    DIRECT: "a direct cause in the graph",
    INDIRECT: "a cause through other columns in the graph",
    POSSIBLE: "a possible cause that the graph does not show",
}


@dataclass(frozen=True)
class Query:
    kind: Literal["effect", "drivers", "segments"]
    question: Question  # for drivers, its cause is empty

    @property
    def settings(self) -> list[str]:
        """What makes it finer than the plain question, in words."""
        question = self.question
        return [
            *[f"from {' to '.join(map(str, question.between or ()))}"] * bool(question.between),
            *[f"for the category {question.level}"] * (question.level is not None),
            *[f"up to time {question.horizon or 0:g}"] * (question.horizon is not None),
            *[f"for each {question.by}"] * bool(question.by),
            *["among the treated"] * (question.population == "treated"),
            *[f"with the instrument {question.instrument}"] * bool(question.instrument),
            *[f"through {in_a_row(question.through)}"] * bool(question.through),
            *[f"adjusted for {in_a_row(question.adjust or ['nothing'])}"] * (question.adjust is not None),
        ]

    @property
    def title(self) -> str:
        cause, outcome = (quoting(name, name) for name in (self.question.cause, self.question.outcome))
        titles = {
            "effect": f"What does {cause} do to {outcome}?",
            "drivers": f"What drives {outcome}?",
            "segments": f"For whom does {cause} change {outcome} most?",
        }
        return titles[self.kind] + f" ({'; '.join(self.settings)})" * bool(self.settings)


class Answers(NamedTuple):
    """What the pages of a run answer: the user's questions or, if there are none, our own."""

    asked: Sequence[Answer] = ()
    unasked: Sequence[Answer] = ()

    @property
    def all(self) -> list[Answer]:
        return [*self.asked, *self.unasked]


def _response(found: Findings, question: Question, steps: float) -> Answer:
    """In a series, a horizon asks for the response up to that lag."""
    cause, outcome = question.cause, question.outcome
    horizon: Any = int(steps) if steps == int(steps) else steps
    if question != Question(cause, outcome, horizon=steps):
        raise InputError("a horizon follows a change of one unit in all rows, so it goes with no other setting")
    frame = response_frame(found, required_table(found, None), draws_of(found), cause, outcome, horizon)
    effect = effect_of(found, Question(cause, outcome))
    return response_answer(effect, frame, Query("effect", question).title, cause, outcome)


def _effect(found: Findings, question: Question) -> Answer:
    if question.horizon is not None and found.run.design.past:
        return _response(found, question, question.horizon)
    query = Query("effect", question)
    answer = effect_answer(effect_of(found, question), query.title, question.cause, question.outcome)
    return replace(answer, is_finer=bool(query.settings))


def _segments(found: Findings, query: Query) -> Answer:
    frame = segments_of(found, query.question)
    rows = [(f"{rule} ({count:,} rows)", value, (low, high)) for rule, count, value, low, high in frame.values]
    effect = effect_of(found, query.question)
    whole = effect_answer(effect, "In all rows", query.question.cause, query.question.outcome)
    whole = replace(whole, is_finer=bool(query.settings), charts=[])
    finding = frame.attrs["summary"].rpartition("\n")[2]
    return segments_answer(query.title, whole, effect, rows if len(rows) > 1 else [], finding)


def _drivers(found: Findings, query: Query) -> Answer:
    """`drivers` ranks them. It leaves out the slowest learner, so each figure is that of `effect` instead."""
    outcome, level = query.question.outcome, query.question.level
    frame = drivers_of(found, outcome, level)
    is_cause = frame.role.isin(_ROLES)
    is_open = is_cause & (frame.p_reverse > 1 - RESOLVED_SHARE)
    causes = frame[is_cause & ~is_open]
    parts, rows, unclear = [], [], []
    for row in causes[:_MOST_ESTIMATED].itertuples():
        part = _effect(found, Question(row.variable, outcome, level=level))
        if part.figures and not part.is_clear:
            unclear.append(row.variable)
            continue
        parts.append(replace(part, title=f"{row.variable}: {_ROLES[row.role]}", charts=[]))
        if part.figures and abs(row.estimate) > 0:
            estimate, low, high = (value * row.effect / row.estimate for value in part.figures.values())
            rows.append((row.variable, estimate, (low, high)))
    others = {
        "Further causes, left out for space": causes.variable[_MOST_ESTIMATED:],
        f"These may be causes of {outcome}, or else its effects": frame.variable[is_open],
        "No clear effect": [*unclear, *frame.variable[frame.role == UNCLEAR]],
        f"These go along with {outcome}, but are not found to cause it": frame.variable[frame.role == ALONG],
    }
    lead = f"The strongest come first: {in_a_row([part.cause for part in parts])}."
    title = "The effect of a typical difference (one standard deviation) in each"
    measure = frame.attrs.get("measure", outcome)
    return Answer(
        title=query.title,
        lead=lead if parts else f"No column is clearly a cause of {outcome}.",
        outcome=outcome,
        sentences=[f"{words}: {', '.join(names)}." for words, names in others.items() if len(names)],
        charts=[forest(title, measure, rows, frame.attrs.get("is_probability", False))] if rows else [],
        parts=parts,
    )


def answer_to(found: Findings, query: Query) -> Answer:
    """Raises `InputError` for a question that does not fit the run."""
    if query.kind == "effect":
        return _effect(found, query.question)
    return _segments(found, query) if query.kind == "segments" else _drivers(found, query)


def answer_or_reason(found: Findings, query: Query) -> Answer:
    try:
        return answer_to(found, query)
    except InputError as error:
        return Answer(title=query.title, lead=f"This cannot be answered: {error}.")


def _names_no_person(table: Table, name: str) -> bool:
    """An effect names the commonest categories. Those of a column with many, or with few rows each, may be people."""
    place = table.variables.index(name)
    column, values = table.columns[place], table.values[place]
    if not column.categories or column.is_ordered:
        return True
    counts = np.sort(np.bincount(values[~np.isnan(values)].astype(int), minlength=2))
    return len(column.categories) <= MOST_NAMED and counts[-2] >= FEWEST_NAMED


def _leading_queries(found: Findings) -> list[Query]:
    """What a page answers unasked: the sure links first, and among those the ones whose cause can be changed."""
    if (table := found.table) is None:
        return []
    names = shipped_name_model()

    def rank(link: Link) -> tuple[float, bool]:
        heading = Heading(link.cause, found.run.descriptions.get(link.cause, ""), ())
        return -min(link.probability, SURE), found.run.design.is_given(link.cause) or names.has_no_cause(heading)

    links = [
        link
        for link in links_of(found)
        if link.is_likely and link.cause != link.outcome and not found.is_by_design(link.edges[0])
    ]
    links = [link for link in links if _names_no_person(table, link.cause) and _names_no_person(table, link.outcome)]
    share = min(1, _CELLS_FOR_ALL / table.values.size, (_VARIABLES_FOR_ALL / len(table.columns)) ** 2)
    count = int(_MOST_ESTIMATED * share)
    return [Query("effect", Question(link.cause, link.outcome)) for link in sorted(links, key=rank)[:count]]


def _without_rows(answer: Answer) -> Answer:
    """Only with curves that are estimates throughout. Observed series and survival curves can show single rows."""
    charts = [chart for chart in answer.charts if chart.xs and all(curve.low for curve in chart.curves)]
    return replace(answer, charts=charts)


def unasked_answers(found: Findings) -> Answers:
    answers = (answer_or_reason(found, query) for query in _leading_queries(found))
    return Answers(unasked=[_without_rows(answer) for answer in answers if answer.figures])
