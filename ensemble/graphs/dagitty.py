"""Graphs in the language of dagitty (Textor et al. 2016)."""

import re
from dataclasses import dataclass, field
from itertools import product
from urllib.parse import unquote

from ..errors import InputError
from ..files import Location
from .escaping import from_dagitty
from .graph import Graph
from .hidden import graph_with, without_latents

# R users keep the text inside a call, such as `g <- dagitty('dag { ... }')`.
_BODY = re.compile(r"""\A\s*(?:[\w.]+\s*(?:<-|=)\s*)?(?:[\w:]+\(\s*['"]\s*)?p?dag\s*\{""")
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
        for a, b in product(left, right):
            if arrow == "<->":
                self.confounded.append((a, b))
            self.edges += {"->": [(a, b)], "<-": [(b, a)], "--": [(a, b), (b, a)], "<->": []}[arrow]

    @property
    def graph(self) -> Graph:
        latents = self.marked("latent", "unobserved", "u")
        for end, other in [*self.confounded, *(pair[::-1] for pair in self.confounded)]:
            if end in latents:  # its effects then share the hidden cause too
                self.edges += [(f"{end}<->{other}", end), (f"{end}<->{other}", other)]
                latents.append(f"{end}<->{other}")
        return without_latents(graph_with(self.edges, self.confounded, self.marks), latents)


def is_dagitty(text: str) -> bool:
    return bool(_BODY.match(text))


def read_dagitty(text: str, path: Location) -> Diagram:
    opening = _BODY.match(text)
    assert opening is not None
    diagram = Diagram()
    before: list[str] = []  # the node, or the group in braces, that an arrow would start from
    group: list[str] | None = None
    arrow = None
    is_linked = False  # marks after an arrow's end are the edge's
    for token in _TOKEN.finditer(text, opening.end()):
        kind, word = token.lastgroup, token[0]
        nodes = None
        if kind == "name":
            name = from_dagitty(word) if word.startswith('"') else unquote(word)
            diagram.marks.setdefault(name, set())
            if group is None:
                nodes = [name]
            else:
                group.append(name)
        elif word == "{" and group is None:
            group = []
        elif word == "}" and group is not None:
            nodes, group = group, None
        elif word == "}" and arrow is None:
            return diagram
        elif kind == "arrow" and before and arrow is None and group is None:
            arrow = word
        elif kind == "marks":
            for name in [] if is_linked else before:
                diagram.marks[name].update(re.findall(r"\w+", re.sub(_TEXT, "", word)))
        elif kind != "skipped":
            line = text.count("\n", 0, token.start()) + 1
            raise InputError(f"{path}, line {line}: dagitty text cannot have {word!r} here")
        if nodes is not None:
            is_linked = arrow is not None
            if arrow:
                diagram.link(before, arrow, nodes)
            before, arrow = nodes, None
    raise InputError(f"{path}: the dagitty text lacks its closing brace")
