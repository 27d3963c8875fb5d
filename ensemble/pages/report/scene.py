"""What a picture of the DAG holds. A series is drawn as its summary graph, with lags on the arrows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...data.knowledge.design import Design
from ...data.knowledge.rules import Pair
from ...graphs.layout import tier_edges
from ...graphs.orientation import without_cycles
from ...graphs.writing import Edge, HiddenCause
from ...runs.results.findings import Findings
from ...runs.results.names import NamesRole
from .geometry import MARGIN, Geometry, Point, path_through
from .labels import labels_of, lines_of

_BY_NAMES = "*"
_PLAIN = Design()
_SURE = 0.95  # higher probabilities are not printed, since they would only crowd the others
_CAPTIONED_LINES = 120  # with more, numbers on the lines would hide them
_CAPTIONED_LAGS, _LONGEST_LEVEL = 3, 14
_LEGEND_ROW, _LEGEND_COLUMN = 18, 340
_SIGNS = {1: "+", -1: "\u2212", 0: ""}
COLOURS = {"resolved": "#1f4e79", "unresolved": "#b04e08", "required": "#1b6e2f", "confounded": "#7b3fa0"}
DASHES = {"unresolved": (1.5, 3.5), "confounded": (7, 4)}
_KINDS = {
    "resolved": "causes",
    "unresolved": "linked; the direction is open",
    "required": "required by knowledge",
    "confounded": "share a hidden cause",
}


class Levels(NamedTuple):
    """The category of each end that a slope counts as 1. Empty for a numeric variable."""

    source: str = ""
    target: str = ""


class Facts(NamedTuple):
    """What captions need from a run, apart from its edges."""

    levels: Mapping[Pair, Levels]
    links: Mapping[Pair, float]  # in a series: for an edge, the probability of its link over all lags


_NO_FACTS = Facts({}, {})


@dataclass(frozen=True)
class Line:
    kind: str  # one of `_KINDS`
    ends: tuple[int, int]  # places among all names, lagged ones included
    title: str
    probability: float  # of a link either way
    caption: str
    is_spare: bool = False
    path: str = ""
    spot: Point | None = None

    @property
    def half_width(self) -> float:
        return 2 + 3.1 * len(self.caption) if self.caption else 0


@dataclass(frozen=True)
class Node:
    name: str
    place: int  # among all names
    lines: list[str]
    x: int
    y: int
    width: int
    height: int
    factors: str


@dataclass(frozen=True)
class Scene:
    nodes: list[Node]
    lines: list[Line]
    legend: list[tuple[str, str, int, int]]  # a kind of line or a sign, its meaning, and where it stands
    pen: float
    width: int
    height: int


def _arrows(edges: Sequence[Edge], design: Design) -> dict[tuple[str, str], list[Edge]]:
    """One arrow stands for a link at all its lags. The most probable one with a settled direction comes first."""
    arrows: dict[tuple[str, str], list[Edge]] = {}
    for edge in sorted(edges, key=lambda edge: (edge.orientation != "resolved", -round(edge.p_adjacent, 2))):
        arrows.setdefault((design.origin(edge.source)[0], edge.target), []).append(edge)
    return arrows


def _acyclic(weights: np.ndarray, tiers: Sequence[Sequence[int]]) -> np.ndarray:
    """A DAG to lay out, in which a line that closes a cycle is turned round. Tiers outweigh two-headed arrows."""
    dag, closing = without_cycles((weights + tier_edges(len(weights), tiers)) * (1 - np.eye(len(weights))))
    dag *= weights > 0
    for source, target in closing:
        dag[target, source] |= weights[source, target] > 0
    return dag


def _number(probability: float) -> str:
    return f"{probability:.2f}" if probability < _SURE else ""


def _sign(edge: Edge, levels: Levels) -> str:
    """The slope's sign, with the categories that it refers to. A label is never cut, so a long one means no sign."""
    if not edge.sign or max(map(len, levels)) > _LONGEST_LEVEL:
        return ""
    return " ".join(filter(None, [levels.source, _SIGNS[edge.sign], levels.target]))


def _line(edges: Sequence[Edge], index: dict[str, int], design: Design, facts: Facts) -> Line:
    edge = edges[0]
    probability = max(facts.links.get(edge[:2], 0.0), *(link.p_adjacent for link in edges))
    signs = {design.origin(link.source)[1]: _sign(link, facts.levels.get(link[:2], Levels())) for link in edges}
    words = [_number(probability), signs[design.origin(edge.source)[1]]]
    if {design.origin(edge.source)[0], edge.target} <= design.lags.keys():
        lags = [f"{lag} {signs[lag]}".strip() for lag in sorted(signs)]
        more = ["\u2026"] if len(lags) > _CAPTIONED_LAGS else []
        words = [_number(probability), "lag " + ", ".join([*lags[:_CAPTIONED_LAGS], *more])]
    words.append(_BY_NAMES * NamesRole(edge.names).sets_direction)
    kind = "required" if edge.is_required else edge.orientation
    ends = (design.origin(edge.source)[0], edge.target)
    title = (" and " if kind == "unresolved" else " \u2192 ").join(ends) + f": {_KINDS[kind]}"
    title += "" if edge.is_required else f" ({probability:.2f})"
    return Line(kind, (index[edge.source], index[edge.target]), title, probability, " ".join(filter(None, words)))


