"""Keeping the Prefect UI informed: of what a run says, and of its driver's death."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prefect.client.orchestration import get_client
from prefect.logging.handlers import APILogHandler
from prefect.runtime import deployment, flow_run
from prefect.settings import get_current_settings

from ..progress import JOURNAL
from ..runs.workers.lifetime import SERVER_LIFELINE, die_with, start_module

SERVED_BY = "CAUSAL_ENSEMBLE_SERVED_BY"  # the process whose end is also that of a deployed run's server


@contextmanager
def reporting_crashes(filters: dict[str, Any]) -> Iterator["subprocess.Popen[bytes]"]:
    """Yields the process that marks the filtered runs as crashed, should this one die inside the block."""
    with get_client(sync_client=True) as client:
        address = {"PREFECT_API_URL": str(client.api_url)}
    environment = os.environ | get_current_settings().to_environment_variables(exclude_unset=True) | address
    # While the reporter holds the lifeline, a server of our own waits for it.
    output = SERVER_LIFELINE.get() or subprocess.DEVNULL
    process = start_module(f"{__package__}.crash_reporter", [], environment, output, subprocess.DEVNULL)
    assert process.stdin
    process.stdin.write(json.dumps(filters).encode())
    process.stdin.flush()
    try:
        yield process
    finally:
        process.kill()
        process.wait()
        process.stdin.close()


@contextmanager
def watched() -> Iterator[None]:
    # The handler sends to the API alone; Prefect's own loggers would print each line a second time.
    handler = APILogHandler()
    run = flow_run.id
    handler.addFilter(lambda _: flow_run.id == run)
    JOURNAL.addHandler(handler)
    try:
        if deployment.id:  # its worker reports a crash, and can cancel it
            if SERVED_BY in os.environ:
                die_with(int(os.environ[SERVED_BY]))
            yield
        else:
            JOURNAL.info("to stop this run, press Ctrl-C where it was started; the UI can cancel only deployed runs")
            with reporting_crashes({"run": {"id": {"any_": [run]}}}):
                yield
    finally:
        JOURNAL.removeHandler(handler)
        if deployment.id:  # its worker may stop as soon as the run has
            handler.flush()
