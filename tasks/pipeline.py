"""A job as Prefect tasks, all in the driver: one for each expert's fits, and one for each stage."""

import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import partial
from threading import Event
from typing import Any, TypeVar

from prefect import task
from prefect.artifacts import create_link_artifact, create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect.runtime import task_run
from prefect.states import Completed, State

from ..errors import RunError
from ..progress import say
from ..runs.observer import Done, Observer
from ..runs.runner import Runner
from ..runs.workers.fan_out import Share
from ..runs.workers.waiting import POLL_SECONDS, in_background
from ..settings import Execution
from .cache import Cache
from .cluster import Cluster
from .watching import STARTED_TASKS, watched

T = TypeVar("T")
_UPDATE_SECONDS = 2  # between two requests that move a bar in the UI


def _run_task(name: str, work: Callable[[], State | None]) -> None:
    """The task has no parameters and no result, since Prefect would walk and hash any arrays among them."""

    def step() -> State | None:
        STARTED_TASKS.add(task_run.id)
        return work()

    shown = name.replace("{", "(").replace("}", ")")  # Prefect would take braces for a template
    task(name=name, task_run_name=shown, cache_policy=NO_CACHE, persist_result=False)(step)()


def _as_task(name: str, work: Callable[[], Done[T]]) -> T:
    values = []

    def step() -> State | None:
        done = work()
        values.append(done.value)
        return Completed(name="Cached") if done.was_cached else None

    _run_task(name, step)
    return values[0]


def as_task(name: str, work: Callable[[], T]) -> T:
    """For work that is never cached."""
    return _as_task(name, lambda: Done(work()))


def _progress_of(share: Share) -> dict[str, Any]:
    total = len(share.fits)
    failed = f", {share.done - share.voting} failed" if share.done > share.voting else ""
    description = f"{share.expert.name}: {share.voting} of {total} fits{failed}"
    return {"progress": 100 * share.voting / total, "description": description}


def _await_fits(share: Share, has_started: Event, fitting: Future[None]) -> State:
    """One expert's task. `fitting` ends when the fitting of all experts does, and with the same error."""
    has_started.set()
    total = len(share.fits)
    if share.is_cached:
        return Completed(name="Cached", message=f"all {total} fits were cached")
    shown, updated = share.done, time.monotonic()
    bar: Any = create_progress_artifact(**_progress_of(share))
    while not (share.is_finished or wait([fitting], POLL_SECONDS).done):
        if time.monotonic() - updated > _UPDATE_SECONDS and share.done != shown:
            shown, updated = share.done, time.monotonic()
            update_progress_artifact(bar, **_progress_of(share))
    update_progress_artifact(bar, **_progress_of(share))
    if not share.is_finished:
        fitting.result()
    if share.done and not share.voting:
        # For a state that is returned as failed, Prefect logs a traceback of no exception.
        raise RunError(f"every fit failed: {next(fit.error for fit in share.fits if fit)}")
    name = "Completed" if share.voting == total else "Incomplete"
    return Completed(name=name, message=f"{share.voting} of {total} fits vote")


class FlowObserver(Observer):
    """Makes each step of a job a task of the current flow."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__()
        self._cluster = cluster

    @contextmanager
    def fitting(self, shares: Sequence[Share]) -> Iterator[None]:
        if not all(share.is_cached for share in shares) and (address := self._cluster.dashboard):
            say(f"Dask dashboard: {address}")
            create_link_artifact(address, link_text="Dask dashboard", key="dask-dashboard")

        fitting = Future[None]()
        tasks = []
        try:
            for share in shares:
                has_started = Event()
                follow = partial(_await_fits, share, has_started, fitting)
                tasks.append(in_background(partial(_run_task, f"fit {share.expert.name}", follow)))
                while not (has_started.wait(POLL_SECONDS) or tasks[-1].done()):
                    pass  # no fit begins before its task
            yield
            fitting.set_result(None)
        except BaseException as error:
            fitting.set_exception(error)
            raise
        finally:
            wait(tasks)  # an expert whose task fails only loses its vote

    def step(self, name: str, work: Callable[[], Done[T]]) -> T:
        return _as_task(name, work)


@contextmanager
def flow_runner(execution: Execution) -> Iterator[Runner]:
    """For the current flow: a Dask cluster, the cache, and Prefect's tasks."""
    with watched(), Cluster(execution) as cluster:
        observer = FlowObserver(cluster)
        with observer.progress:
            yield Runner(cluster, Cache(execution.cache), observer)
