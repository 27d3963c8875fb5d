"""A DAG as SVG, with no system program."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ..graphs.graph import Graph
from ..graphs.layout import lay_out
from ..graphs.writing import Edge
from .templating import render

_MARGIN, _HALF_HEIGHT, _LONGEST_LABEL = 24, 13, 24
_LABELLED_EDGES = 45  # with more, numbers on the edges would hide them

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


def draw(variables: Sequence[str], edges: Sequence[Edge], hidden: Sequence[Edge] = ()) -> str:
    """`hidden` edges take no part in the layout, and stay invisible until a script shows them."""
    dag = Graph.from_edges([edge[:2] for edge in edges], variables).matrix
    layout, place = lay_out(dag), {name: i for i, name in enumerate(variables)}
    widths = [_width(_label(name)) for name in variables]
    column_widths = np.zeros(max(layout.layer) + 1)
    np.maximum.at(column_widths, layout.layer[: len(variables)], widths)
    gap = 62 if len(variables) <= 50 else 80
    centres = _MARGIN + np.cumsum(column_widths + gap) - column_widths / 2 - gap
    stretch = np.clip(0.4 * centres[-1] / max(*layout.height, 1), 1, 1.9)  # a long, flat graph has room to spare
    xs, ys = centres[layout.layer], stretch * np.array(layout.height) + _MARGIN

    def route(i: int, j: int) -> list[Point]:
        bends = layout.routes.get((i, j), [])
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
        return [*points, (across(j)[0][0] - side * 9, end), (xs[j] - side * (widths[j] / 2 + 7), end)]

    lines = []
    for number, edge in enumerate([*edges, *hidden]):
        points = route(place[edge.source], place[edge.target])
        (x0, y0), (x1, y1) = points[-4:-2] if len(points) > 4 else points[-3:-1]  # a flat stretch, if there is one
        is_labelled = number < len(edges) <= _LABELLED_EDGES and edge.probability < 0.995
        lines.append(
            {
                "edge": edge,
                "ends": (place[edge.source], place[edge.target]),
                "path": _curve(points),
                "hidden": number >= len(edges),
                "label": (round((x0 + x1) / 2), round((y0 + y1) / 2) + 4) if is_labelled else None,
            }
        )
    nodes = [
        {"name": name, "label": _label(name), "x": round(x), "y": round(y), "width": round(width)}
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
