"""Finding what is wrong with a place to run, before a server starts or a fit is sent."""

import socket
from pkgutil import resolve_name
from typing import Any
from urllib.parse import urlsplit

from ..devices import resolve_device
from ..errors import InputError, RunError
from ..files import require_writable
from ..settings import Execution
from .cache import Cache

CONNECT_SECONDS = 5


def cluster_type(name: str) -> Any:
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot load the cluster class {name!r}: {error}") from error


def _check_scheduler(scheduler: str) -> None:
    try:
        address = urlsplit(scheduler if "://" in scheduler else f"tcp://{scheduler}")
        if not (address.hostname and address.port):
            raise ValueError("no host or port")
        socket.create_connection((address.hostname, address.port), CONNECT_SECONDS).close()
    except ValueError as error:
        raise InputError(f"scheduler must be an address like tcp://host:8786; got {scheduler!r}") from error
    except OSError as error:
        raise RunError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from error


def check_execution(execution: Execution, device: str) -> None:
    require_writable(Cache(execution.cache).folder, "choose another with --cache or CAUSAL_ENSEMBLE_CACHE")
    if execution.cluster_class:
        cluster_type(execution.cluster_class)
    if device == "cuda" and execution.is_local:
        resolve_device(device)
    if execution.scheduler and not execution.scheduler.startswith("inproc://"):
        _check_scheduler(execution.scheduler)
