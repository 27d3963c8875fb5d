"""Keeps the text of single rows, such as a person's name, out of whatever an assistant is told."""

import re
from typing import Any

import pandas as pd

from ...data.tables.table import FEWEST_NAMED

_WITHHELD = "(a rare value)"
_MOST_WORDS = 12  # in a cell that is looked for
_WORD = re.compile(r"\w+")


def _words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text)[:_MOST_WORDS])


class RareCells:
    """Messages quote cells in many places, so each reply is checked as it leaves."""

    def __init__(self) -> None:
        self._rare: set[tuple[str, ...]] = set()

    def learn(self, frame: pd.DataFrame) -> None:
        """A column of numbers is left out, since its few words are codes that the assistant must be able to name."""
        names = {_words(str(name)) for name in frame.columns}
        for _, cells in frame.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]).items():
            counts = cells.dropna().astype(str).value_counts()
            has_letters = counts.index.str.contains(r"[^\W\d_]{2}")
            if counts[has_letters].sum() > counts.sum() / 2:
                self._rare |= set(map(_words, counts.index[has_letters & (counts < FEWEST_NAMED)])) - names

    def _in_text(self, text: str) -> str:
        found = list(_WORD.finditer(text))
        words = tuple(word[0] for word in found)
        pieces, end = [], 0
        for first, word in enumerate(found):
            longest = min(_MOST_WORDS, len(words) - first)
            count = next((n for n in range(longest, 0, -1) if words[first : first + n] in self._rare), 0)
            # Unless it is quoted, a word such as "no" or "effect" belongs to our own sentence.
            is_ours = count == 1 and (word[0].islower() or len(word[0]) <= 3) and text[word.start() - 1] != "'"
            if count and not is_ours and word.start() >= end:
                pieces += [text[end : word.start()], _WITHHELD]
                end = found[first + count - 1].end()
        return "".join([*pieces, text[end:]])

    def withheld_from(self, reply: Any) -> Any:
        if isinstance(reply, dict):
            return {
                key: value if key in ("run", "files") else self.withheld_from(value) for key, value in reply.items()
            }
        if isinstance(reply, list):
            return list(map(self.withheld_from, reply))
        return self._in_text(reply) if isinstance(reply, str) else reply
