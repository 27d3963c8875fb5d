"""What an assistant is told. It is about columns and groups of rows, and never about one row."""

from typing import Any

import numpy as np

from ...data.tables.table import FEWEST_NAMED, Table
from ...notices import Notice, Topic
from ...runs.results.findings import Findings
from ...runs.results.questions import all_questions
from ...runs.results.record import Provenance
from ...runs.results.verdict import MEANINGS
from ...text import in_a_row
from ..answers.answer import Answer
from ..answers.links import claim_of, links_of
from ..pictures.pairs import MOST_NAMED

_MOST_LINKS, _QUESTIONS = 100, 3
_QUOTING_CELLS = (Topic.SPELLING, Topic.WRITTEN_NUMBERS, Topic.POOLED_CATEGORIES, Topic.MISSING_CODE, Topic.OUTLIERS)


def _notice(notice: Notice) -> str:
    if notice.kind in _QUOTING_CELLS:
        return f"{notice.kind} in {in_a_row(notice.columns) or 'some columns'}; the report has the cells"
    return str(notice)


def _labels(table: Table, name: str) -> list[str]:
    """None of a column that has many, since those may be people, and none that few rows have."""
    place = table.variables.index(name)
    column, values = table.columns[place], table.values[place]
    if not 0 < len(column.categories) <= MOST_NAMED and not column.is_ordered:
        return []
    counts = dict(zip(column.categories, np.bincount(values[~np.isnan(values)].astype(int), minlength=1)))
    return [label for label in column.levels_in_order if counts.get(label, 0) >= FEWEST_NAMED]


def _design(record: Provenance) -> dict[str, Any]:
    return {
        "recognised": [
            {"kind": finding.kind, "finding": str(finding), "without": finding.key} for finding in record.structure.used
        ],
        "in_doubt": [doubt.question for doubt in record.structure.questions],
        "set_aside": record.unused,
        "notices": list(map(_notice, record.notices)),
    }


def table_summary(record: Provenance, table: Table) -> dict[str, Any]:
    columns = [
        {"name": name, "type": used.type, "missing": used.missing}
        | {"description": record.descriptions.get(name, ""), "labels": _labels(table, name)}
        for name, used in record.columns.used.items()
        if name not in record.design.past
    ]
    return {"rows": record.data.rows if record.data else 0, "columns": columns, **_design(record)}


def run_summary(found: Findings, name: str) -> dict[str, Any]:
    record, links = found.run, links_of(found)
    return {
        "run": name,
        "verdict": f"{record.verdict}. {found.reliance} {MEANINGS[record.verdict]}",
        "reasons": [f"{reason.finding} {reason.remedy}".strip() for reason in record.verdict_reasons],
        "links": [
            {"cause": link.cause, "outcome": link.outcome, "sentence": claim_of(found, link)}
            for link in links[:_MOST_LINKS]
        ],
        "links_left_out": max(len(links) - _MOST_LINKS, 0),
        "hidden_causes": [list(cause.members) for cause in record.hidden_causes],
        "changes": [f"{c.source} -> {c.target}: {c.change}" for c in record.contest.changes] if record.contest else [],
        "questions": list(all_questions(found, _QUESTIONS).text),
        **_design(record),
    }


def answer_summary(answer: Answer) -> dict[str, Any]:
    """Without its charts, since those of some designs show single rows."""
    told = {"question": answer.title, "answer": " ".join([answer.lead, *answer.sentences]), **answer.figures}
    more = {"warnings": answer.warnings, "basis": answer.basis, "parts": list(map(answer_summary, answer.parts))}
    return told | {key: value for key, value in more.items() if value}
