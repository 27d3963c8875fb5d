"""What the app answers to each request. All paths are relative to its secret address."""

from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

from pydantic import ValidationError, validate_call
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from ...data.knowledge.formats import to_toml
from ...effects.question import place_of
from ...errors import InputError, RunError
from ...files import shown
from ...plain import to_plain
from ...runs.results.findings import Findings
from ..report.advice import with_links
from ..report.drawing import as_png, as_svg
from ..report.evidence import charts_of, portions_of_charts
from ..report.findings_page import render_findings
from ..report.page import render_report
from ..report.scene import scene_of
from .actions import Actions
from .session import Session
from .views import TITLES, Views


def _download(content: str | bytes, media_type: str) -> Response:
    return Response(content, media_type=media_type, headers={"Content-Disposition": "attachment"})


class Unhurried:
    """The requests that take the session's lock only for a moment, since they may be slow or must be quick."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def _found(self) -> Findings:
        with self._session.lock:
            return self._session.result(self._session.history.read().now)

    def status(self) -> dict[str, Any]:
        running = self._session.running
        return {"progress": running.progress, "failure": with_links(running.failure)}

    def cancel(self) -> None:
        self._session.running.cancel()

    def charts(self, a: str, b: str) -> dict[str, Any]:
        found = self._found()
        charts = charts_of(found, place_of(a, found.table), place_of(b, found.table)) if found.table else []
        return {"charts": list(map(to_plain, charts))}

    def save(self, name: str) -> dict[str, Any]:
        found, answers = self._session.answers()
        return {"folder": shown(self._session.save(found, name.strip(), answers)), "next": self._session.free_name()}

    def findings(self) -> Response:
        return _download(render_findings(*self._session.answers()), "text/html")

    def report(self) -> Response:
        found, answers = self._session.answers()
        return _download(render_report(found, portions_of_charts(found), answers), "text/html")

    def svg(self) -> Response:
        return _download(as_svg(scene_of(self._found())), "image/svg+xml")

    def png(self) -> Response:
        return _download(as_png(scene_of(self._found())), "image/png")

    def knowledge(self) -> Response:
        return _download(to_toml(self._found().knowledge), "application/toml")


def _message(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return str(first.get("ctx", {}).get("error") or f"{first['loc'][-1]}: {first['msg']}")
    return str(error)


def _endpoint(
    session: Session, action: Callable[..., Any], lock: AbstractContextManager[Any]
) -> Callable[[Request], Awaitable[Response]]:
    """A request's JSON holds the action's arguments. Each JSON reply has the history's revision."""

    def act(arguments: dict[str, Any]) -> Response:
        with lock:
            outcome = action(**arguments)
        if isinstance(outcome, Response):
            return outcome
        return JSONResponse((outcome or {}) | {"revision": session.history.read().revision})

    async def endpoint(request: Request) -> Response:
        try:
            arguments = dict(await request.json()) if request.method == "POST" else {}
        except (TypeError, ValueError):
            return JSONResponse({"error": "the request holds no JSON object"}, 400)
        try:
            return await run_in_threadpool(act, arguments)
        except (InputError, RunError, ValidationError) as error:
            status = 500 if isinstance(error, RunError) else 400
            if request.method == "GET":
                return HTMLResponse(with_links(error), status)
            return JSONResponse({"error": with_links(_message(error))}, status)  # as HTML

    return endpoint


def routes_of(session: Session) -> list[Route]:
    def page(view: str) -> Response:
        return HTMLResponse(Views(session).page(view))

    def get(path: str, show: Callable[[], Response], lock: AbstractContextManager[Any]) -> Route:
        return Route(f"/{path}", _endpoint(session, show, lock))

    def post(action: Callable[..., Any], lock: AbstractContextManager[Any]) -> Route:
        return Route(f"/{action.__name__}", _endpoint(session, validate_call(action), lock), methods=["POST"])

    actions, unhurried, free = Actions(session), Unhurried(session), nullcontext()
    downloads = {
        "findings.html": unhurried.findings,
        "report.html": unhurried.report,
        "graph.svg": unhurried.svg,
        "graph.png": unhurried.png,
        "knowledge.toml": unhurried.knowledge,
    }
    return [
        *(get(view, partial(page, view), session.lock) for view in ("", *TITLES)),
        get("answers", lambda: HTMLResponse(Views(session).answers()), session.lock),
        *(get(name, download, free) for name, download in downloads.items()),
        *(post(getattr(actions, name), session.lock) for name in vars(Actions) if not name.startswith("_")),
        *(post(action, free) for action in (unhurried.status, unhurried.cancel, unhurried.charts, unhurried.save)),
    ]
