"""Users' own algorithms, as experts."""

import hashlib
import marshal
import pickle
from collections.abc import Callable
from functools import partial
from inspect import signature
from types import CodeType
from typing import Any

import numpy as np

from ..graphs.graph import Graph
from .expert import Expert
from .sample import Sample


def _fit(function: Callable[..., Any], sample: Sample) -> np.ndarray:
    seed = {"seed": sample.seed} if "seed" in signature(function).parameters else {}
    found = function(sample.frame(), **seed)
    if hasattr(found, "is_directed"):
        found = Graph.from_edges(found.to_directed().edges)
    if isinstance(found, Graph):
        return found.over(sample.variables).matrix
    if hasattr(found, "loc"):
        found = found.loc[list(sample.variables), list(sample.variables)]
    return np.asarray(found)


def _code_version(function: Callable[..., Any]) -> str:
    """A hash of the function's own code and captured values, so that editing it renews its fits."""
    import cloudpickle

    def bare(code: CodeType) -> tuple[Any, ...]:
        return code.co_code, code.co_names, [bare(c) if isinstance(c, CodeType) else repr(c) for c in code.co_consts]

    code = getattr(getattr(function, "func", function), "__code__", None)
    digest = hashlib.sha256(marshal.dumps(bare(code), 2) if code else b"")
    try:
        digest.update(cloudpickle.dumps(function))
    except (pickle.PicklingError, TypeError):
        return "unpicklable"  # such a function runs in process only, where nothing is cached
    return digest.hexdigest()[:16]


def from_callable(name: str, function: Callable[..., Any], **declared: Any) -> Expert:
    """Wrap `function(frame)` or `function(frame, seed)`."""
    version = declared.pop("version", None) or _code_version(function)
    return Expert(name, partial(_fit, function), version=version, **declared)
