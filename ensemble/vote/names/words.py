"""From a name as people write it to words that the model knows."""

import csv
import math
import re
import unicodedata
from collections.abc import Collection
from functools import cache
from importlib.resources import files
from typing import NamedTuple

# These stand in for a name, or join its words, and say nothing of what was measured.
_PLACEHOLDERS = frozenset(
    """var variable col column feat feature field item node attr attribute dim dimension question qn qu ques factor
    component comp pc unnamed series signal channel ch sensor gene probe val value num number no nr data input param
    parameter measure metric alpha beta gamma delta epsilon zeta theta kappa lambda sigma foo bar baz""".split()  # noqa: SIM905
)
_JOINERS = frozenset("the of in on at to for and or by with from per is are was an as if".split())  # noqa: SIM905
_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_ENDINGS = ("s", "es", "ed", "ing", "ness")
_LONGEST_TOKEN = 30
_LEFT_OVER, _MOST_COST_PER_LETTER = 0.8, 0.43
_SHORTEST_PIECE, _SHORTEST_START = 3, 4


def tokens_of(text: str) -> list[str]:
    """Runs of letters or of digits, split at capitals, in lower case and without accents."""
    plain = unicodedata.normalize("NFKD", text.replace("ß", "ss"))
    return [token.lower() for token in _TOKEN.findall("".join(c for c in plain if not unicodedata.combining(c)))]


def is_wordlike(token: str) -> bool:
    return token.isalpha() and 1 < len(token) <= _LONGEST_TOKEN and token not in _JOINERS


def is_anonymous(name: str) -> bool:
    """As `x3`, `V12`, `q_04` and `feature 7` are. A short code before a number is one too, unless it is known."""
    tokens = tokens_of(name)
    is_numbered = any(token.isdigit() for token in tokens)

    def says_nothing(token: str) -> bool:
        is_code = is_numbered and len(token) <= 2 and token not in glossary()
        return not is_wordlike(token) or token in _PLACEHOLDERS or is_code

    return bool(tokens) and all(map(says_nothing, tokens))


@cache
def glossary() -> dict[str, list[str]]:
    """The English words for each abbreviation and foreign word. Both files are model-labelled."""
    meanings: dict[str, list[str]] = {}
    for name in ("translations.csv", "abbreviations.csv"):
        rows = csv.DictReader((files(__package__) / name).read_text("utf-8").splitlines())
        meanings |= {row["written"]: row["meaning"].split() for row in rows}
    return meanings


class Split(NamedTuple):
    cost: float
    pieces: tuple[str, ...]


class Lexicon:
    """`common` words are the ones that people also abbreviate and run together. The most common comes first."""

    def __init__(self, vocabulary: Collection[str], common: Collection[str]) -> None:
        self._vocabulary = vocabulary
        self._pieces = {word for word in common if len(word) >= _SHORTEST_PIECE} | glossary().keys()
        self._completions: dict[str, str] = {}
        for word in common:
            for length in range(_SHORTEST_START, len(word)):
                self._completions.setdefault(word[:length], word)

    def _whole(self, token: str) -> list[str]:
        if token in glossary():
            return [word for word in glossary()[token] if word in self._vocabulary]
        stems = (token.removesuffix(ending) for ending in _ENDINGS)
        return [token] if token in self._vocabulary else [stem for stem in stems if stem in self._vocabulary][:1]

    def _cost(self, piece: str) -> float:
        """The cost of reading these letters as one piece. Splits into few, common pieces are the likeliest."""
        if piece in self._pieces:
            return 1.0 if len(piece) >= _SHORTEST_PIECE else 1.4
        is_rare_word = len(piece) >= _SHORTEST_START and piece in self._vocabulary
        return 1.4 if is_rare_word or piece in self._completions else math.inf

    def _split(self, token: str) -> tuple[str, ...]:
        """`yearsmarried` or `lwage` in known pieces. Letters may be left over at either end, at a cost."""
        best = {start: Split(start * _LEFT_OVER, ()) for start in range(len(token))}  # by the letters before the rest
        for end in range(2, len(token) + 1):
            for start in range(end - 1):
                piece = token[start:end]
                found = Split(best[start].cost + self._cost(piece), (*best[start].pieces, piece))
                best[end] = min(best.get(end, found), found)
        cost, pieces = min(
            Split(split.cost + (len(token) - end) * _LEFT_OVER, split.pieces) for end, split in best.items()
        )
        # Any letters fall into short pieces somehow, so a split must be cheap for its length.
        is_likely = cost <= _MOST_COST_PER_LETTER * len(token) and any(
            len(piece) >= _SHORTEST_PIECE for piece in pieces
        )
        return pieces if is_likely else ()

    def _of_piece(self, piece: str) -> list[str]:
        return self._whole(piece) or self._whole(self._completions.get(piece, ""))

    def words(self, text: str) -> list[str]:
        """The words of a name, in which they may be abbreviated and run together."""
        words = []
        for token in filter(is_wordlike, tokens_of(text)):
            words += self._whole(token) or [word for piece in self._split(token) for word in self._of_piece(piece)]
        return words

    def whole_words(self, text: str) -> list[str]:
        return [word for token in filter(is_wordlike, tokens_of(text)) for word in self._whole(token)]
