"""Preparing to vote again on an earlier run, under more knowledge."""

from collections.abc import Iterable
from dataclasses import asdict, fields, replace
from typing import Any

from ..errors import InputError
from ..files import Location, absolute
from ..knowledge.formats import read_knowledge
from ..knowledge.rules import Knowledge, Pair
from ..settings import FitOptions
from ..tables.options import TableOptions
from ..tables.reading import read_table
from ..tables.table import Table
from .job import Job, new_job, with_committee
from .result import Result

_INHERITED = ("settings", "data", "data_hash", "columns", "unfinished_fits", "failures", "skipped_experts", "notices")


def objections(
    forbid: Iterable[Pair], require: Iterable[Pair], separate: Iterable[Pair], knowledge: Knowledge | Location | None
) -> Knowledge:
    stated = Knowledge(forbidden=list(forbid), required=list(require), forbidden_adjacencies=list(separate))
    return read_knowledge(knowledge).merged(stated)


def stored_options(kind: type, record: dict[str, Any]) -> Any:
    settings = record["settings"]
    return kind(**{item.name: settings[item.name] for item in fields(kind) if item.name in settings})


def _original_table(result: Result, data: Any) -> Table:
    if data is None and result.table is not None:
        return result.table
    source = (result.record["data"] or {}).get("location") if data is None else data
    if source is None:
        raise InputError("the run does not know where its table is")
    table = read_table(source, stored_options(TableOptions, result.record))
    if table.variables != result.variables or result.record["data_hash"] not in (None, table.fingerprint):
        raise InputError("the table is not the one that the run was made from")
    return table


def prepare_contest(
    before: Result, added: Knowledge, *, refit: bool, data: Any, truth: Any, threshold: float | None
) -> Job:
    if not added and threshold is None and not refit:
        raise InputError("nothing is contested; give --forbid, --require, --separate, --knowledge or --threshold")
    options = before.options if threshold is None else replace(before.options, threshold=threshold, fdr=None)
    record = {key: before.record[key] for key in _INHERITED}
    record["settings"] = record["settings"] | asdict(options)
    record["fits"] = {"computed": 0, "cached": int(before.votes.valid.sum()), "failed": before.record["fits"]["failed"]}
    try:
        table = _original_table(before, data)
    except InputError as error:
        if refit or data is not None:
            raise InputError(f"{error}; give the run's table with --data") from error
        table = None
    if record["data"] and isinstance(data, Location):
        record["data"] = record["data"] | {"location": absolute(data)}
    knowledge = before.knowledge.merged(added)
    known = {"table": table, "votes": before.votes, "anchor": before.anchor, "contested": before}
    job = new_job(before.variables, options, record, knowledge, truth, **known)
    if not refit:
        return job
    if table is None or "experts" not in record["settings"]:
        raise InputError("these votes were made elsewhere, so their experts cannot be fitted again")
    return with_committee(
        replace(job, record=record | {"notices": list(table.notices)}), stored_options(FitOptions, before.record)
    )
