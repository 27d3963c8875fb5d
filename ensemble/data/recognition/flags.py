"""Options as a user would type them."""

import shlex
import subprocess
import sys
from collections.abc import Mapping
from typing import Any


def _quoted(word: str) -> str:
    return subprocess.list2cmdline([word]) if sys.platform == "win32" else shlex.quote(word)


def flag(option: str, *words: str) -> str:
    if any(word.startswith("-") for word in words):
        return " ".join(f"--{option}={_quoted(word)}" for word in words)
    return " ".join([f"--{option}", *map(_quoted, words)])


def flags(options: Mapping[str, Any]) -> str:
    return " ".join(flag(name, *([value] if isinstance(value, str) else value)) for name, value in options.items())