def _legend(lines: Sequence[Line], factors: Sequence[HiddenCause]) -> list[tuple[str, str]]:
    shown = [line for line in lines if not line.is_spare]
    entries = [(kind, words) for kind, words in _KINDS.items() if any(line.kind == kind for line in shown)]
    entries += [
        ("factor", f"F{k}: a hidden factor behind {len(factor.members)} variables")
        for k, factor in enumerate(factors, 1)
    ]
    captions = "".join(line.caption for line in shown if line.spot)
    if "." in captions:
        entries.append(("0.87", f"probability of a link either way, if below {_SURE}"))
    if set(captions) & set(_SIGNS.values()):
        entries.append(("+ \u2212", "sign of the direct link, not of the whole effect"))
    if _BY_NAMES in captions:
        entries.append((_BY_NAMES, "its direction rests on the columns' names"))
    return entries


def arrange(
    names: Sequence[str],
    edges: Sequence[Edge],
    design: Design = _PLAIN,
    hidden_causes: Sequence[HiddenCause] = (),
    tiers: Sequence[Sequence[str]] = (),
    spare: Sequence[Edge] = (),
    facts: Facts = _NO_FACTS,
    has_captions: bool = True,
) -> Scene:
    """`spare` edges are below the threshold. They do not affect the layout, and only the slider shows them."""
    variables = [name for name in names if name not in design.past]
    place = {name: i for i, name in enumerate(variables)}
    index = {name: i for i, name in enumerate(names)}
    by_ends = {ends: _line(links, index, design, facts) for ends, links in _arrows(edges, design).items()}
    for cause in hidden_causes:
        if len(cause.members) != 2:
            continue
        a, b = cause.members
        chance = cause.probability
        title = f"{a} and {b} {_KINDS['confounded']}: {chance:.2f}"
        ends = (b, a) if (a, b) in by_ends else (a, b)
        if ends not in by_ends:
            by_ends[ends] = Line("confounded", (index[a], index[b]), title, chance, _number(chance))
    weights = np.zeros((len(variables),) * 2)
    for (a, b), line in by_ends.items():
        priority = 0 if line.kind == "confounded" else 1
        weights[place[a], place[b]] = line.probability + priority
    layers = [[place[name] for name in tier if name in place] for tier in tiers]
    labels = list(map(lines_of, labels_of(variables)))
    dag = _acyclic(weights, layers)
    geometry = Geometry(labels, dag, layers, bool(design.past))
    is_captioned = has_captions and len(by_ends) <= _CAPTIONED_LINES
    spare_lines = {
        ends: replace(_line(links, index, design, facts), caption="", is_spare=True)
        for ends, links in _arrows(spare, design).items()
    }
    by_ends = spare_lines | by_ends

    lines = []
    routes = {}
    for (a, b), line in by_ends.items():
        i, j = place[a], place[b]
        has_two_heads = line.kind == "confounded"
        if i == j:
            path, spot = geometry.loop(i)
            lines.append(replace(line, path=path, spot=spot if line.caption and has_captions else None))
            continue
        if has_two_heads and dag[j, i]:
            i, j = j, i
        route = geometry.route(i, j, has_two_heads)
        lines.append(replace(line, path=path_through(route)))
        if is_captioned and not line.is_spare:
            routes[len(lines) - 1] = route
    spots = geometry.caption_spots(list(routes.values()), [lines[k].half_width for k in routes])
    for k, found in zip(routes, spots):
        lines[k] = replace(lines[k], spot=found)

    factors = [cause for cause in hidden_causes if len(cause.members) > 2]

    def marks(name: str) -> str:
        return " ".join(f"F{k}" for k, factor in enumerate(factors, 1) if name in factor.members)

    boxes = zip(geometry.xs, geometry.ys, geometry.widths, geometry.heights)
    nodes = [
        Node(name, index[name], label, round(x), round(y), round(width), int(height), marks(name))
        for name, label, (x, y, width, height) in zip(variables, labels, boxes)
    ]
    legend = _legend(lines, factors)
    width = max(geometry.width, _LEGEND_COLUMN + MARGIN)
    columns = (width - MARGIN) // _LEGEND_COLUMN
    rows = math.ceil(len(legend) / columns)
    placed = [
        (*entry, MARGIN + _LEGEND_COLUMN * (k // rows), geometry.height + 12 + _LEGEND_ROW * (k % rows))
        for k, entry in enumerate(legend)
    ]
    pen = 1.0 if len(edges) < 80 else 0.65
    return Scene(nodes, lines, placed, pen, width, geometry.height + 12 + _LEGEND_ROW * rows)


def _counted(found: Findings, name: str, reference: str | None) -> str:
    if reference is None:
        return ""
    column = found.run.columns.used.get(name)
    others = [level for level in column.levels if level != reference] if column else []
    if others == ["1"]:  # the sign is then that of a number
        return ""
    return others[0] if len(others) == 1 else f"not {reference}"


def facts_of(found: Findings) -> Facts:
    names = found.variables
    edges = np.argwhere(found.decision.dag) if found.run.design.past else ()
    links = {(names[i], names[j]): float(found.link_probabilities[i, j]) for i, j in edges}
    levels = {
        (a, b): Levels(_counted(found, a, slope.source_reference), _counted(found, b, slope.target_reference))
        for (a, b), slope in found.slopes.items()
    }
    return Facts(levels, links)


def scene_of(found: Findings, spare: Sequence[Edge] = ()) -> Scene:
    tiers = found.knowledge.tier_members(found.variables)
    run = found.run
    return arrange(found.variables, found.edge_list, run.design, run.hidden_causes, tiers, spare, facts_of(found))
