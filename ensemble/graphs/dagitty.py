"""Graphs in the language of dagitty (Textor et al. 2016)."""

import re
from dataclasses import dataclass, field
from itertools import product
from urllib.parse import unquote

from ..errors import InputError
from ..files import Location
from .escaping import from_dagitty
from .graph import MAX_PAIRS, Graph
from .hidden import graph_with, without_latents

# R users keep the text inside a call, such as `g <- dagitty('dag { ... }')`.
_CALL = r"""(?:[\w.]+\s*(?:<-|=)\s*)?(?:[\w:]+\(\s*['"]\s*)?"""
_BODY = re.compile(rf"""\A\s*{_CALL}p?dag(?:\s+(?:[\w.]+|"[^"]*"))?\s*\{{""")  # the graph may have a name
_DEEPEST = 50  # braces within braces
_TEXT = r'"(?:\\"|[^"])*"'
_TOKEN = re.compile(
    rf"""(?P<skipped>[\s;,]+ | \w+\s*=\s*(?:{_TEXT}|[\w.]+))
       | (?P<arrow><->|->|<-|--)
       | (?P<marks>\[(?:{_TEXT}|[^\]"])*\])
       | (?P<name>{_TEXT}|[\w.%]+)
       | (?P<brace>[{{}}])
       | (?P<other>.)""",
    re.VERBOSE,
)


@dataclass
class Diagram:
    marks: dict[str, set[str]] = field(default_factory=dict)  # of every node, such as "latent" or "exposure"
    edges: list[tuple[str, str]] = field(default_factory=list)
    confounded: list[tuple[str, str]] = field(default_factory=list)

    def marked(self, *marks: str) -> list[str]:
        return [name for name, of_node in self.marks.items() if of_node.intersection(marks)]

    def link(self, left: list[str], arrow: str, right: list[str]) -> None:
        if len(self.edges) + len(self.confounded) + len(left) * len(right) > MAX_PAIRS:
            raise InputError(f"the dagitty text has more edges than the limit of {MAX_PAIRS:,}")
        for a, b in product(left, right):
            if arrow == "<->":
                self.confounded.append((a, b))
            self.edges += {"->": [(a, b)], "<-": [(b, a)], "--": [(a, b), (b, a)], "<->": []}[arrow]

    @property
    def graph(self) -> Graph:
        latents = self.marked("latent", "unobserved", "u")
        edges = list(self.edges)
        for end, other in [*self.confounded, *(pair[::-1] for pair in self.confounded)]:
            if end in latents:  # its effects then share the hidden cause too
                edges += [(f"{end}<->{other}", end), (f"{end}<->{other}", other)]
                latents.append(f"{end}<->{other}")
        return without_latents(graph_with(edges, self.confounded, self.marks), latents)


def is_dagitty(text: str) -> bool:
    return bool(_BODY.match(text))


@dataclass
class _Group:
    """What stands between two braces. An arrow to or from it stands for one to or from each of its nodes."""

    nodes: dict[str, None] = field(default_factory=dict)
    before: list[str] = field(default_factory=list)  # the nodes that an arrow would start from
    arrow: str | None = None  # one that lacks its end so far
    is_linked: bool = False  # marks after an arrow's end are the edge's

    def add(self, nodes: list[str], diagram: Diagram) -> None:
        if self.arrow:
            diagram.link(self.before, self.arrow, nodes)
        self.nodes |= dict.fromkeys(nodes)
        self.before, self.is_linked, self.arrow = nodes, self.arrow is not None, None


def read_dagitty(text: str, path: Location) -> Diagram:
    opening = _BODY.match(text)
    assert opening is not None
    diagram = Diagram()
    groups = [_Group()]
    for token in _TOKEN.finditer(text, opening.end()):
        kind, word, group = token.lastgroup, token[0], groups[-1]
        if kind == "name":
            name = from_dagitty(word) if word.startswith('"') else unquote(word)
            diagram.marks.setdefault(name, set())
            group.add([name], diagram)
        elif word == "{" and len(groups) < _DEEPEST:
            groups.append(_Group())
        elif word == "}" and group.arrow is None:
            groups.pop()
            if not groups:
                return diagram
            groups[-1].add(list(group.nodes), diagram)
        elif kind == "arrow" and group.before and group.arrow is None:
            group.arrow = word
        elif kind == "marks":
            for name in [] if group.is_linked else group.before:
                diagram.marks[name].update(re.findall(r"\w+", re.sub(_TEXT, "", word)))
        elif kind != "skipped":
            line = text.count("\n", 0, token.start()) + 1
            raise InputError(f"{path}, line {line}: dagitty text cannot have {word!r} here")
    raise InputError(f"{path}: the dagitty text lacks its closing brace")
