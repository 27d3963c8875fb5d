"""Names and small tables, as text."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache


@lru_cache(maxsize=4096)
def _padded(name: str) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name


def in_name_order(names: Iterable[str]) -> tuple[str, ...]:
    """The order in which variables are always processed, so that column order never matters."""
    return tuple(sorted(names, key=_padded))


def listed(names: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(repr, names[:most])) + rest


def in_a_row(names: Sequence[str], most: int = 20) -> str:
    """As `listed`, for sentences in which names need no quotes."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def number(value: float, sign: str = "", digits: int = 3) -> str:
    """As people write it: 2,460 and 0.000012. `sign` is "+" to show that too."""
    size = abs(value)
    if 10 ** (digits - 1) <= size < 1e12:
        return f"{value:{sign},.0f}"
    if 1e-8 <= size < 1e-4:
        return f"{value:{sign}.{digits - 1 - math.floor(math.log10(size))}f}".rstrip("0")
    return f"{value:{sign}.{digits}g}"


def percent(probability: float) -> str:
    return "over 99%" if probability > 0.99 else "under 1%" if probability < 0.01 else f"{probability:.0%}"


def aligned(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    table = [header, *rows]
    widths = [max(len(row[column]) for row in table) for column in range(len(header))]
    lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in table]
    return "\n".join(f"  {line}".rstrip() for line in lines)


def printable(text: str) -> str:
    """Without the characters that XML forbids, or that terminals obey."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "\ufffd", text)


def lagged(name: str, lag: int) -> str:
    """The name of a variable's past, in graphs, files and commands."""
    return f"{name}[t-{lag}]" if lag else name


def split_lag(name: str) -> tuple[str, int]:
    """The inverse of `lagged`, for graphs from files, where nothing else tells."""
    found = re.fullmatch(r"(.+)\[t-([1-9]\d{0,17})]", name, re.DOTALL)
    return (found[1], int(found[2])) if found else (name, 0)


def split_tetrad_lag(name: str) -> tuple[str, int]:
    """Tetrad writes `x:1` for `x[t-1]`."""
    found = re.fullmatch(r"(.+):([1-9]\d{0,4})", name, re.DOTALL)
    return (found[1], int(found[2])) if found else (name, 0)
