"""Suggested knowledge, and its file."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import tomli_w

from ...data.knowledge.rules import Knowledge
from ...text import printable

_ABOUT = {
    "tiers": "Nothing in a later tier can cause a column of an earlier one. The data cannot overrule this.",
    "exogenous": "Nothing in the table causes these. The data cannot overrule this.",
    "beliefs": "If the two are linked, the first is the cause with this probability. The data can overrule it.",
}


class Draft(NamedTuple):
    knowledge: Knowledge
    source: str  # who suggests it
    remarks: Sequence[str] = ()


def _comment(text: str) -> str:
    return "# " + " ".join(printable(text).split())


def _inline(value: object) -> str:
    if isinstance(value, tuple):
        return "[" + ", ".join(map(_inline, value)) + "]"
    return tomli_w.dumps({"value": value}).removeprefix("value = ").rstrip()


def _section(key: str, entries: Iterable[object]) -> list[str]:
    return ["", _comment(_ABOUT[key]), f"{key} = [", *(f"    {_inline(entry)}," for entry in entries), "]"]


def draft_text(draft: Draft) -> str:
    """TOML with one entry to a line, so that each can be deleted by itself."""
    lines = [
        _comment(f"Suggested by {draft.source}, from the columns' names alone."),
        _comment("Delete the entries that you are unsure of, then give this file to discover with --knowledge."),
        *map(_comment, draft.remarks),
    ]
    for key in _ABOUT:
        lines += _section(key, getattr(draft.knowledge, key))
    return "\n".join(lines) + "\n"
