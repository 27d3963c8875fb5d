"""A folder of runs on the same source, one for each time that it was looked at."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import Any

import fsspec

from ..errors import InputError
from ..files import Location, absolute, exists
from .changes import drift
from .folder import MARKER, check_run_destination, load_run
from .result import Result

_NAME = re.compile(r"\d{8}T\d{6}\.\d{6}Z")


def next_folder(history: Location) -> str:
    if exists(f"{history}/{MARKER}"):
        raise InputError(f"{history} is a run folder; a history needs a folder of its own")
    folder = f"{absolute(history).rstrip('/')}/{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}"
    check_run_destination(folder)
    return folder


def with_drift(result: Result, history: Location) -> Result:
    """Compare with the latest run of the history that can be opened. `drift` is None for the first."""
    filesystem, path = fsspec.url_to_fs(absolute(history))
    names = (
        [PurePosixPath(entry).name for entry in filesystem.ls(path, detail=False)] if filesystem.exists(path) else []
    )
    record: dict[str, Any] = result.record | {"drift": None}
    for name in sorted(filter(_NAME.fullmatch, names), reverse=True):
        try:
            previous = load_run(f"{history}/{name}")
        except InputError as error:
            record["notices"] = [*record["notices"], f"drift skips an earlier run: {error}"]
            continue
        changed = previous.record["data_hash"] != record["data_hash"]
        record["drift"] = {"previous": name, "data_changed": changed, "changes": drift(previous, result)}
        break
    return replace(result, record=record)
