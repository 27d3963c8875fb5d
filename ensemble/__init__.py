"""Many causal discovery algorithms, one Bayes-voted DAG with a probability for every edge."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import aggregate, audit, discover, evaluate, run_expert, shapley_values
    from .data.knowledge.rules import Knowledge
    from .errors import InputError, RunError
    from .experts.registry import register_expert
    from .graphs.graph import Graph
    from .lab.simulation.tables import simulate
    from .networks.estimators import ContestableClassifier, ContestableRegressor
    from .result import Result, load_run

__all__ = [
    "ContestableClassifier",
    "ContestableRegressor",
    "Graph",
    "InputError",
    "Knowledge",
    "Result",
    "RunError",
    "aggregate",
    "audit",
    "discover",
    "evaluate",
    "load_run",
    "register_expert",
    "run_expert",
    "shapley_values",
    "simulate",
]

# Names are imported on first use, so that the command line starts at once. The rest are in `api`.
_HOMES = {
    "ContestableClassifier": "networks.estimators",
    "ContestableRegressor": "networks.estimators",
    "Graph": "graphs.graph",
    "InputError": "errors",
    "Knowledge": "data.knowledge.rules",
    "Result": "result",
    "RunError": "errors",
    "load_run": "result",
    "register_expert": "experts.registry",
    "simulate": "lab.simulation.tables",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("causal-ensemble")
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES.get(name, 'api')}", __name__), name)


def __dir__() -> list[str]:
    return __all__
