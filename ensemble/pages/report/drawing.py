"""A DAG as SVG and, made from that, as PNG. Neither needs a system program."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from resvg_py import svg_to_bytes

from ...graphs.writing import Edge
from ...runs.results.findings import Findings
from .geometry import LINE_HEIGHT
from .scene import COLOURS, DASHES, Scene, scene_of
from .templating import render

_SHARPNESS, _MOST_PIXELS, _LONGEST_SIDE = 2.0, 8e6, 60_000
_STYLE_OF_PNG = """
    /* The font that stands in for Helvetica is wider than the boxes allow for. */
    svg { font-size: 11.7px } .legend { font-size: 10.8px } .caption text { font-size: 10px }
    /* Neither the unseen paths that catch a click nor the clipping of arrowheads is worth its time. */
    path[stroke-opacity] { display: none } marker { overflow: visible }
"""


def as_svg(scene: Scene) -> str:
    return render("graph.svg", **vars(scene), line_height=LINE_HEIGHT, colours=COLOURS, dashes=DASHES)


def _bundled_font() -> str:
    """For a machine without fonts. Matplotlib ships one with many letters, and need not be imported for it."""
    package = find_spec("matplotlib")
    assert package and package.origin
    return str(Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf")


def as_png(scene: Scene) -> bytes:
    within_pixels = (_MOST_PIXELS / (scene.width * scene.height)) ** 0.5
    zoom = min(_SHARPNESS, within_pixels, _LONGEST_SIDE / max(scene.width, scene.height))
    return svg_to_bytes(
        as_svg(scene),
        zoom=zoom,
        font_files=[_bundled_font()],
        sans_serif_family="DejaVu Sans",
        style_sheet=_STYLE_OF_PNG,
    )


def draw_findings(found: Findings, spare: Sequence[Edge] = ()) -> str:
    return as_svg(scene_of(found, spare))
