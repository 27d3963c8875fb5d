"""Labels for long names. They wrap, and only one of several lines is shortened."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile

_LONGEST = 120
_NARROWEST, _WIDEST = 12, 30  # letters in a line
_USUAL_LINES = 3
_HEAD = 8
_CUT = "…"


def _shortened(name: str, length: int) -> str:
    return name if len(name) <= length else f"{name[: length // 2]}{_CUT}{name[len(name) - length // 2 + 1 :]}"


def _told_apart(names: Sequence[str], longest: int) -> list[str]:
    """Each keeps its beginning, and the part from the word in which they first differ."""
    shared = names[0][: sum(1 for _ in takewhile(lambda letters: len(set(letters)) == 1, zip(*names)))]
    start = max(shared.rfind(" "), shared.rfind("_"), len(shared) - _HEAD) + 1
    length = longest - _HEAD
    while len({name[start : start + length] for name in names}) < len(names):
        length += 2
    head = shared[:start] if start <= _HEAD else shared[:_HEAD] + _CUT
    return [head + name[start : start + length] + _CUT * (len(name) > start + length) for name in names]


def labels_of(names: Sequence[str], longest: int = _LONGEST) -> list[str]:
    """A long name loses its middle, unless that is where it differs from another."""
    alike = defaultdict(list)
    for name in dict.fromkeys(names):
        alike[_shortened(name, longest)].append(name)
    labels: dict[str, str] = {}
    for label, group in alike.items():
        labels |= dict(zip(group, [label] if len(group) == 1 else _told_apart(group, longest)))
    return [labels[name] for name in names]


def lines_of(label: str) -> list[str]:
    """Broken after spaces, underscores and dots, and within a word only if that is very long."""
    width = min(max(_NARROWEST, len(label) // _USUAL_LINES + 3), _WIDEST)
    lines = [""]
    for word in re.findall(r"[^\s_./-]*[\s_./-]*", label):
        for piece in textwrap.wrap(word, _WIDEST, drop_whitespace=False):
            if lines[-1] and len((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return lines
