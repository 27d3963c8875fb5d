"""A Prefect server on loopback that ends when its standard input closes."""

import asyncio
import os
import sqlite3
import sys
import threading
from contextlib import closing
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ..runs.workers.lifetime import collect_garbage_seldom, die_with_parent, start_module, take_input
from .busy import retrying_when_busy

_GRACE_SECONDS = 3
_TOO_NEW = 3  # an exit status
_DATABASE = "PREFECT_SERVER_DATABASE_CONNECTION_URL"


def _url(database: Path) -> str:
    return f"sqlite+aiosqlite:///{database}"


def _copy(source: Path, target: Path) -> None:
    with closing(sqlite3.connect(source)) as reader, closing(sqlite3.connect(target, timeout=60)) as writer:
        reader.backup(writer)


def _upgrade(draft: Path) -> None:
    """In a process of its own, since Prefect keeps the first database that it opens."""
    die_with_parent()
    os.environ[_DATABASE] = _url(draft)
    from alembic.util import CommandError
    from prefect.server.database import provide_database_interface

    try:
        asyncio.run(provide_database_interface().create_db())
    except CommandError:
        sys.exit(_TOO_NEW)


def _migrate(database: Path) -> None:
    """Migrate a copy, since SQLite cannot undo half a migration and Ctrl-C may come at any time."""
    from filelock import FileLock

    marker = database.with_suffix(".version")
    draft = database.with_suffix(".draft")
    with FileLock(database.with_suffix(".lock")):
        if database.exists() and marker.exists() and marker.read_text() == version("prefect"):
            return
        for leftover in database.parent.glob(f"{draft.name}*"):
            leftover.unlink()
        if database.exists():
            _copy(database, draft)
        with start_module(
            f"{__package__}.server_process", [str(draft)], os.environ, sys.stdout.fileno(), None
        ) as child:
            status = child.wait()
        if status == _TOO_NEW:
            print(f"{database} was written by a newer Prefect; upgrade Prefect, or move that file away", flush=True)
        if status:
            os._exit(status)
        _copy(draft, database)
        marker.write_text(version("prefect"))
        draft.unlink()


def _serve(database: Path, port: int) -> None:
    servers: list[Any] = []
    lifeline = take_input()

    def end_with_parent() -> None:
        os.read(lifeline, 1)
        for server in servers:
            server.should_exit = True
            threading.Event().wait(_GRACE_SECONDS)
        os._exit(0)

    threading.Thread(target=end_with_parent, daemon=True).start()
    os.environ[_DATABASE] = _url(database)
    database.parent.mkdir(parents=True, exist_ok=True)
    _migrate(database)

    import uvicorn
    from prefect.server.api.server import create_app

    app = retrying_when_busy(create_app(final=True))
    servers.append(uvicorn.Server(uvicorn.Config(app, "127.0.0.1", port, log_level="warning")))
    servers[0].run()
    os._exit(0)


if __name__ == "__main__":
    collect_garbage_seldom()
    if len(sys.argv) > 2:
        _serve(Path(sys.argv[1]), int(sys.argv[2]))
    else:
        _upgrade(Path(sys.argv[1]))
