"""A folder of runs on the same source, one for each time that it was looked at."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from ..data.recognition.structure import Structure
from ..errors import InputError
from ..files import Location, absolute, exists, inside, names_in, shown
from ..notices import Notice, Severity, Topic
from .folder import MARKER, check_run_destination, read_run
from .new_data import shifts_between
from .results.changes import drift
from .results.findings import Findings
from .results.record import Drift

_NAME = re.compile(r"\d{8}T\d{6}\.\d{6}Z")
_DATE = re.compile(r"(?<!\d)20\d\d[-_/.]?[01]\d(?:[-_/.]?[0-3]\d(?:[T_-]?\d{4,6})?)?(?!\d)")


def next_folder(history: Location) -> str:
    if exists(inside(history, MARKER)):
        raise InputError(f"{history} is a run folder; a history needs a folder of its own")
    folder = inside(absolute(history), f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}")
    check_run_destination(folder)
    return folder


def _are_alike(previous: Findings, result: Findings) -> bool:
    """An option that an older release lacked is not held against its runs."""
    old, new = (run.run.to_json()["settings"] for run in (previous, result))
    compared = (old.keys() & new.keys()) - {"device", "profiles"}
    return previous.knowledge == result.knowledge and all(old[name] == new[name] for name in compared)


def _are_of_one_table(previous: Findings, result: Findings) -> bool:
    """As far as is known. Extracts whose names differ only by a date are looks at one table."""
    locations = [run.run.data.location for run in (previous, result) if run.run.data]
    return len({_DATE.sub("", location) for location in locations if location}) < 2


def earlier_structure(history: Location, data: Location, settings: Mapping[str, Any]) -> Structure | None:
    """That of the history's latest run of this table with these options of reading and design."""
    settings = json.loads(json.dumps(settings))
    for name in sorted(filter(_NAME.fullmatch, names_in(history)), reverse=True):
        with suppress(InputError):  # `with_drift` reports it
            run = read_run(inside(history, name)).run
            is_alike = all(run.settings.get(option, value) == value for option, value in settings.items())
            if is_alike and run.data and _DATE.sub("", run.data.location or "") == _DATE.sub("", shown(data)):
                return run.structure
    return None


def with_drift(result: Findings, history: Location) -> Findings:
    """Compare with the history's latest run of the same table, settings and knowledge. Else `drift` is None."""
    record = replace(result.run, in_history=True)
    other_source = None
    for name in sorted(filter(_NAME.fullmatch, names_in(history)), reverse=True):
        try:
            previous = read_run(inside(history, name))
        except InputError as error:
            record = record.noting(
                Notice(Topic.UNREADABLE_HISTORY, Severity.NOTE, f"drift skips an earlier run: {error}")
            )
            continue
        if not _are_alike(previous, result):
            continue
        if not _are_of_one_table(previous, result):
            other_source = other_source or previous.run.table_name
            continue
        changed = previous.run.data_hash != record.data_hash
        try:
            shifts = shifts_between(previous, result) if changed else []
        except InputError as error:  # the new rows may be too few for the earlier run's step or lags
            shifts = []
            record = record.noting(
                Notice(Topic.UNREADABLE_HISTORY, Severity.NOTE, f"drift skips the mechanisms: {error}")
            )
        record = replace(record, drift=Drift(name, changed, drift(previous, result), shifts))
        break
    if record.drift is None and other_source:
        message = f"there is no drift to report, since the earlier runs are of another table ({other_source})"
        record = record.noting(Notice(Topic.UNREADABLE_HISTORY, Severity.NOTE, message))
    return replace(result, run=record)
