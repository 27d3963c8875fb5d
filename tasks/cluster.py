"""The Dask cluster of one run: joined, started from a named class, or local."""

from __future__ import annotations

import logging
import math
import threading
import time
import traceback
import uuid
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import cloudpickle

from ..data.tables.table import Table
from ..devices import local_device
from ..errors import InputError, RunError
from ..progress import say
from ..runs.workers.executor import Executor, Outcome, without_context
from ..runs.workers.identity import code_version
from ..runs.workers.isolation import end_run, run_isolated
from ..runs.workers.waiting import in_background, results_of
from ..settings import Execution
from .execution import CONNECT_SECONDS, cluster_type

if TYPE_CHECKING:
    from distributed import Client, Future

T = TypeVar("T")
_MOST_BYTES_ASIDE = 50_000_000  # a larger table takes longer to send than the work on a sample of it
_PATIENCE_ASIDE = 60  # seconds
_WAIT_FOR_WORKERS = 20
_WAIT_FOR_QUEUE = 3600  # a batch system may hold new workers back this long


class Cluster(Executor):
    """The Dask executor. It connects on first use, so a run that finds everything cached never imports Dask."""

    def __init__(self, execution: Execution) -> None:
        self.execution = self.limits = execution
        self._patience = _WAIT_FOR_QUEUE if execution.cluster_class else _WAIT_FOR_WORKERS
        self._exits = ExitStack()
        self._client: Client | None = None
        self._staffed = time.monotonic()
        self._lock = threading.RLock()
        self._shared: Future | None = None  # its child processes stay for later stages, which saves starting others

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._exits.close()

    @property
    def dashboard(self) -> str:
        return self.client.dashboard_link or ""

    @property
    def client(self) -> Client:
        with self._lock:
            if self._client is None:
                client = self._connect()
                if not self.execution.is_local:
                    self._check_workers(client)
                self._client = client
                self._staffed = time.monotonic()
            return self._client

    def _start_local(self) -> Any:
        import dask.system
        from distributed import LocalCluster

        # Fits run in child processes, so the worker that minds them can be threads of the driver.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Port .* is already in use")
            return LocalCluster(
                n_workers=1,
                threads_per_worker=self.execution.workers or dask.system.CPU_COUNT,
                processes=False,
                protocol="tcp://",
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                memory_limit=0,
                silence_logs=logging.CRITICAL,
            )

    def _connect(self) -> Client:
        import dask
        from distributed import Client

        execution = self.execution
        target = self.execution.scheduler
        if execution.is_local:
            # Our own cluster is on loopback, whatever encryption the user's Dask settings ask of others.
            local = {"distributed.comm.require-encryption": False, "distributed.worker.profile.enabled": False}
            self._exits.enter_context(dask.config.set(local))
            target = self._exits.enter_context(self._start_local())
        elif execution.cluster_class:
            kind = cluster_type(execution.cluster_class)
            try:
                target = started = self._exits.enter_context(kind(**execution.cluster_options))
            except (TypeError, ValueError) as error:
                raise InputError(f"{execution.cluster_class} refused its options: {error}") from error
            _staff(started, execution)
        try:
            client = Client(target, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, TypeError, ValueError, RuntimeError) as error:
            raise RunError(f"cannot connect to the Dask scheduler at {target}: {error}") from error
        self._exits.callback(_quietly, client.close, timeout=CONNECT_SECONDS)
        return client

    def _wait_for_worker(self, client: Client) -> None:
        # An adaptive cluster starts a worker only for work that waits, and keeps it while it holds a result.
        self._errand = client.submit(int, key=f"wake-{uuid.uuid4().hex}")
        for waited in range(0, self._patience, _WAIT_FOR_WORKERS):
            if waited:
                say(f"waiting for the cluster's first worker: {waited} s of at most {self._patience}")
            with suppress(TimeoutError):
                return client.wait_for_workers(1, timeout=_WAIT_FOR_WORKERS)
        raise RunError(f"the Dask scheduler has had no worker for {self._patience} s")

    def _check_workers(self, client: Client) -> None:
        def installed() -> str:  # local, so that it travels by value to workers that lack the package
            try:
                from causal_ensemble.runs.workers.identity import code_version

                return f"causal-ensemble {code_version()}"
            except ImportError:
                return "no causal-ensemble"

        self._wait_for_worker(client)
        found = {f"worker {address}": answer for address, answer in client.run(installed).items()}
        found["the scheduler"] = client.run_on_scheduler(installed)
        wrong = [f"{who} has {answer}" for who, answer in found.items() if answer != installed()]
        if wrong:
            raise RunError(f"the driver has {installed()}, but {'; '.join(wrong[:5])}. Install the same everywhere")

    def _workers(self) -> list[dict[str, Any]]:
        try:
            return list(self.client.scheduler_info(n_workers=-1).get("workers", {}).values())
        except (OSError, AttributeError) as error:
            raise RunError(f"lost the Dask scheduler: {error}") from error

    def threads(self) -> int:
        if count := sum(worker["nthreads"] for worker in self._workers()):
            self._staffed = time.monotonic()
        elif time.monotonic() - self._staffed > self._patience:
            raise RunError("the cluster has lost all its workers; the same command resumes from the cache")
        return max(count, 1)  # so that an adaptive cluster without workers is still given work

    def has_gpu_worker(self) -> bool:
        if self.execution.is_local:
            return False
        return any(worker["resources"].get("GPU", 0) >= 1 for worker in self._workers())

    def device_for(self, wanted: str) -> str:
        if self.execution.is_local:
            return local_device(wanted)
        if wanted != "cpu" and self.has_gpu_worker():
            return wanted  # that worker settles what "auto" is
        if wanted == "cuda":
            raise InputError("device cuda was asked for, but no worker declares a GPU resource")
        return "cpu"

    def share(self, context: Any) -> None:
        """As a task's result, the context survives the loss of its worker."""
        self.stop()
        warnings.filterwarnings("ignore", "Sending large graph")
        self._shared = self.client.submit(bytes, cloudpickle.dumps(context), key=f"table-{uuid.uuid4().hex}")

    def submit(self, name: str, work: Callable[[Any], Any], limit: float = math.inf, wants_gpu: bool = False) -> Future:
        """The work runs in a child process of some worker. Threads may call this at once."""
        with self._lock:
            if self._shared is None:
                self.share(None)
            shared = self._shared
        assert shared is not None
        return self.client.submit(
            run_isolated,
            shared.key,
            code_version(),
            shared,
            cloudpickle.dumps(work),
            limit,
            wants_gpu,
            key=(name, uuid.uuid4().hex),
            # A task that asks for a resource that no worker declares would wait for ever.
            resources={"GPU": 1} if wants_gpu and self.has_gpu_worker() else None,
        )

    def outcome(self, pending: Future) -> Outcome:
        from distributed import KilledWorker

        try:
            return pending.result()
        except KilledWorker:
            return Outcome(error="it killed every worker that tried it")
        except Exception as error:
            raise RunError(f"the cluster failed: {error or type(error).__name__}. Finished fits are cached") from error

    def aside(self, name: str, work: Callable[[], T], table: Table | None = None) -> Callable[[], T]:
        if self._client is None or (table is not None and table.values.nbytes > _MOST_BYTES_ASIDE):
            return work
        sent = in_background(lambda: self.outcome(self.submit(name, partial(without_context, work))))

        def result() -> T:
            """The run is nearly done, and must not be lost to a cluster that has failed or is busy."""
            with suppress(RunError, TimeoutError):
                (outcome,) = results_of([sent], _PATIENCE_ASIDE)
                if not outcome.error:
                    return outcome.value
            return work()

        return result

    def stop(self) -> None:
        """Stop whatever still works on what was shared, and nothing else."""
        client = self._client
        shared, self._shared = self._shared, None
        if client is None or shared is None:
            return
        if self.execution.is_local:
            end_run(str(shared.key))
        elif client.status == "running":
            request = client._run  # the public form has no time limit, and a dead worker would stall it
            _quietly(client.sync, request, end_run, shared.key, on_error="ignore", callback_timeout=CONNECT_SECONDS)


