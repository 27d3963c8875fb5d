"""A DAG as PNG, for programs that take no SVG."""

import io
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ...text import printable
from .geometry import HALF_HEIGHT
from .scene import COLOURS, DASHES, Scene

_SHARPNESS, _MOST_PIXELS = 2.0, 8e6
_SMOOTHING = 2  # Pillow's lines have hard edges, so all is drawn larger and then reduced
_INK = "#14212e"
_NARROWER = 0.9  # this font is wider than the one that boxes are measured for
_STEPS = np.linspace(0, 1, 25)[:, None]  # along one curve


@cache
def _font(size: float) -> ImageFont.FreeTypeFont:
    """Matplotlib ships one with many letters, and need not be imported for it."""
    package = find_spec("matplotlib")
    assert package and package.origin
    return ImageFont.truetype(str(Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"), max(size, 1))


def _points(path: str) -> np.ndarray:
    """Of a start and cubic curves. A lower-case curve is relative to the start."""
    points = np.array(re.findall(r"-?\d+", path), float).reshape(-1, 2)
    if "c" in path:
        points[1:] += points[0]
    return points


def _along(points: np.ndarray) -> np.ndarray:
    """Points on the cubic Bézier curves with these control points."""
    weights = np.hstack([(1 - _STEPS) ** 3, 3 * _STEPS * (1 - _STEPS) ** 2, 3 * _STEPS**2 * (1 - _STEPS), _STEPS**3])
    return np.vstack([weights @ points[first : first + 4] for first in range(0, len(points) - 1, 3)])


def _dashed(line: np.ndarray, dash: float, gap: float) -> np.ndarray:
    """Dashes x 2 ends x 2."""
    distance = np.r_[0, np.linalg.norm(np.diff(line, axis=0), axis=1).cumsum()]
    ends = np.arange(0, distance[-1], dash + gap)[:, None] + [0, dash]
    return np.stack([np.interp(ends, distance, coordinate) for coordinate in line.T], axis=-1)


class _Canvas:
    """In the units of the scene."""

    def __init__(self, scene: Scene) -> None:
        fitting = (_MOST_PIXELS / (scene.width * scene.height)) ** 0.5, 60_000 / max(scene.width, scene.height)
        self._scale = _SMOOTHING * min(_SHARPNESS, *fitting)
        self.image = Image.new("RGB", (int(scene.width * self._scale), int(scene.height * self._scale)), "white")
        self._draw = ImageDraw.Draw(self.image)

    def _pixels(self, points: object) -> list[float]:
        return (np.ravel(np.asarray(points)) * self._scale).tolist()

    def write(self, x: float, y: float, text: str, size: float, colour: str = _INK, anchor: str = "mm") -> None:
        text, font = printable(text).replace("\n", " "), _font(round(_NARROWER * size * self._scale))
        spot = x * self._scale, y * self._scale
        if colour != _INK:
            self._draw.rectangle(self._draw.textbbox(spot, text, font, anchor), "white")
        self._draw.text(spot, text, colour, font, anchor)

    def box(self, x: float, y: float, width: float) -> None:
        corners = self._pixels([x - width / 2, y - HALF_HEIGHT, x + width / 2, y + HALF_HEIGHT])
        self._draw.rounded_rectangle(corners, 6 * self._scale, "#eef4fa", "#5b7c9c", max(round(self._scale), 1))

    def stroke(self, kind: str, points: np.ndarray, width: float) -> None:
        line = _along(points)
        for part in _dashed(line, *DASHES[kind]) if kind in DASHES else [line]:
            self._draw.line(self._pixels(part), COLOURS[kind], max(round(width * self._scale), 1))
        for ordered in {"unresolved": [], "confounded": [points, points[::-1]]}.get(kind, [points]):
            end = ordered[-1]
            along = next((end - point for point in ordered[::-1] if (point != end).any()), np.array([1.0, 0.0]))
            along = along / np.linalg.norm(along)
            across = 4 * along[::-1] * [1, -1]
            corners = [end + 7 * along, end - 2 * along + across, end - 2 * along - across]
            self._draw.polygon(self._pixels(corners), COLOURS[kind])


def as_png(scene: Scene) -> bytes:
    canvas = _Canvas(scene)
    for line in scene.lines:
        canvas.stroke(line.kind, _points(line.path), scene.pen * (0.4 + 1.4 * line.probability))
    for line in scene.lines:
        if line.spot:
            canvas.write(*line.spot, line.caption, 11, COLOURS[line.kind])
    for node in scene.nodes:
        canvas.box(node.x, node.y, node.width)
        canvas.write(node.x, node.y, node.label, 13)
        if node.factors:
            canvas.write(
                node.x - node.width / 2, node.y - HALF_HEIGHT - 6, node.factors, 10, COLOURS["confounded"], "lm"
            )
    for kind, words, x, y in scene.legend:
        if kind in COLOURS:
            canvas.stroke(kind, np.linspace([x + 6, y], [x + 30, y], 4), 1.8)
        elif kind != "factor":
            canvas.write(x + 20, y, kind, 12)
        canvas.write(x + 46, y, words, 12, anchor="lm")
    content = io.BytesIO()
    canvas.image.reduce(_SMOOTHING).save(content, "png", compress_level=3)
    return content.getvalue()
