"""Users' own algorithms, as experts."""

import hashlib
import marshal
import pickle
import sys
import uuid
from collections.abc import Callable, Iterator
from functools import partial
from inspect import isfunction, signature
from types import CodeType
from typing import Any

import numpy as np

from ..data.samples.sample import Sample
from ..graphs.endpoints import CIRCLE, from_endpoints, from_pag, has_endpoint_marks
from ..graphs.graph import Graph
from ..graphs.hidden import to_bits
from .expert import Expert


def _fit(function: Callable[..., Any], sample: Sample) -> np.ndarray:
    seed = {"seed": sample.seed} if "seed" in signature(function).parameters else {}
    found = function(sample.frame(), **seed)
    if hasattr(found, "is_directed"):
        found = Graph.from_edges(found.to_directed().edges)
    if isinstance(found, Graph):
        return to_bits(found.over(sample.variables))
    if hasattr(found, "loc"):
        found = found.loc[list(sample.variables), list(sample.variables)]
    return _as_causes(np.asarray(getattr(found, "graph", found)), is_marks=hasattr(found, "get_endpoint"))


def _as_causes(matrix: np.ndarray, is_marks: bool) -> np.ndarray:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        return matrix
    if is_marks or has_endpoint_marks(matrix):
        return from_pag(matrix) if (matrix == CIRCLE).any() else from_endpoints(matrix)
    has_unequal_ends = np.isin(matrix, (0, 1, 2, 3)).all() and ((matrix > matrix.T) & (matrix.T > 0)).any()
    if has_unequal_ends:
        raise ValueError("returned endpoint marks, which libraries number differently; write 1 where row causes column")
    return np.where(np.isfinite(matrix.astype(float)), matrix != 0, np.nan)


def _layers(function: Any) -> Iterator[Any]:
    """The function, and those that it wraps as a partial, a decorator, a method or a callable object."""
    yield function
    for link in ("func", "__wrapped__", "__func__"):
        if hasattr(function, link):
            yield from _layers(getattr(function, link))
    call = type(function).__call__
    if isfunction(call):
        yield call


def _code_version(function: Callable[..., Any]) -> str:
    """A hash of the function's own code, defaults and captured values, so that an edit invalidates cached fits."""
    import cloudpickle

    def bare(code: CodeType) -> tuple[Any, ...]:
        constants = [bare(value) if isinstance(value, CodeType) else repr(value) for value in code.co_consts]
        return code.co_code, code.co_names, constants

    # An importable function is pickled as its name alone, so its parts are listed as well.
    functions = [layer for layer in _layers(function) if isfunction(layer)]
    digest = hashlib.sha256(marshal.dumps([bare(layer.__code__) for layer in functions], 2))
    defaults = [(layer.__defaults__, layer.__kwdefaults__) for layer in functions]
    for part in (function, *defaults):
        try:
            digest.update(cloudpickle.dumps(part))
        except (pickle.PicklingError, TypeError):
            digest.update(uuid.uuid4().bytes)  # what cannot be compared must never match
    return digest.hexdigest()[:16]


def from_callable(name: str, function: Callable[..., Any], **declared: Any) -> Expert:
    """Wrap `function(frame)` or `function(frame, seed)`."""
    version = declared.pop("version", None) or _code_version(function)
    return Expert(name, partial(_fit, function), version=version, sees_hidden=True, **declared)


def import_path(function: Callable[..., Any]) -> str | None:
    """`module:name`, if another process could find the function by it."""
    module = getattr(function, "__module__", "__main__")
    name = getattr(function, "__name__", "")
    is_findable = module != "__main__" and getattr(sys.modules.get(module), name, None) is function
    return f"{module}:{name}" if is_findable else None
