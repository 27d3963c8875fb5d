"""What the app remembers between starts. It lies outside the run, which is never changed."""

import hashlib
import json
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from ...destination import written_whole
from ...errors import InputError, RunError
from ...files import is_url


class Memory:
    """One small JSON file, named by the run or the table that it is about."""

    def __init__(self, location: str, *about: object) -> None:
        place = location if is_url(location) else str(Path(location).resolve())
        name = hashlib.sha256(repr((place, about)).encode()).hexdigest()[:32]
        self.path: Path = user_state_path("causal-ensemble") / f"{name}.json"

    def read(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self.path.read_bytes())) if self.path.exists() else {}
        except (TypeError, ValueError) as error:
            raise InputError(
                f"your earlier answers in {self.path} are damaged; move that file away to start again"
            ) from error

    def write(self, content: dict[str, Any]) -> None:
        try:
            with written_whole(self.path) as draft:
                draft.write_text(json.dumps(content))
        except OSError as error:
            raise RunError(f"cannot keep your answers in {self.path.parent}: {error.strerror}") from error
