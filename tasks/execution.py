"""Where work runs, and for how long. None of it changes a finished fit."""

import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any
from urllib.parse import urlsplit

from ..errors import InputError, RunError, require_range
from ..files import Location
from .cache import Cache

CONNECT_SECONDS = 5


@dataclass(frozen=True)
class Execution:
    workers: int | None = None
    scheduler: str | None = None
    cluster_class: str | None = None
    cluster_options: Mapping[str, Any] = field(default_factory=dict)
    cache: Location | None = None
    fit_timeout: float = 900.0
    time_budget: float | None = None

    def __post_init__(self) -> None:
        if self.scheduler and (self.workers is not None or self.cluster_class):
            raise InputError("a scheduler has its own workers, so it goes with neither workers nor cluster_class")
        if self.workers is not None:
            require_range("workers", self.workers, 1, 10_000, whole=True)
        if not isinstance(self.cluster_options, Mapping) or (self.cluster_options and not self.cluster_class):
            raise InputError("cluster_options must be a JSON object, and needs cluster_class")
        require_range("fit_timeout", self.fit_timeout, 0.1, 10_000_000)
        if self.time_budget is not None:
            require_range("time_budget", self.time_budget, 0.1, 10_000_000)

    @property
    def is_local(self) -> bool:
        return not (self.scheduler or self.cluster_class)

    def open_cache(self) -> Cache:
        return Cache(self.cache)

    def cluster_type(self) -> Any:
        try:
            return resolve_name(self.cluster_class or "")
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"cannot load the cluster class {self.cluster_class!r}: {error}") from error

    def check(self, device: str) -> None:
        """Find what is wrong now, before a server starts or a fit is sent."""
        self.open_cache()
        if self.cluster_class:
            self.cluster_type()
        if device == "cuda" and self.is_local:
            from ..devices import resolve_device

            resolve_device(device)
        if not self.scheduler or self.scheduler.startswith("inproc://"):
            return
        try:
            address = urlsplit(self.scheduler if "://" in self.scheduler else f"tcp://{self.scheduler}")
            if not (address.hostname and address.port):
                raise ValueError("no host or port")
            socket.create_connection((address.hostname, address.port), CONNECT_SECONDS).close()
        except ValueError as error:
            raise InputError(f"scheduler must be an address like tcp://host:8786; got {self.scheduler!r}") from error
        except OSError as error:
            raise RunError(f"cannot reach the Dask scheduler at {self.scheduler}: {error}") from error
