"""Where torch computes."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TypeVar

from .errors import InputError, require_choice
from .settings import DEVICES

T = TypeVar("T")
_LEAST_FREE_BYTES = 2**29


@cache
def gpu_trouble() -> str:
    """Why a GPU that torch lists cannot be used; empty if it can, or if there is none."""
    import torch

    if not torch.cuda.is_available():
        return ""
    try:
        probe = torch.ones(8, 8, device="cuda")
        (probe @ probe).sum().item()  # fails where this build of torch has no code for the GPU
        free = torch.cuda.mem_get_info()[0]
    except (RuntimeError, AssertionError) as error:
        return f"torch cannot use the GPU ({str(error).strip().partition(chr(10))[0]})"
    return "" if free >= _LEAST_FREE_BYTES else f"the GPU has only {free / 2**20:.0f} MiB of free memory"


def _has_driver() -> bool:
    """Without NVIDIA's or AMD's, there is no need to import torch and ask."""
    return bool(shutil.which("nvidia-smi")) or any(Path("/dev", name).exists() for name in ("nvidiactl", "kfd"))


def resolve_device(device: str) -> str:
    require_choice("device", device, DEVICES)
    if device == "cpu" or (device == "auto" and not _has_driver()):
        return "cpu"
    import torch

    if torch.cuda.is_available() and not gpu_trouble():
        return "cuda"
    if device == "cuda":
        why = gpu_trouble() or "torch finds no CUDA GPU"
        raise InputError(f"device cuda was asked for, but {why}; use --device auto or cpu")
    return "cpu"


def on_best_device(device: str, compute: Callable[[str], T]) -> tuple[T, str]:
    """What `compute` gives on that device, and why "auto" came to the CPU although there is a GPU."""
    if resolve_device(device) == "cpu":
        return compute("cpu"), gpu_trouble() if device == "auto" and _has_driver() else ""
    import torch

    try:
        return compute("cuda"), ""
    except torch.OutOfMemoryError:
        if device != "auto":
            raise
    return compute("cpu"), "the GPU ran out of memory"


def local_device(device: str) -> str:
    """What `device` comes to on this machine."""
    return resolve_device(device) if device == "auto" else device


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Sums then run in one order, so that results do not depend on the number of cores."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
