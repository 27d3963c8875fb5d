"""A DAG as PNG, for programs that take no SVG."""

from __future__ import annotations

import io
import re
import warnings
from typing import TYPE_CHECKING

import numpy as np

from ..text import printable
from .geometry import HALF_HEIGHT
from .scene import COLOURS, DASHES, Scene

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHARPNESS, _MOST_PIXELS = 2.0, 8e6
_INK = "#14212e"
_NARROWER = 0.9  # Matplotlib's own font is wider than the one that boxes are measured for


def _points(path: str) -> np.ndarray:
    """Of a start and cubic curves. A lower-case curve is relative to the start."""
    points = np.array(re.findall(r"-?\d+", path), float).reshape(-1, 2)
    if "c" in path:
        points[1:] += points[0]
    return points


def _stroke(axes: Axes, kind: str, points: np.ndarray, width: float) -> None:
    from matplotlib.patches import PathPatch, Polygon
    from matplotlib.path import Path

    dashes = (0, tuple(length / width for length in DASHES[kind])) if kind in DASHES else "solid"
    curve = Path(points, [Path.MOVETO, *[Path.CURVE4] * (len(points) - 1)])
    axes.add_artist(PathPatch(curve, fill=False, color=COLOURS[kind], linewidth=width, linestyle=dashes))
    for ordered in {"unresolved": [], "confounded": [points, points[::-1]]}.get(kind, [points]):
        end = ordered[-1]
        along = next((end - point for point in ordered[::-1] if (point != end).any()), np.array([1.0, 0.0]))
        along = along / np.linalg.norm(along)
        across = 4 * along[::-1] * [1, -1]
        corners = [end + 7 * along, end - 2 * along + across, end - 2 * along - across]
        axes.add_artist(Polygon(corners, color=COLOURS[kind], linewidth=0))


def as_png(scene: Scene) -> bytes:
    # Matplotlib takes a while to import.
    from matplotlib.figure import Figure
    from matplotlib.patches import FancyBboxPatch

    figure = Figure((scene.width / 72, scene.height / 72))  # so that a point is a unit of the scene
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, scene.width), ylim=(scene.height, 0))
    axes.set_axis_off()

    def write(x: float, y: float, text: str, size: float, colour: str = _INK, side: str = "center") -> None:
        paper = {"facecolor": "white", "linewidth": 0, "pad": 0.5} if colour != _INK else None
        style = {"size": _NARROWER * size, "color": colour, "ha": side, "va": "center", "bbox": paper}
        axes.text(x, y, printable(text).replace("\n", " "), style, parse_math=False)

    for line in scene.lines:
        _stroke(axes, line.kind, _points(line.path), scene.pen * (0.4 + 1.4 * line.probability))
        if line.spot:
            write(*line.spot, line.caption, 11, COLOURS[line.kind])
    for node in scene.nodes:
        corner = (node.x - node.width / 2, node.y - HALF_HEIGHT)
        rounded = "round,pad=0,rounding_size=6"
        axes.add_artist(FancyBboxPatch(corner, node.width, 2 * HALF_HEIGHT, rounded, fc="#eef4fa", ec="#5b7c9c"))
        write(node.x, node.y, node.label, 13)
        if node.factors:
            write(corner[0], corner[1] - 6, node.factors, 10, COLOURS["confounded"], "left")
    for kind, words, x, y in scene.legend:
        if kind in COLOURS:
            _stroke(axes, kind, np.linspace([x + 6, y], [x + 30, y], 4), 1.8)
        elif kind != "factor":
            write(x + 20, y, kind, 12)
        write(x + 46, y, words, 12, side="left")
    scale = min(
        _SHARPNESS, (_MOST_PIXELS / (scene.width * scene.height)) ** 0.5, 60_000 / max(scene.width, scene.height)
    )
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG has such letters
        figure.savefig(content, format="png", dpi=72 * scale, metadata={"Software": None})
    return content.getvalue()
