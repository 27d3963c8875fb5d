"""Discovery on a schedule, for as long as the command lives."""

import asyncio
import hashlib
import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from .. import flows
from ..errors import InputError
from ..files import absolute, file_name
from ..progress import say
from ..runs.workers.lifetime import SERVER_LIFELINE
from .plans import plan_discovery
from .server import prefect_api

_LOCATIONS = ("data", "out", "truth", "knowledge", "targets", "cache", "codebook", "estimator_file")
_SECRET = re.compile(r"(?i)://(?:[^/]*:[^/]*@|.*[?&][\w-]*(?:sig|token|key|secret|passw|credential|auth))")
_UNSAFE_IN_NAMES = re.compile(r"[/%&<>]")
_REPORT_SECONDS = 30


def _check_schedule(cron: str) -> None:
    """With the code that will run it."""
    from prefect.server.schemas.schedules import CronSchedule

    if len(cron.split()) != 5 and not cron.startswith("@"):
        raise InputError(f"{cron!r} is not a cron schedule: give minute, hour, day, month and weekday, or @daily")
    try:
        asyncio.run(CronSchedule(cron=cron).get_dates(n=1))[0]
    except (ValueError, IndexError) as error:
        raise InputError(f"{cron!r} is not a cron schedule that ever comes due") from error


def _refuse_secrets(parameters: dict[str, Any]) -> None:
    if with_secrets := [key for key, value in parameters.items() if isinstance(value, str) and _SECRET.search(value)]:
        raise InputError(
            f"a schedule stores its parameters, and the URL of {with_secrets[0]} holds a password or signature; "
            "give credentials through the environment or fsspec's configuration"
        )


def _own_name(data: str) -> str:
    """The file's, unless another table has a schedule of that name, which this one would replace."""
    from prefect.client.orchestration import get_client
    from prefect.exceptions import ObjectNotFound

    name = _UNSAFE_IN_NAMES.sub("-", file_name(data).split(".")[0])
    with get_client(sync_client=True) as client, suppress(ObjectNotFound):
        if client.read_deployment_by_name(f"discover/{name}").parameters.get("data") != data:
            return f"{name}-{hashlib.sha256(data.encode()).hexdigest()[:6]}"
    return name


@contextmanager
def _ending_its_runs(name: str) -> Iterator[None]:
    """A server of our own ends with this command, so that a run under way could never report its end."""
    from ..tasks.watching import SERVED_BY, reporting_crashes

    if SERVER_LIFELINE.get() is None:
        yield
        return
    os.environ[SERVED_BY] = str(os.getpid())
    with reporting_crashes({"deployment": {"name": {"any_": [name]}}}) as reporter:
        try:
            yield
        finally:
            with suppress(subprocess.TimeoutExpired):
                reporter.communicate(timeout=_REPORT_SECONDS)


def serve_discovery(cron: str, port: int, name: str | None, parameters: dict[str, Any]) -> None:
    _check_schedule(cron)
    _refuse_secrets(parameters)
    # Deployed runs start in a folder of their own.
    parameters = parameters | {key: absolute(parameters[key]) for key in _LOCATIONS if key in parameters}
    parameters["keep_history"] = True
    plan_discovery(**parameters)
    with prefect_api(port, lambda: flows.discover) as address:
        from prefect.types.entrypoint import EntrypointType

        name = _UNSAFE_IN_NAMES.sub("-", name) if name else _own_name(parameters["data"])
        say(f"serving {name!r} at {cron!r}; the UI is at {address}; Ctrl-C stops")
        with _ending_its_runs(name):
            flows.discover.serve(
                name,
                cron=cron,
                parameters=parameters,
                limit=1,
                print_starting_message=False,
                entrypoint_type=EntrypointType.MODULE_PATH,
            )
