"""What the app answers to each request. All paths are relative to its secret address."""

import base64
import io
import threading
import warnings
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import ValidationError, validate_call
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from ...effects.asking import drivers_of, effect_of
from ...effects.question import Question, place_of
from ...errors import InputError, RunError
from ...files import shown
from ...plain import to_plain
from ..report.drawing import as_png, as_svg
from ..report.evidence import charts_of
from ..report.findings_page import render_findings
from ..report.page import page_values
from ..report.scene import scene_of
from ..report.summary import drivers_text
from ..report.templating import render
from .columns import USES, Draft
from .session import Session
from .workbench import Workbench


class Pages:
    def __init__(self, session: Session) -> None:
        self._session = session

    @property
    def _workbench(self) -> Workbench:
        if self._session.workbench is None:
            raise InputError("there is no run yet")
        return self._session.workbench

    @property
    def _draft(self) -> Draft:
        if self._session.draft is None:
            raise InputError("this needs a table, but a run was opened")
        return self._session.draft

    def front(self) -> Response:
        if self._session.workbench is None:
            return self.columns()
        workbench = self._workbench
        own = {"question": workbench.question(), "can_undo": workbench.can_undo, "name": self._session.free_name()}
        values = page_values(workbench.result) | own | {"has_draft": self._session.draft is not None}
        return HTMLResponse(render("workbench.html", __package__, **values))

    def columns(self) -> Response:
        has_run = self._session.workbench is not None
        return HTMLResponse(render("columns.html", __package__, draft=self._draft, uses=USES, has_run=has_run))

    def findings(self) -> Response:
        return HTMLResponse(render_findings(self._workbench.result))

    def svg(self) -> Response:
        return Response(as_svg(scene_of(self._workbench.result)), media_type="image/svg+xml")

    def png(self) -> Response:
        return Response(as_png(scene_of(self._workbench.result)), media_type="image/png")

    def choose(self, uses: dict[str, str], missing: list[str]) -> None:
        self._draft.choose(uses, missing)
        self._session.remember()

    def start(self) -> None:
        self._draft.start(self._session.cache, self._session.finish)

    def cancel(self) -> None:
        self._draft.cancel()

    def progress(self) -> dict[str, Any]:
        return {"progress": self._draft.progress, "failure": self._draft.error}

    def answer(self, a: str, b: str, answer: str) -> None:
        self._workbench.answer(a, b, answer)

    def rule(self, kind: str, a: str, b: str) -> None:
        self._workbench.rule(kind, a, b)

    def withdraw(self, words: str) -> None:
        self._workbench.withdraw(words)

    def undo(self) -> None:
        self._workbench.undo()

    def save(self, name: str) -> dict[str, Any]:
        folder = self._session.save(self._workbench.result, name.strip())
        return {"folder": shown(folder), "next": self._session.free_name()}

    def charts(self, a: str, b: str) -> dict[str, Any]:
        result = self._workbench.result
        if result.table is None:
            raise InputError("pictures need the run's table; open it with --data")
        return {"charts": list(map(to_plain, charts_of(result, place_of(a, result.table), place_of(b, result.table))))}

    def effect(self, cause: str, outcome: str, by: str = "") -> dict[str, Any]:
        effect = effect_of(self._workbench.result, Question(cause, outcome, by=by or None))
        picture = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            effect.plot().savefig(picture, format="png", dpi=130)
        return {
            "text": str(effect),
            "picture": f"data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()}",
        }

    def drivers(self, outcome: str) -> dict[str, Any]:
        return {"text": drivers_text(drivers_of(self._workbench.result, outcome), outcome)}


def _endpoint(action: Callable[..., Any], lock: threading.Lock) -> Callable[[Request], Awaitable[Response]]:
    """A request's JSON holds the action's arguments. Actions run one at a time, as they share one state."""
    checked = validate_call(action)

    def in_turn(arguments: dict[str, Any]) -> Any:
        with lock:
            return checked(**arguments)

    async def endpoint(request: Request) -> Response:
        try:
            arguments = dict(await request.json()) if request.method == "POST" else {}
        except (TypeError, ValueError):
            return JSONResponse({"error": "the request holds no JSON object"}, 400)
        try:
            outcome = await run_in_threadpool(in_turn, arguments)
        except (InputError, RunError, ValidationError) as error:
            return JSONResponse({"error": str(error)}, 500 if isinstance(error, RunError) else 400)
        return outcome if isinstance(outcome, Response) else JSONResponse(outcome or {})

    return endpoint


def routes_of(session: Session) -> list[Route]:
    pages = Pages(session)
    lock = threading.Lock()
    shows = {
        "": pages.front,
        "columns": pages.columns,
        "findings": pages.findings,
        "graph.svg": pages.svg,
        "graph.png": pages.png,
    }
    actions: list[Callable[..., Any]] = [pages.choose, pages.start, pages.cancel, pages.progress, pages.answer]
    actions += [pages.rule, pages.withdraw, pages.undo, pages.save, pages.charts, pages.effect, pages.drivers]
    return [
        *(Route(f"/{path}", _endpoint(show, lock)) for path, show in shows.items()),
        *(Route(f"/{action.__name__}", _endpoint(action, lock), methods=["POST"]) for action in actions),
    ]
