"""What a column's name suggests. Names only ever support what the rows show."""

import re
from functools import lru_cache


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """`subjectID_2` has the words subject, id and 2."""
    return tuple(word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[^\W\d_][^\W\dA-Z_]*|\d+", name))


def is_named(name: str, pattern: str) -> bool:
    """Whether the whole name, as words between single spaces, matches."""
    return re.fullmatch(pattern, " ".join(words(name))) is not None


def has_word(name: str, pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words(name))


def any_of(text: str) -> str:
    """A pattern for any of the blank-separated patterns in `text`."""
    return f"(?:{'|'.join(text.split())})"
