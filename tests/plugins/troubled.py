"""Experts that cause faults, for use as `troubled:NAME`."""

import ctypes
import os
import time
from pathlib import Path

import numpy as np


def correlated(frame):
    print("an expert may print")
    names = np.array(frame.columns)
    return (frame.corr().abs().to_numpy() > 0.5) & (names[:, None] < names)


def slow(frame):
    """Leaves a file named after its process and worker, so that a test knows that it has begun."""
    if folder := os.environ.get("SIGNS"):
        Path(folder, f"{os.getppid()}-{time.monotonic_ns()}").touch()
    time.sleep(0.4)
    return correlated(frame)


def hangs(frame):
    ctypes.PyDLL(None).sleep(3600)  # native code that holds the interpreter's lock


def crashes(frame):
    ctypes.string_at(0)


def raises(frame):
    raise ArithmeticError("no luck")