def _is_not_of_a_failed_start(record: logging.LogRecord) -> bool:
    """We report that ourselves. Dask's background tasks would too, whenever they come to be collected."""
    frames = traceback.walk_tb(record.exc_info[2]) if record.exc_info else ()
    return not any(frame.f_globals.get("__name__") == "distributed.deploy.spec" for frame, _ in frames)


def _staff(cluster: Any, execution: Execution) -> None:
    """A batch system's cluster begins without workers, and asks for them in the background, where errors are lost."""
    from distributed import SpecCluster, Status

    is_listed = isinstance(cluster, SpecCluster)
    for logger in ("asyncio", "tornado.application"):
        logging.getLogger(logger).addFilter(_is_not_of_a_failed_start)
    if execution.workers or (is_listed and not cluster.worker_spec):
        cluster.scale(execution.workers or 1)

    async def started() -> None:
        await cluster
        for job in list(cluster.workers.values()):  # one that failed to start tries again, and this time we hear why
            await job

    try:
        if is_listed:
            cluster.sync(started)
    except (OSError, RuntimeError) as error:
        for job in cluster.workers.values():  # closing the cluster insists that none is still about to start
            job.status = Status.failed if job.status == Status.created else job.status
        raise RunError(f"{execution.cluster_class} could not start its workers: {error}") from error


def _quietly(function: Callable[..., Any], *arguments: Any, **options: Any) -> None:
    """Tidying up on a cluster that has failed must not hide why the run ended."""
    with suppress(OSError, RuntimeError):
        function(*arguments, **options)
