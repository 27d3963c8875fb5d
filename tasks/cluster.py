"""The Dask cluster of one run: joined, started from a named class, or local."""

from __future__ import annotations

import logging
import uuid
import warnings
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

import cloudpickle

from ..errors import InputError, RunError
from .execution import CONNECT_SECONDS, Execution
from .identity import code_version
from .isolation import end_run, run_isolated

if TYPE_CHECKING:
    from distributed import Client, Future

_WAIT_FOR_WORKERS = 20
_WAIT_FOR_QUEUE = 3600  # a batch system may hold new workers back this long


class Cluster:
    """Connects on first use, so a run that finds everything cached never imports Dask."""

    def __init__(self, execution: Execution, on_connect: Callable[[str], None] = lambda dashboard: None) -> None:
        self.execution, self._on_connect = execution, on_connect
        self.patience = _WAIT_FOR_QUEUE if execution.cluster_class else _WAIT_FOR_WORKERS
        self._exits = ExitStack()
        self._client: Client | None = None

    def __enter__(self) -> Cluster:
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    @property
    def client(self) -> Client:
        if self._client is None:
            self._client = self._connect()
            if not self.execution.is_local:
                self._check_workers(self._client)
            self._on_connect(self._client.dashboard_link or "")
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

        execution, target = self.execution, self.execution.scheduler
        if execution.is_local:
            # Our own cluster is on loopback, whatever encryption the user's Dask settings ask of others.
            local = {"distributed.comm.require-encryption": False, "distributed.worker.profile.enabled": False}
            self._exits.enter_context(dask.config.set(local))
            target = self._exits.enter_context(self._start_local())
        elif execution.cluster_class:
            try:
                target = started = self._exits.enter_context(execution.cluster_type()(**execution.cluster_options))
            except (TypeError, ValueError) as error:
                raise InputError(f"{execution.cluster_class} refused its options: {error}") from error
            if execution.workers:
                started.scale(execution.workers)
        try:
            client = Client(target, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, TypeError, ValueError, RuntimeError) as error:
            raise RunError(f"cannot connect to the Dask scheduler at {target}: {error}") from error
        self._exits.callback(_quietly, client.close, timeout=CONNECT_SECONDS)
        return client

    def _check_workers(self, client: Client) -> None:
        def installed() -> str:  # local, so that it travels by value to workers that lack the package
            try:
                from causal_ensemble.tasks.identity import code_version

                return f"causal-ensemble {code_version()}"
            except ImportError:
                return "no causal-ensemble"

        try:
            client.wait_for_workers(1, timeout=self.patience)
        except TimeoutError as error:
            raise RunError(f"the Dask scheduler has had no worker for {self.patience} s") from error
        found = {f"worker {address}": answer for address, answer in client.run(installed).items()}
        found["the scheduler"] = client.run_on_scheduler(installed)
        if wrong := [f"{who} has {answer}" for who, answer in found.items() if answer != installed()]:
            raise RunError(f"the driver has {installed()}, but {'; '.join(wrong[:5])}. Install the same everywhere")

    def capacity(self) -> tuple[int, bool]:
        """The cluster's threads, and whether a worker declares a GPU. A task that asks for none would hang."""
        try:
            workers = self.client.scheduler_info(n_workers=-1).get("workers", {}).values()
        except (OSError, AttributeError) as error:
            raise RunError(f"lost the Dask scheduler: {error}") from error
        return sum(w["nthreads"] for w in workers), any(w["resources"].get("GPU", 0) >= 1 for w in workers)

    def share(self, context: Any) -> Future:
        """Send something once, for many tasks. As a task's result, it survives the loss of its worker."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(bytes, cloudpickle.dumps(context), key=f"table-{uuid.uuid4().hex}")

    def submit(self, name: str, shared: Future, work: Callable[[Any], Any], limit: float, on_gpu: bool) -> Future:
        """Run `work(shared)` in a child process of some worker. The future's result is an `Outcome`."""
        return self.client.submit(
            run_isolated,
            shared.key,
            code_version(),
            shared,
            cloudpickle.dumps(work),
            limit,
            key=(name, uuid.uuid4().hex),
            resources={"GPU": 1} if on_gpu else None,
        )

    def release(self, shared: Future) -> None:
        """Stop whatever still works on `shared`, and nothing else."""
        client = self.client
        if self.execution.is_local:
            end_run(str(shared.key))
        elif client.status == "running":
            request = client._run  # the public form has no time limit, and a dead worker would stall it
            _quietly(client.sync, request, end_run, shared.key, on_error="ignore", callback_timeout=CONNECT_SECONDS)


def _quietly(function: Callable[..., Any], *arguments: Any, **options: Any) -> None:
    """Tidying up on a cluster that has failed must not hide why the run ended."""
    with suppress(OSError, RuntimeError):
        function(*arguments, **options)
