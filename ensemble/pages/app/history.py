"""All that the user has said about a table, step by step. It lies outside the runs, which are never changed."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_state_path

from ...data.knowledge.rules import Knowledge
from ...destination import written_whole
from ...errors import InputError, RunError
from ...files import is_url
from ...plain import from_plain, to_plain
from ..answers.queries import Query

_FORMAT = 2
_MOST_STEPS = 200  # that can be undone


def state_file(location: str, *about: object) -> Path:
    """It is named by the run or the table that it is about."""
    place = location if is_url(location) else str(Path(location).resolve())
    name = hashlib.sha256(repr((place, about)).encode()).hexdigest()[:32]
    return user_state_path("causal-ensemble") / f"{name}.json"


def read_state(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (TypeError, ValueError) as error:
        raise InputError(f"your earlier answers in {path} are damaged; move that file away to start again") from error


def write_state(path: Path, content: dict[str, Any]) -> None:
    with written_whole(path) as draft:
        draft.write_text(json.dumps(content))


@dataclass(frozen=True)
class Step:
    """Everything, as it stood after one action."""

    options: dict[str, Any] = field(default_factory=dict)  # of `discover`
    rules: dict[str, Any] = field(default_factory=dict)  # the user's knowledge
    withdrawn: tuple[str, ...] = ()  # rules of the design, in words
    passed: tuple[tuple[str, str], ...] = ()  # our questions that have been answered or skipped
    queries: tuple[Query, ...] = ()  # the user's questions
    run: str | None = None  # the folder of the run that is shown

    @property
    def knowledge(self) -> Knowledge:
        return Knowledge(**self.rules)

    def knowing(self, knowledge: Knowledge) -> "Step":
        return replace(self, rules={key: rules for key, rules in knowledge.as_dict().items() if rules})


@dataclass(frozen=True)
class Run:
    """What a run was made from."""

    options: dict[str, Any]
    summary: str


@dataclass(frozen=True)
class History:
    steps: tuple[Step, ...] = (Step(),)
    position: int = 0  # the steps after it have been undone
    revision: int = 0  # it counts every change, so that a window can tell that it is out of date
    runs: dict[str, Run] = field(default_factory=dict)  # by folder, oldest first
    given: Step = Step()  # the options and rules that the command line last gave
    imported: tuple[str, ...] = ()  # files of the first format

    @property
    def now(self) -> Step:
        return self.steps[self.position]

    @property
    def can_redo(self) -> bool:
        return self.position < len(self.steps) - 1

    def then(self, step: Step) -> "History":
        """A step that changes nothing is not counted."""
        if to_plain(step) == to_plain(self.now):
            return self
        steps = (*self.steps[: self.position + 1], step)[-_MOST_STEPS:]
        return replace(self, steps=steps, position=len(steps) - 1)

    def moved(self, count: int) -> "History":
        return replace(self, position=min(max(self.position + count, 0), len(self.steps) - 1))


class HistoryFile:
    """The file is the only copy. Each change starts from it, under a lock, so no window or process undoes another's."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> History:
        content = read_state(self.path)
        if content.get("format", _FORMAT) > _FORMAT:
            raise InputError(f"a later version wrote your answers in {self.path}; upgrade causal-ensemble")
        try:
            return from_plain(History, content)
        except ValueError as error:
            raise InputError(f"your earlier answers in {self.path} are damaged; move that file away") from error

    def change(self, changed: Callable[[History], History]) -> None:
        """Nothing is written if `changed` raises."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.path.with_suffix(".lock")):
                before = self.read()
                if (after := to_plain(changed(before))) != to_plain(before):
                    write_state(self.path, after | {"format": _FORMAT, "revision": before.revision + 1})
        except OSError as error:
            raise RunError(f"cannot keep your answers in {self.path.parent}: {error.strerror}") from error
