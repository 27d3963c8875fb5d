"""A DAG as SVG, with no system program. A series is drawn as its summary graph, with lags on the arrows."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..graphs.layout import lay_out
from ..graphs.orientation import without_cycles
from ..graphs.writing import Edge
from ..knowledge.design import Design
from .templating import render

_MARGIN, _HALF_HEIGHT, _LONGEST_LABEL, _LOOP = 24, 13, 24, 20
_LABELLED_EDGES = 45  # with more, numbers on the edges would hide them

_PLAIN = Design()

Point = tuple[float, float]


def _label(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "\u2026"


def _width(label: str) -> float:
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in label)
    return 16 + 7.4 * len(label) + 2.2 * sum(letter.isupper() for letter in label) + 7 * wide


def _curve(points: Sequence[Point]) -> str:
    path = f"M{points[0][0]:.0f} {points[0][1]:.0f}"
    for (x0, y0), (x1, y1) in pairwise(points):
        middle = (x0 + x1) / 2
        path += f"C{middle:.0f} {y0:.0f} {middle:.0f} {y1:.0f} {x1:.0f} {y1:.0f}"
    return path


def _arrows(edges: Sequence[Edge], design: Design) -> dict[tuple[str, str], list[Edge]]:
    """One arrow stands for a link at all its lags. The most probable comes first, and is the one that a click opens."""
    arrows: dict[tuple[str, str], list[Edge]] = {}
    for edge in edges:
        arrows.setdefault((design.origin(edge.source)[0], edge.target), []).append(edge)
    return arrows


def _unfolded(arrows: dict[tuple[str, str], list[Edge]], place: dict[str, int]) -> np.ndarray:
    """A DAG to lay out, in which an arrow that closes a cycle across time is turned round."""
    weights = np.zeros((len(place),) * 2)
    for (source, target), edges in arrows.items():
        weights[place[source], place[target]] = (1 + edges[0].probability) * (source != target)
    dag, closing = without_cycles(weights)
    for source, target in closing:
        dag[target, source] = 1
    return dag


def _caption(edges: Sequence[Edge], design: Design) -> str:
    if design.past and edges[0].source not in design.contexts:
        return "lag " + ", ".join(map(str, sorted(design.origin(edge.source)[1] for edge in edges)))
    return f"{edges[0].probability:.2f}" if edges[0].probability < 0.995 else ""


def draw(names: Sequence[str], edges: Sequence[Edge], design: Design = _PLAIN, hidden: Sequence[Edge] = ()) -> str:
    """`hidden` edges take no part in the layout, and stay invisible until a script shows them."""
    variables, arrows = [name for name in names if name not in design.past], _arrows(edges, design)
    spare = {ends: own for ends, own in _arrows(hidden, design).items() if ends not in arrows}
    place, index = ({name: i for i, name in enumerate(own)} for own in (variables, names))
    dag = _unfolded(arrows, place)
    layout = lay_out(dag)
    widths = [_width(_label(name)) for name in variables]
    column_widths = np.zeros(max(layout.layer) + 1)
    np.maximum.at(column_widths, layout.layer[: len(variables)], widths)
    gap = 62 if len(variables) <= 50 else 80
    centres = _MARGIN + np.cumsum(column_widths + gap) - column_widths / 2 - gap
    stretch = np.clip(0.4 * centres[-1] / max(*layout.height, 1), 1, 1.9)  # a long, flat graph has room to spare
    stretch, top = (max(stretch, 1.6), _MARGIN + _LOOP) if design.past else (stretch, _MARGIN)  # and loops need it
    xs, ys = centres[layout.layer], stretch * np.array(layout.height) + top

    def route(i: int, j: int) -> list[Point]:
        bends = layout.routes.get((i, j)) or layout.routes.get((j, i), [])[::-1]
        # Arrows reach a variable side by side, in the order in which they come.
        arrivals = sorted(ys[(layout.routes[k, j] or [k])[-1]] for k in np.flatnonzero(dag[:, j]).tolist())
        own = ys[(bends or [i])[-1]]
        shift = (np.searchsorted(arrivals, own) - (len(arrivals) - 1) / 2) * min(7, 22 / max(len(arrivals), 1))
        side = 1 if xs[j] > xs[i] else -1
        if xs[i] == xs[j]:
            edge = xs[i] + column_widths[layout.layer[i]] / 2 + 24
            return [(xs[i] + widths[i] / 2, ys[i]), (edge, (ys[i] + ys[j]) / 2), (xs[j] + widths[j] / 2 + 7, ys[j])]

        def across(item: int) -> list[Point]:
            half = side * column_widths[layout.layer[item]] / 2
            return [(xs[item] - half, ys[item]), (xs[item] + half, ys[item])]

        end = ys[j] + np.clip(shift, -10, 10)
        points = [(xs[i] + side * widths[i] / 2, ys[i]), across(i)[1], *(p for bend in bends for p in across(bend))]
        points += [(across(j)[0][0] - side * 9, end), (xs[j] - side * (widths[j] / 2 + 7), end)]
        # An arrow that runs back keeps clear of the one that runs forward.
        return (
            [(x, ys[j] + 10 if k >= len(points) - 2 else y + 10) for k, (x, y) in enumerate(points)]
            if dag[j, i]
            else points
        )

    lines = []
    for (source, target), own in (arrows | spare).items():
        if source == target:
            x, y = xs[place[source]], ys[place[source]] - _HALF_HEIGHT
            path, spot = f"M{x - 10:.0f} {y:.0f}c-6 -24 26 -24 20 -7", (x + 38, y - 10)
        else:
            points = route(place[source], place[target])
            (x0, y0), (x1, y1) = points[-4:-2] if len(points) > 4 else points[-3:-1]  # a flat stretch, if there is one
            path, spot = _curve(points), ((x0 + x1) / 2, (y0 + y1) / 2)
        is_drawn = (source, target) in arrows
        lines.append(
            {
                "edge": own[0],
                "ends": (index[own[0].source], index[target]),
                "path": path,
                "hidden": not is_drawn,
                "caption": _caption(own, design) if is_drawn and len(arrows) <= _LABELLED_EDGES else "",
                "spot": (round(spot[0]), round(spot[1]) + 4),
            }
        )
    nodes = [
        {"name": name, "place": index[name], "label": _label(name), "x": round(x), "y": round(y), "width": round(width)}
        for name, x, y, width in zip(variables, xs, ys, widths)
    ]
    width = round(centres[-1] + column_widths[-1] / 2 + 2 * _MARGIN)
    return render(
        "graph.svg",
        nodes=nodes,
        lines=lines,
        half=_HALF_HEIGHT,
        pen=1.0 if len(edges) < 80 else 0.65,
        width=width,
        height=round(ys.max() + _MARGIN),
    )
