"""A DAG as SVG, with no system program. A series is drawn as its summary graph, with lags on the arrows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..graphs.layout import tier_edges
from ..graphs.orientation import without_cycles
from ..graphs.writing import Edge, HiddenCause
from ..knowledge.design import Design
from ..results.findings import Findings
from .geometry import HALF_HEIGHT, MARGIN, Geometry, Point, labels_of, path_through
from .templating import render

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
    for edge in sorted(edges, key=lambda own: -round(own.p_adjacent, 2)):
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
    share, words = edge.probability / max(edge.p_adjacent, 1e-9), [_number(edge.p_adjacent), _SIGNS[edge.sign]]
    if design.past and edge.source not in design.contexts:
        words.insert(0, "lag " + ",".join(map(str, sorted(design.origin(own.source)[1] for own in edges))))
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
        ("factor", f"F{k}: a hidden factor behind {len(own.members)} variables") for k, own in enumerate(factors, 1)
    ]
    captions = "".join(line.caption for line in shown if line.spot)
    entries += [("0.87", "probability of a link, where below 1")] * ("." in captions)
    return entries + [("+ \u2212", "raises or lowers its effect")] * bool(set(captions) & set(_SIGNS.values()))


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
    place, index = ({name: i for i, name in enumerate(own)} for own in (variables, names))
    by_ends = {ends: _line(own, index, design, False) for ends, own in _arrows(edges, design).items()}
    for (a, b), chance in ((own.members, own.probability) for own in hidden_causes if len(own.members) == 2):
        title = f"{a} and {b} {_KINDS['confounded']}: {chance:.2f}"
        if ends := next((own for own in ((a, b), (b, a)) if own not in by_ends), None):
            by_ends[ends] = Line("confounded", (index[a], index[b]), title, chance, _number(chance))
    weights = np.zeros((len(variables),) * 2)
    for (a, b), line in by_ends.items():
        weights[place[a], place[b]] = line.probability + (line.kind != "confounded")
    layers = [[place[name] for name in tier if name in place] for tier in tiers]
    labels, dag = labels_of(variables), _unfolded(weights, layers)
    geometry = Geometry(labels, dag, layers, bool(design.past))
    is_captioned = len(by_ends) <= _CAPTIONED_LINES
    by_ends = {ends: _line(own, index, design, True) for ends, own in _arrows(spare, design).items()} | by_ends

    lines, routes = [], {}
    for (a, b), line in by_ends.items():
        i, j, has_two_heads = place[a], place[b], line.kind == "confounded"
        if i == j:
            path, spot = geometry.loop(i)
            lines.append(replace(line, path=path, spot=spot if line.caption else None))
            continue
        route = geometry.route(*((j, i) if has_two_heads and dag[j, i] else (i, j)), has_two_heads)
        lines.append(replace(line, path=path_through(route)))
        if is_captioned and not line.is_spare:
            routes[len(lines) - 1] = route
    for k, found in zip(routes, geometry.caption_spots(list(routes.values()), [lines[k].half_width for k in routes])):
        lines[k] = replace(lines[k], spot=found)

    factors = [own for own in hidden_causes if len(own.members) > 2]
    nodes = [
        {
            **{"name": name, "place": index[name], "label": label, "x": round(x), "y": round(y), "width": round(width)},
            "factors": " ".join(f"F{k}" for k, own in enumerate(factors, 1) if name in own.members),
        }
        for name, label, x, y, width in zip(variables, labels, geometry.xs, geometry.ys, geometry.widths)
    ]
    legend, width = _legend(lines, factors), max(geometry.width, _LEGEND_COLUMN + MARGIN)
    rows = -(-len(legend) // ((width - MARGIN) // _LEGEND_COLUMN))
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
