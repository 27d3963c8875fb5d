"""Answering a request that found the database busy.

Prefect reads and then writes in one SQLite transaction. If anything else wrote in between, SQLite refuses at once,
whatever its time limit, and the server answers 503. Prefect's Python client then tries again, but its UI does not.
"""

import asyncio
from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

_BUSY = 503
_ATTEMPTS = 100
_PAUSE_SECONDS = 0.05


async def _attempt(app: App, scope: Message, request: list[Message], receive: Receive, send: Send) -> bool:
    """Whether it was answered. An answer that says busy is held back."""
    unread = list(request)
    is_busy = False

    async def replay() -> Message:
        if not unread:
            message = await receive()
            request.append(message)
            return message
        return unread.pop(0)

    async def pass_on(message: Message) -> None:
        nonlocal is_busy
        is_busy = is_busy or message.get("status") == _BUSY
        if not is_busy:
            await send(message)

    try:
        await app(dict(scope), replay, pass_on)
    except Exception:
        if not is_busy:  # Starlette raises an error again after it has answered for it
            raise
    return not is_busy


def retrying_when_busy(app: App) -> App:
    turns = asyncio.Lock()  # requests that met would otherwise meet again

    async def serve(scope: Message, receive: Receive, send: Send) -> None:
        request: list[Message] = []
        if scope["type"] == "http":
            if await _attempt(app, scope, request, receive, send):
                return
            async with turns:
                for _ in range(_ATTEMPTS):
                    if await _attempt(app, scope, request, receive, send):
                        return
                    await asyncio.sleep(_PAUSE_SECONDS)

        async def replay() -> Message:
            return request.pop(0) if request else await receive()

        await app(scope, replay, send)

    return serve
