"""A file in a training folder is named by all that its content depends on, so a stale one is never found."""

import ast
import hashlib
from functools import cache
from pathlib import Path

from ..competence.inputs import Inputs
from ..workers.identity import library_versions

_PACKAGE = Path(__file__).parents[1]
# No vote depends on these, so trying a model keeps the votes. A table is keyed by its cells, whatever made them.
_BESIDE_VOTING = (
    *("competence/", "voting/", "evaluation/", "results/", "effects/", "report/", "simulation/"),
    *("experiments/", "networks/", "training/", "tasks/", "flows/"),
    *("api.py", "runs/stages.py", "runs/aggregating.py", "runs/contest.py", "runs/folder.py", "runs/result.py"),
)
_OF_FITTING = ("competence/", "training/")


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
    paths = [path for name, path in _sources() if not name.startswith(_BESIDE_VOTING)]
    paths.append(_PACKAGE / "training" / "voting.py")
    return key_of(list(map(_meaning, paths)), library_versions(), Inputs.declared())


def fitting_code() -> str:
    return key_of([_meaning(path) for name, path in _sources() if name.startswith(_OF_FITTING)])
