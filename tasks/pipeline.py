"""A job as Prefect tasks: one per expert and one per stage, all in the driver."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from prefect import task
from prefect.artifacts import create_link_artifact, create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed

from ..errors import RunError
from ..progress import say
from ..runs.runner import Stage, Values
from ..runs.workers.fan_out import FanOut, Share
from .cache import Cache
from .here import Place
from .unwatched import Fitting, Unwatched
from .watching import watched


def as_task(name: str, function: Callable[[], Any]) -> Any:
    """A task without parameters, since Prefect would walk and hash any arrays among them."""

    def step() -> Any:
        return function()

    shown = name.replace("{", "(").replace("}", ")")  # Prefect would take braces for a template
    return task(name=name, task_run_name=shown, cache_policy=NO_CACHE, persist_result=False)(step)


def _follow(fan_out: FanOut, share: Share) -> Any:
    """Mirror one expert's progress in the UI until its last fit is in."""
    total = len(share.fits)
    shown = share.done
    updated = time.monotonic()
    if all(fit and fit.cached for fit in share.fits):
        return Completed(name="Cached", message=f"all {total} fits were cached")

    def progress() -> dict[str, Any]:
        failed = f", {share.done - share.voting} failed" if share.done > share.voting else ""
        description = f"{share.expert.name}: {share.voting} of {total} fits{failed}"
        return {"progress": 100 * share.voting / total, "description": description}

    bar: Any = create_progress_artifact(**progress())
    while not (share.is_finished or fan_out.has_stopped):
        time.sleep(0.1)
        if time.monotonic() - updated > 2 and share.done != shown:
            shown = share.done
            updated = time.monotonic()
            update_progress_artifact(bar, **progress())
    update_progress_artifact(bar, **progress())
    if share.done and not share.voting:
        # For a state that is returned as failed, Prefect logs a traceback of no exception.
        raise RunError(f"every fit failed: {next(fit.error for fit in share.fits if fit)}")
    name = "Completed" if share.voting == total else "Incomplete"
    return Completed(name=name, message=f"{share.voting} of {total} fits vote")


def _link_dashboard(cluster: Place) -> None:
    if address := cluster.dashboard:
        say(f"Dask dashboard: {address}")
        create_link_artifact(address, link_text="Dask dashboard", key="dask-dashboard")


class Pipeline(Unwatched):
    def follow(self, fan_out: FanOut) -> list[Callable[[], Any]]:
        if not all(fit and fit.cached for share in fan_out.shares for fit in share.fits):
            _link_dashboard(self.cluster)
        waits = []
        for share in fan_out.shares:
            follower = as_task(f"fit {share.expert.name}", partial(_follow, fan_out, share))
            waits.append(follower.submit().wait)
        return waits

    def stage(self, stage: Stage, is_sent: bool = False) -> Values:
        values: Values = {}

        def step() -> Any:
            found, was_cached = self.fetch_or_compute(stage, is_sent)
            values.update(found)
            return Completed(name="Cached") if was_cached else None

        as_task(stage.name, step)()
        return values

    def record(self, runner: Unwatched) -> None:
        """Show as tasks what `runner` has done already."""
        for wait in [wait for fitting in runner.fittings for wait in self.follow(fitting.fan_out)]:
            wait()
        for name, was_cached in runner.stages_done.items():
            as_task(name, partial(Completed, name="Cached" if was_cached else "Completed"))()


@contextmanager
def open_pipeline(place: Place, begun: Fitting | None = None) -> Iterator[Pipeline]:
    with watched(), place:
        yield Pipeline(Cache(place.execution.cache), place, begun)
