"""The app's six views, in the order of the user's way."""

from concurrent.futures import Future
from typing import Any, NamedTuple

from ...data.designs.options import DesignOptions
from ...data.knowledge.editing import rules_of
from ...data.knowledge.rules import Knowledge, matches
from ...data.tables.options import TableOptions
from ...errors import InputError
from ...files import file_name
from ...runs.results.findings import Findings
from ...runs.results.questions import answers_to, question_frame
from ...settings import FitOptions, VoteOptions
from ...vote.names.model import Heading
from ...vote.suggestions.from_names import from_names
from ..answers.answer import Answer
from ..answers.queries import Answers, Query
from ..report.advice import with_links
from ..report.findings_page import findings_values
from ..report.glossary import TERMS
from ..report.page import page_values
from ..report.templating import render
from .draft import USES, Draft
from .forms import fields_of
from .history import History, Step
from .session import Session
from .workbench import Frame

TITLES = {
    "table": "Table",
    "design": "What we recognised",
    "knowledge": "What you know",
    "graph": "Graph",
    "questions": "Your questions",
    "findings": "Findings",
}
_NEED_A_RUN = ("graph", "questions", "findings")
_FEWEST_TIERS = 3


class Board(NamedTuple):
    """The columns in their tiers."""

    tiers: list[list[str]]  # the last is empty
    unplaced: list[str]
    is_draft: bool


class Asked(NamedTuple):
    query: Query
    answer: Answer | None  # None while it is being estimated


def draft_tiers(frame: Frame) -> list[list[str]]:
    """From the columns' names, or else from the design."""
    labels = {column.name: column.categories for column in frame.table.columns} if frame.table else {}
    names = [name for name in frame.present if name not in frame.record.design.derived]
    headings = [Heading(name, frame.record.descriptions.get(name, ""), labels.get(name, ())) for name in names]
    return list(map(list, from_names(headings).knowledge.tiers or frame.design_rules(Step()).tiers))


def _board(frame: Frame, knowledge: Knowledge) -> Board:
    tiers = list(map(list, knowledge.tiers)) or draft_tiers(frame)
    placed = {name for tier in tiers for pattern in tier for name in matches(pattern, frame.present)}
    spare: list[list[str]] = [[] for _ in range(max(_FEWEST_TIERS - len(tiers), 1))]
    return Board([*tiers, *spare], [name for name in frame.present if name not in placed], not knowledge.tiers)


def _our_question(found: Findings, step: Step) -> dict[str, Any] | None:
    passed = [pair for pair in step.passed if all(name in found.places for name in pair if name)]
    frame = question_frame(found, 1, passed, with_tiers=False)  # an answer is one click, and tiers have their own view
    if frame.empty:
        return None
    a, b, text = frame.loc[0, ["a", "b", "text"]]
    return {"a": a, "b": b, "text": text, "answers": list(answers_to(a, b))}


def _if_done(future: Future[Any]) -> Any:
    return future.result() if future.done() and not future.cancelled() else None


class Views:
    """Of one moment in the history. The session's lock is held meanwhile."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._history: History = session.history.read()
        self._step = self._history.now
        self._workbench = session.workbench(self._step)

    @property
    def _found(self) -> Findings:
        return self._session.result(self._step)

    @property
    def _draft(self) -> Draft | None:
        return self._session.draft(self._history) if self._session.data else None

    def _rules(self, frame: Frame | None) -> dict[str, Any]:
        fitting = frame.fitting(self._step) if frame else None
        return {
            "own_rules": rules_of(self._step.knowledge),
            "design_rules": rules_of(frame.design_rules(self._step)) if frame else [],
            "idle_rules": fitting.lacking | fitting.refused if fitting else {},
        }

    def _table(self) -> dict[str, Any]:
        options = self._step.options
        reading, advanced = fields_of(options, TableOptions), fields_of(options, FitOptions, VoteOptions)
        return {"draft": self._draft, "uses": USES, "reading": reading, "advanced": advanced}

    def _design(self) -> dict[str, Any]:
        fields = fields_of(self._step.options, DesignOptions)
        return {"draft": self._draft, "frame": self._session.frame(self._history), "fields": fields}

    def _knowledge(self) -> dict[str, Any]:
        frame, knowledge = self._session.frame(self._history), self._step.knowledge
        board = frame and _board(frame, knowledge)
        return {"frame": frame, "knowledge": knowledge, "board": board, **self._rules(frame)}

    def _graph(self) -> dict[str, Any]:
        assert self._workbench is not None
        values = page_values(self._found) | self._rules(self._workbench.frame)
        # The page asks for the answers once it is drawn, so that estimating them does not slow that.
        asked = [Asked(query, None) for query in self._step.queries]
        return values | {"question": _our_question(self._found, self._step), "asked": asked}

    def _asked(self) -> list[Asked]:
        answering = self._session.answering
        return [Asked(query, _if_done(answering.of(self._found, query))) for query in self._step.queries]

    def _questions(self) -> dict[str, Any]:
        record = self._found.run
        variables = [name for name in self._found.variables if name not in record.design.past]
        names = [part for name in variables for part in (name, *record.design.parts.get(name, ()))]
        columns = self._found.table.columns if self._found.table else ()
        labels = {column.name: column.levels_in_order for column in columns}
        return {"names": names, "labels": labels, "asked": self._asked(), "is_series": bool(record.design.past)}

    def _findings(self) -> dict[str, Any]:
        asked = [answer for _, answer in self._asked()]
        answers = (
            Answers(list(filter(None, asked))) if asked else _if_done(self._session.answering.unasked(self._found))
        )
        is_ready = answers is not None and all(asked)
        values = findings_values(self._found, answers) if is_ready else {}
        return values | {"is_ready": is_ready, "name": self._session.free_name()}

    def _outdated(self) -> str:
        if why := self._session.why_outdated(self._history):
            return why
        assert self._workbench is not None
        is_loosened = self._session.data is not None and self._workbench.lacks_votes(self._step)
        return "This run was made under a rule that you have since withdrawn, so it may lack links." * is_loosened

    def page(self, view: str) -> str:
        """Without a `view`, that of the user's next step."""
        view = view or ("graph" if self._workbench else "table")
        is_possible = self._workbench is not None or view not in _NEED_A_RUN
        history, data = self._history, self._session.data
        common = {
            "view": view,
            "titles": TITLES,
            "history": history,
            "run_names": {folder: file_name(folder) for folder in history.runs},
            "table_name": file_name(data) if data else "",
            "has_run": self._workbench is not None,
            "outdated": self._outdated(),
            "is_readable": self._workbench is not None or bool(self._draft and self._draft.job),
            "terms": TERMS,
            "voter_terms": {},
        }
        values = getattr(self, f"_{view}")() if is_possible else {}
        template = f"{view}_view.html" if is_possible else "no_run.html"
        return render(template, __package__, **common | values | {"advice": with_links})

    def answers(self) -> str:
        if self._workbench is None:
            raise InputError("there is no run yet")
        return render("asked.html", __package__, asked=self._asked(), advice=with_links)
