"""A DAG as SVG, with no system program. A series is drawn as its summary graph, with lags on the arrows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..graphs.layout import tier_edges
from ..graphs.orientation import without_cycles
from ..graphs.writing import Edge, HiddenCause
from ..knowledge.design import Design
from ..results.findings import Findings
from ..results.names import NamesRole
from .geometry import HALF_HEIGHT, MARGIN, Geometry, Point, labels_of, path_through
from .templating import render

_BY_NAMES = "*"
_PLAIN = Design()
_CAPTIONED_LINES = 120  # with more, numbers on the lines would hide them
_AGAINST = 0.45  # a direction with a smaller share than this gets no arrowhead
_LEGEND_ROW, _LEGEND_COLUMN = 18, 300
_SIGNS = {1: "+", -1: "\u2212", 0: ""}
_KINDS = {
    "resolved": "causes",
    "unresolved": "linked; the direction is open",
    "required": "required by knowledge",
    "confounded": "share a hidden cause",
}


@dataclass(frozen=True)
class Line:
    kind: str  # one of `_KINDS`
    ends: tuple[int, int]  # places among all names, lagged ones included
    title: str
    probability: float  # of a link either way
    caption: str
    has_head: bool = True
    is_spare: bool = False
    path: str = ""
    spot: Point | None = None

    @property
    def half_width(self) -> float:
        return 2 + 3.1 * len(self.caption) if self.caption else 0


def _arrows(edges: Sequence[Edge], design: Design) -> dict[tuple[str, str], list[Edge]]:
    """One arrow stands for a link at all its lags. The most probable comes first, and is the one that a click opens."""
    arrows: dict[tuple[str, str], list[Edge]] = {}
    for edge in sorted(edges, key=lambda edge: -round(edge.p_adjacent, 2)):
        arrows.setdefault((design.origin(edge.source)[0], edge.target), []).append(edge)
    return arrows


def _unfolded(weights: np.ndarray, tiers: Sequence[Sequence[int]]) -> np.ndarray:
    """A DAG to lay out, in which a line that closes a cycle is turned round. Tiers outweigh two-headed arrows."""
    dag, closing = without_cycles((weights + tier_edges(len(weights), tiers)) * (1 - np.eye(len(weights))))
    dag *= weights > 0
    for source, target in closing:
        dag[target, source] |= weights[source, target] > 0
    return dag


def _number(probability: float) -> str:
    return f"{probability:.2f}" if probability < 0.995 else ""


def _line(edges: Sequence[Edge], index: dict[str, int], design: Design, is_spare: bool) -> Line:
    edge = edges[0]
    share = edge.probability / max(edge.p_adjacent, 1e-9)
    words = [_number(edge.p_adjacent), _SIGNS[edge.sign], _BY_NAMES * NamesRole(edge.names).carries_the_edge]
    if design.past and edge.source not in design.contexts:
        lags = sorted(design.origin(link.source)[1] for link in edges)
        words.insert(0, "lag " + ",".join(map(str, lags)))
    title = f"{edge.source} \u2192 {edge.target}: "
    title += _KINDS["required"] if edge.is_required else f"linked {edge.p_adjacent:.2f}; if so, this way {share:.0%}"
    return Line(
        "required" if edge.is_required else edge.orientation,
        (index[edge.source], index[edge.target]),
        title,
        edge.p_adjacent,
        "" if is_spare else " ".join(filter(None, words)),
        has_head=share > _AGAINST,
        is_spare=is_spare,
    )


def _legend(lines: Sequence[Line], factors: Sequence[HiddenCause]) -> list[tuple[str, str]]:
    shown = [line for line in lines if not line.is_spare]
    entries = [(kind, words) for kind, words in _KINDS.items() if any(line.kind == kind for line in shown)]
    entries += [
        ("factor", f"F{k}: a hidden factor behind {len(factor.members)} variables")
        for k, factor in enumerate(factors, 1)
    ]
    captions = "".join(line.caption for line in shown if line.spot)
    if "." in captions:
        entries.append(("0.87", "probability of a link, where below 1"))
    if set(captions) & set(_SIGNS.values()):
        entries.append(("+ \u2212", "raises or lowers its effect"))
    if _BY_NAMES in captions:
        entries.append((_BY_NAMES, "its direction rests on the columns' names"))
    return entries


def draw(
    names: Sequence[str],
    edges: Sequence[Edge],
    design: Design = _PLAIN,
    hidden_causes: Sequence[HiddenCause] = (),
    tiers: Sequence[Sequence[str]] = (),
    spare: Sequence[Edge] = (),
) -> str:
    """`spare` edges take no part in the layout, and stay invisible until a script shows them."""
    variables = [name for name in names if name not in design.past]
    place = {name: i for i, name in enumerate(variables)}
    index = {name: i for i, name in enumerate(names)}
    by_ends = {ends: _line(links, index, design, is_spare=False) for ends, links in _arrows(edges, design).items()}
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
    labels = labels_of(variables)
    dag = _unfolded(weights, layers)
    geometry = Geometry(labels, dag, layers, bool(design.past))
    is_captioned = len(by_ends) <= _CAPTIONED_LINES
    spare_lines = {ends: _line(links, index, design, is_spare=True) for ends, links in _arrows(spare, design).items()}
    by_ends = spare_lines | by_ends

    lines = []
    routes = {}
    for (a, b), line in by_ends.items():
        i, j = place[a], place[b]
        has_two_heads = line.kind == "confounded"
        if i == j:
            path, spot = geometry.loop(i)
            lines.append(replace(line, path=path, spot=spot if line.caption else None))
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
    nodes = [
        {
            "name": name,
            "place": index[name],
            "label": label,
            "x": round(x),
            "y": round(y),
            "width": round(width),
            "factors": " ".join(f"F{k}" for k, factor in enumerate(factors, 1) if name in factor.members),
        }
        for name, label, x, y, width in zip(variables, labels, geometry.xs, geometry.ys, geometry.widths)
    ]
    legend = _legend(lines, factors)
    width = max(geometry.width, _LEGEND_COLUMN + MARGIN)
    columns = (width - MARGIN) // _LEGEND_COLUMN
    rows = math.ceil(len(legend) / columns)
    return render(
        "graph.svg",
        nodes=nodes,
        lines=lines,
        legend=[
            (*entry, MARGIN + _LEGEND_COLUMN * (k // rows), geometry.height + 12 + _LEGEND_ROW * (k % rows))
            for k, entry in enumerate(legend)
        ],
        half=HALF_HEIGHT,
        pen=1.0 if len(edges) < 80 else 0.65,
        width=width,
        height=geometry.height + 12 + _LEGEND_ROW * rows,
    )


def draw_findings(found: Findings, spare: Sequence[Edge] = ()) -> str:
    tiers = found.knowledge.tier_members(found.variables)
    return draw(found.variables, found.edge_list, found.run.design, found.run.hidden_causes, tiers, spare)
