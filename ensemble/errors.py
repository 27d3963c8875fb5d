"""The errors that callers are expected to handle."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral, Real

# In Azure's abfs://container@account, what stands before the @ is no user.
_USER = re.compile(r"(?i)\b(?!abfss?:|wasbs?:|az:)([a-z][a-z0-9+]*://)[^/\s]*@")
_QUERY = re.compile(r"(://[^\s?]*)\?\S*?(?=[,:;'\")]*(?:\s|$))")


def without_secrets(text: str) -> str:
    """Each URL in it loses its user, password and query, which is where a signature stands."""
    return _QUERY.sub(r"\1", _USER.sub(r"\1", text))


class InputError(ValueError):
    """The user's data or options cannot be used. The message names the cause."""

    def __init__(self, message: object = "") -> None:
        super().__init__(without_secrets(str(message)))


class RunError(RuntimeError):
    """Valid input, but the run could not finish. The message names the cause."""

    def __init__(self, message: object = "") -> None:
        super().__init__(without_secrets(str(message)))


@contextmanager
def as_input_error(opening: str) -> Iterator[None]:
    """Around a library that reads a user's file, and raises whatever its parsers and decompressors do."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{opening}: {error}") from error


def unknown_name(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is not among `known`, and suggest the nearest."""
    folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), folded, n=1, cutoff=0.0)
    suggestion = f" (nearest: {folded[nearest[0]]!r})" if nearest else ""
    return f"unknown {kind} {name!r}{suggestion}"


def require_known(kind: str, names: Iterable[str], known: Iterable[str], context: str = "") -> None:
    """Refuse the first of `names` that is not `known`. `context` opens the message."""
    names = list(names)
    choices = dict.fromkeys(known if names else ())
    if unknown := [name for name in names if name not in choices]:
        raise InputError(context + unknown_name(kind, unknown[0], choices))


def loose_spelling(name: str) -> str:
    """What is left of a name once slips of case, spacing and encoding are undone."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", name)).casefold().rstrip(".")


def require_choice(option: str, value: object, choices: Iterable[str]) -> None:
    allowed = tuple(choices)
    if value not in allowed:
        raise InputError(f"{option} must be one of {', '.join(allowed)}; got {value!r}")


def require_range(option: str, value: object, low: float, high: float, *, whole: bool = False) -> None:
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and low <= float(value) <= high):  # type: ignore[arg-type]
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{option} must be {kind} from {low:,} to {high:,}; got {value!r}")
