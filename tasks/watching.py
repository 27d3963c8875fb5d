"""Keeping the Prefect UI informed: of what a run says, and of its driver's death."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from prefect.client.orchestration import get_client
from prefect.logging.handlers import APILogHandler
from prefect.runtime import deployment, flow_run
from prefect.settings import get_current_settings

from ..workers.lifetime import start_module
from ..workers.progress import JOURNAL


@contextmanager
def _reporting_crashes() -> Iterator[None]:
    """A deployed run has a worker to report its crash, and to cancel it. Any other needs a process of its own."""
    if deployment.id:
        yield
        return
    JOURNAL.info("to stop this run, press Ctrl-C where it was started; the UI can cancel only deployed runs")
    api = get_current_settings().api
    with get_client(sync_client=True) as client:
        url = str(client.api_url)
    key = api.auth_string or api.key
    order = {"url": url, "run": flow_run.id, "key": key and key.get_secret_value(), "is_basic": bool(api.auth_string)}
    process = start_module(f"{__package__}.crash_reporter", [], os.environ, subprocess.DEVNULL, subprocess.DEVNULL)
    assert process.stdin
    process.stdin.write(json.dumps(order).encode())
    process.stdin.flush()
    try:
        yield
    finally:
        process.kill()
        process.communicate()


@contextmanager
def watched() -> Iterator[None]:
    # The handler sends to the API alone; Prefect's own loggers would print each line a second time.
    handler = APILogHandler()
    run = flow_run.id
    handler.addFilter(lambda _: flow_run.id == run)
    JOURNAL.addHandler(handler)
    try:
        with _reporting_crashes():
            yield
    finally:
        JOURNAL.removeHandler(handler)
