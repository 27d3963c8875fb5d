"""The app's server. Only this machine can reach it, only at a secret address, and only from its own pages."""

import secrets
import socket
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount

from ...errors import InputError
from .routes import routes_of
from .session import Session

_LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
}


def build_app(session: Session, token: str, port: int, on_start: Callable[[], None]) -> Starlette:
    hosts = [f"{name}:{port}" for name in (_LOOPBACK, "localhost")]

    async def guard(request: Request, call_next: RequestResponseEndpoint) -> Response:
        host = request.headers.get("host")
        is_own = host in hosts and request.headers.get("origin", f"http://{host}") == f"http://{host}"
        given = request.scope["path"].removeprefix("/").partition("/")[0]
        if not (is_own and secrets.compare_digest(given.encode(), token.encode())):
            return PlainTextResponse("Open the address that the command printed.", 403)
        response = await call_next(request)
        response.headers.update(_HEADERS)
        return response

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        on_start()
        yield

    routes = [Mount(f"/{token}", routes=routes_of(session))]
    return Starlette(routes=routes, middleware=[Middleware(BaseHTTPMiddleware, guard)], lifespan=lifespan)


def serve_app(session: Session, port: int, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C. Port 0 takes any free one. `announce` gets the address once it is served, and may block."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise InputError(f"cannot listen on port {port}: {error.strerror}; choose another with --port") from error
    with listener:
        port = listener.getsockname()[1]
        token = secrets.token_urlsafe(24)
        address = f"http://{_LOOPBACK}:{port}/{token}/"
        app = build_app(session, token, port, threading.Thread(target=announce, args=(address,), daemon=True).start)
        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
        try:
            uvicorn.Server(config).run([listener])
        finally:
            session.running.close()
