"""The Prefect flows. They take paths or URLs, and write folders."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Prefect reads these when it is imported. They matter for the server that it starts when no API is set.
NO_ANALYTICS = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}
for _name, _value in {**NO_ANALYTICS, "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "120"}.items():
    os.environ.setdefault(_name, _value)

if TYPE_CHECKING:
    from .discovery import contest, discover
    from .experiments import benchmark, simulate, simulate_votes
    from .networks import train_network

__all__ = ["benchmark", "contest", "discover", "simulate", "simulate_votes", "train_network"]
_HOMES = {"contest": "discovery", "discover": "discovery", "train_network": "networks"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES.get(name, 'experiments')}", __name__), name)
