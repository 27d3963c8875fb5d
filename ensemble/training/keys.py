"""A file in a training folder is named by all that its content depends on, so a stale one is never found."""

import ast
import hashlib
from functools import cache
from pathlib import Path

from ..runs.workers.identity import library_versions
from ..vote.competence.inputs import Inputs

_PACKAGE = Path(__file__).parents[1]
# What can change a vote. A table is keyed by its cells, whatever made them.
_OF_VOTING = (
    *("stats/", "graphs/", "data/", "experts/", "vote/anchor/", "settings.py", "streams.py", "text.py"),
    *("vote/states.py", "vote/votes.py", "vote/evidence.py", "vote/named.py", "vote/files.py"),
    *("runs/preparing.py", "runs/job.py", "runs/estimating.py", "runs/workers/fan_out.py", "training/voting.py"),
)
_OF_FITTING = ("vote/competence/", "training/")


def key_of(*parts: object) -> str:
    """Each part must have a `repr` that shows all of it."""
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


@cache
def _meaning(path: Path) -> str:
    """Of a source file, whatever its comments and layout."""
    return key_of(ast.dump(ast.parse(path.read_bytes())))


@cache
def _sources() -> list[tuple[str, Path]]:
    """Each with its name inside the package."""
    return [(path.relative_to(_PACKAGE).as_posix(), path) for path in sorted(_PACKAGE.rglob("*.py"))]


def voting_code() -> str:
    paths = [path for name, path in _sources() if name.startswith(_OF_VOTING)]
    return key_of(list(map(_meaning, paths)), library_versions(), Inputs.declared())


def fitting_code() -> str:
    return key_of([_meaning(path) for name, path in _sources() if name.startswith(_OF_FITTING)])
