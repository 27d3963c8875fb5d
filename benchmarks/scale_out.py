"""What more workers gain: measured from one Dask worker to two, and bounded for many from the times of the tasks.

python benchmarks/scale_out.py [VARIABLES...]

The bound takes the fits, the views' evidence and the work set aside as phases that follow each other. A phase takes at
least its total over the workers, and at least its longest task. It leaves out starting Python, Prefect and Dask.
"""

import logging
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from scale import run_command
from threadpoolctl import threadpool_limits

import causal_ensemble as ce
from causal_ensemble.lab.experiments.markdown import markdown_table
from causal_ensemble.pages.saving import write_run
from causal_ensemble.runs.observer import Observer
from causal_ensemble.runs.preparing import prepare_discovery
from causal_ensemble.runs.running import run_job
from causal_ensemble.runs.workers.local import Threads

WORKERS = (2, 16, 64)


class Timed(Threads, Observer):
    """Runs one task at a time on a thread of its own, so that the driver's time can be told from the tasks'."""

    def __init__(self) -> None:
        Threads.__init__(self, 1)
        Observer.__init__(self, quiet_seconds=3600)
        self.is_parallel = True
        self.tasks: dict[str, list[float]] = defaultdict(list)
        self.serial: Counter[str] = Counter()

    def _as_task(self, phase: str, work: Callable[..., Any], *given: Any) -> Any:
        start = time.thread_time()
        value = work(*given)
        self.tasks[phase].append(time.thread_time() - start)
        return value

    def submit(self, name: str, work: Callable[[Any], Any], *limits: Any, **options: Any) -> Any:
        phase = "evidence" if name.startswith("score") else "fits"
        return super().submit(name, partial(self._as_task, phase, work), *limits, **options)

    def aside(self, name: str, work: Callable[[], Any], table: Any = None) -> Callable[[], Any]:
        phase = "checks" if name in ("size the edges", "test independences") else "pages"
        return self._pool.submit(self._as_task, phase, work).result

    def step(self, name: str, work: Callable[[], Any]) -> Any:
        return self.in_driver(name, work).value

    def in_driver(self, name: str, work: Callable[[], Any]) -> Any:
        """Counts the time that no step inside it has counted."""
        start, before = time.thread_time(), self.serial.total()
        value = work()
        if not name.startswith("score"):  # those only wait, on other threads
            self.serial[name] += time.thread_time() - start - (self.serial.total() - before)
        return value


def bounds(data: Path, out: Path) -> dict[str, object]:
    with Timed() as timed, threadpool_limits(1):
        job = timed.in_driver("read the table", partial(prepare_discovery, data, None, None, {}))
        found = timed.in_driver("count the votes", partial(run_job, job, timed, None, timed))
        timed.in_driver("write the pages", partial(write_run, found, out, timed))

    def seconds(workers: int) -> float:
        return timed.serial.total() + sum(max(sum(own) / workers, max(own)) for own in timed.tasks.values())

    return (
        {"CPU": seconds(1), "serial": timed.serial.total()}
        | {"its largest parts": ", ".join(f"{name} {own:.1f}" for name, own in timed.serial.most_common(4))}
        | {"longest task": max(map(max, timed.tasks.values()))}
        | {f"bound for {workers}": seconds(1) / seconds(workers) for workers in WORKERS}
    )


def measured(variables: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        data = folder / "data.csv"
        ce.simulate(variables=variables, rows=5000, mechanism="mlp", seed=1)[0].to_csv(data, index=False)
        one, two = (run_command(folder / count, data, "--workers", count)["seconds"] for count in "12")
        return {"variables": variables, "1 worker": one, "2 workers": two, "speed-up": one / two} | bounds(
            data, folder / "run"
        )


if __name__ == "__main__":
    logging.disable()
    ce.discover(ce.simulate(variables=25, rows=500)[0], resamples=3)  # loads the kernels
    print(markdown_table(pd.DataFrame(map(measured, map(int, sys.argv[1:] or (100, 200)))), 2))
