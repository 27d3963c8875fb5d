"""Keeping Prefect informed: of what a run says, of how its tasks end, and of its driver's death."""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from prefect.client.orchestration import get_client
from prefect.client.schemas.filters import TaskRunFilter
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogHandler, APILogWorker
from prefect.runtime import deployment, flow_run
from prefect.settings import get_current_settings

from ..progress import JOURNAL, say
from ..runs.workers.lifetime import SERVER_LIFELINE, die_with, start_module
from ..runs.workers.waiting import POLL_SECONDS

SERVED_BY = "CAUSAL_ENSEMBLE_SERVED_BY"  # the process whose end is also that of a deployed run's server
STARTED_TASKS: set[str] = set()  # the ids of this process's task runs, until their ends are known to be stored
_STORING_SECONDS = 30
_PAGE = 200  # the most task runs that the API gives at once


def wait_until_stored() -> None:
    """Logs and the states of tasks are sent in the background, and the server stores those states in batches."""
    APILogWorker.drain_all(timeout=_STORING_SECONDS)
    EventsWorker.drain_all(timeout=_STORING_SECONDS)
    deadline = time.monotonic() + _STORING_SECONDS
    with get_client(sync_client=True) as client:
        while STARTED_TASKS and time.monotonic() < deadline:
            wanted = TaskRunFilter.model_validate({"id": {"any_": list(STARTED_TASKS)[:_PAGE]}})
            stored = client.read_task_runs(task_run_filter=wanted)
            STARTED_TASKS.difference_update(str(run.id) for run in stored if run.state and run.state.is_final())
            if STARTED_TASKS:
                time.sleep(POLL_SECONDS)
    if STARTED_TASKS:
        say(f"Prefect's history lacks the end of {len(STARTED_TASKS)} tasks, which its server did not store in time")
        STARTED_TASKS.clear()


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
