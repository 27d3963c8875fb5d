"""The run folder, and reading one. docs/formats.md describes its files."""

import json

import numpy as np
from pydantic import ValidationError

from ..data.knowledge.formats import read_knowledge
from ..destination import check_destination
from ..errors import InputError
from ..files import Location, exists, inside, read_bytes
from ..plain import from_plain
from ..settings import VoteOptions
from ..vote.competence import storage
from ..vote.decision import Decision
from ..vote.files import Stored, read_arrays, read_votes
from .mechanisms.summary import Mechanism
from .results.findings import Findings
from .results.record import FORMAT_VERSION, Record

MARKER, MECHANISMS = "run.json", "mechanisms.json"
FILES = (
    *(MARKER, "edges.csv", "pairs.csv", "votes.npz", "posterior.npz", "knowledge.toml", "metrics.json", "report.html"),
    *("links.csv", "findings.html", MECHANISMS),
    *(f"graph.{ending}" for ending in ("svg", "png", "dot", "gml", "graphml", "dagitty", "tetrad.txt")),
)


def check_run_destination(folder: Location) -> None:
    check_destination(folder, MARKER, FILES)


def is_run(folder: Location) -> bool:
    return exists(inside(folder, MARKER))


def _require_one_run(found: Findings, arrays: dict[str, np.ndarray], folder: Location) -> None:
    votes = found.votes
    size = len(found.variables)
    fits = all(matrix.shape == (size, size) for matrix in vars(found.decision).values())
    fits = fits and len(found.competence.say) == len(votes.experts) and not storage.misshapen(arrays, size)
    if not fits or arrays.get("votes", votes.fingerprint) != votes.fingerprint:
        raise InputError(f"the run in {folder} is damaged: posterior.npz belongs to other votes")
    named = {name for slope in found.run.effects for name in (slope.source, slope.target)}
    if tuple(found.run.guidance.experts) != votes.experts or not named <= set(votes.variables):
        raise InputError(f"the run in {folder} is damaged: {MARKER} belongs to other votes")


def _posterior_arrays(folder: Location, stored: Stored, options: VoteOptions) -> dict[str, np.ndarray]:
    """With what older formats left unsaid."""
    arrays = read_arrays(inside(folder, "posterior.npz"))
    saw_table = {"learned": bool(stored.evidence), "anchored": stored.anchor is not None}
    implied = {
        "hidden": np.zeros_like(arrays["probability"]),  # format 1 assumed that there are no hidden causes
        "estimator": np.array(options.estimator),
        "saw_table": np.array(saw_table.get(options.estimator, False)),
    }
    return implied | arrays


def read_run(folder: Location) -> Findings:
    if not is_run(folder):
        raise InputError(f"{folder} is not a run folder: it has no {MARKER}")
    try:
        record = json.loads(read_bytes(inside(folder, MARKER)))
        if record["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder} has format {record['format_version']}; upgrade causal-ensemble to open it")
        stored = read_votes(inside(folder, "votes.npz"))
        options = VoteOptions.among(record["settings"])
        arrays = _posterior_arrays(folder, stored, options)
        metrics = inside(folder, "metrics.json")
        mechanisms = inside(folder, MECHANISMS)
        found = Findings(
            *stored,
            storage.from_arrays(arrays),
            Decision(*(arrays[name] for name in Decision.__dataclass_fields__)),
            read_knowledge(inside(folder, "knowledge.toml")),
            options,
            Record.from_json(record),
            json.loads(read_bytes(metrics)) if exists(metrics) else None,
            from_plain(list[Mechanism], json.loads(read_bytes(mechanisms))) if exists(mechanisms) else None,
        )
        _require_one_run(found, arrays, folder)
        return found if found.verdict else found.with_verdict()
    except InputError:
        raise
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise InputError(f"the run in {folder} is damaged: {where} in {MARKER}: {first['msg']}") from error
    except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"the run in {folder} is damaged: {type(error).__name__}: {error}") from error
