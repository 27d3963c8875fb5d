"""The ways in which kernels are compiled."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np

F = TypeVar("F", bound=Callable[..., Any])

# Scores closer than this are ties. It keeps rounding from choosing between equivalent graphs.
TIE = 1e-6
_IN_ANY_ORDER = {"reassoc", "contract"}
# Numba compiles a function again for each literal that it is called with; these hide the literal.
variable_int = cast(Callable[[int], int], np.int64)
variable_bool = cast(Callable[[bool], bool], np.bool_)
njit: Any = numba.njit  # its stubs lack the options below


def kernel(function: F, **options: object) -> F:
    """For functions that Python calls. Their machine code is cached on disk."""
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return cast(F, njit(cache=True, **options)(function))
    except RuntimeError:  # numba found no folder that it can write to
        warnings.warn(
            "kernels are compiled anew in each process; set NUMBA_CACHE_DIR to a writable folder", stacklevel=1
        )
        return cast(F, njit(**options)(function))


def summing_kernel(function: F) -> F:
    """A kernel that may add in any order, without which no sum vectorises."""
    return kernel(function, fastmath=_IN_ANY_ORDER)


def is_first_use() -> bool:
    """Whether no machine code is on disk yet. All kernels share the folder that numba finds for this file."""
    folder = cast(Any, kernel(lambda: None)).stats.cache_path
    return folder is None or not any(Path(folder).glob("*.nbi"))


def inner_kernel(function: F, **options: object) -> F:
    """For functions that only kernels call, and that allocate nothing.

    Without reference counts calls are far cheaper, and without a Python wrapper compiling is.
    """
    options.setdefault("forceinline", False)  # or it would be inherited from an inlined caller
    bare = njit(error_model="numpy", _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)
    return cast(F, bare(function))


def inlined_kernel(function: F) -> F:
    """For a short inner kernel that takes a large tuple. A call would copy all its fields, which costs far more."""
    return inner_kernel(function, forceinline=True)


def summing_inner_kernel(function: F) -> F:
    return inner_kernel(function, fastmath=_IN_ANY_ORDER)
