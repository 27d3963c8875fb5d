"""Where torch computes."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError, require_choice
from .settings import DEVICES


def resolve_device(device: str) -> str:
    import torch

    require_choice("device", device, DEVICES)
    if device == "cpu":
        return device
    if torch.cuda.is_available():
        return "cuda"
    if device == "cuda":
        raise InputError("device cuda was asked for, but torch finds no CUDA GPU; use --device auto or cpu")
    return "cpu"


def local_device(device: str) -> str:
    """What `device` comes to on this machine. Without NVIDIA's driver, that is known with no import of torch."""
    if device != "auto":
        return device
    return resolve_device(device) if shutil.which("nvidia-smi") or Path("/dev/nvidiactl").exists() else "cpu"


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
