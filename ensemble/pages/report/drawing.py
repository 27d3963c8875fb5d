"""A DAG as SVG, with no system program."""

from collections.abc import Sequence

from ...graphs.writing import Edge
from ...runs.results.findings import Findings
from .geometry import HALF_HEIGHT
from .scene import COLOURS, DASHES, Scene, scene_of
from .templating import render


def as_svg(scene: Scene) -> str:
    return render("graph.svg", **vars(scene), half=HALF_HEIGHT, colours=COLOURS, dashes=DASHES)


def draw_findings(found: Findings, spare: Sequence[Edge] = ()) -> str:
    return as_svg(scene_of(found, spare))
