"""The one function that runs a job, for Python, the command line, the flows and the app."""

import os

from threadpoolctl import threadpool_limits

from ..devices import resolve_device
from ..experts.registry import COMMITTEES, find_expert
from ..progress import QUIET_SECONDS
from ..settings import FitOptions
from .job import Discovery, Job
from .observer import Observer
from .results.findings import Findings
from .runner import Runner
from .stages import conclude
from .workers.compiling_ahead import compiling_ahead
from .workers.executor import Executor, Store
from .workers.local import Threads

# Up to here, a run takes a few seconds on one core.
_MOST_VARIABLES, _MOST_CELLS = 16, 40_000
_MOST_THREADS = 4  # more would only wait for the interpreter


def run_job(
    job: Job, executor: Executor | None = None, cache: Store | None = None, observer: Observer | None = None
) -> Findings:
    """Fit the experts, unless they have voted, and count the votes.

    Args:
        job: What `prepare_discovery`, `prepare_aggregation` or `prepare_contest` made of the user's input.
        executor: Where the work runs. By default on the calling thread.
        cache: Keeps finished fits and stages, and gives them back. By default nothing is kept.
        observer: Sees each step, and can cancel the job. By default only a long job shows its progress.
    """
    run = Runner(executor or Threads(), cache, observer or Observer(QUIET_SECONDS))
    with threadpool_limits(1), run.observer.progress:
        if not isinstance(job, Discovery):
            return conclude(job, run)
        options = job.terms.options
        if options.device == "cuda" and not run.executor.has_gpu_worker():
            resolve_device("cuda")  # a missing GPU is found before any fit
        with compiling_ahead(job.work, scores_votes=options.estimator == "learned"):
            return conclude(run.fit(job), run)


def threads_if_short(job: Discovery, workers: int | None = None) -> Threads | None:
    """For a job that is over before other processes would have started.

    Nothing stops a thread, so only experts that are known to be quick qualify.
    """
    quick = [find_expert(name) for members in COMMITTEES["default"].values() for name in members]
    is_small = len(job.table.variables) <= _MOST_VARIABLES and job.table.values.size <= _MOST_CELLS
    are_quick = len(job.work.resamples) <= 2 * FitOptions.resamples and all(own in quick for own in job.work.experts)
    return Threads(workers or min(os.cpu_count() or 1, _MOST_THREADS)) if is_small and are_quick else None
