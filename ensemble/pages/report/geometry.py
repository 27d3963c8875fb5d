"""Where the boxes, lines and captions of a drawing go."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...graphs.layout import lay_out

MARGIN = 24
LINE_HEIGHT, _PADDING = 15, 11
_BETWEEN_BOXES = 14
_USUAL_WIDTH = 1000  # pixels, within which the layers come closer before the drawing widens
_LOOP = 20
_HALF_CAPTION = 7
_ROOMY_LINES = 8  # this many fit between two layers; each further line widens the gap
_MOST_COVERED = 4  # points of other lines under a caption, in a dense drawing

Point = tuple[float, float]


def _width(label: str) -> float:
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in label)
    return 16 + 7.4 * len(label) + 2.2 * sum(letter.isupper() for letter in label) + 7 * wide


def path_through(points: Sequence[Point]) -> str:
    path = f"M{points[0][0]:.0f} {points[0][1]:.0f}"
    for (x0, y0), (x1, y1) in pairwise(points):
        middle = (x0 + x1) / 2
        path += f"C{middle:.0f} {y0:.0f} {middle:.0f} {y1:.0f} {x1:.0f} {y1:.0f}"
    return path


def _along(points: Sequence[Point]) -> np.ndarray:
    """Points on `path_through`, a few pixels apart."""
    found = []
    for (x0, y0), (x1, y1) in pairwise(points):
        t = np.linspace(0, 1, 2 + int(np.hypot(x1 - x0, y1 - y0) / 5))
        # The cubic Bezier curve with control points (middle, y0) and (middle, y1).
        x = x0 + (x1 - x0) * (t**3 + 1.5 * t * (1 - t))
        y = y0 + (y1 - y0) * t**2 * (3 - 2 * t)
        found.append(np.column_stack([x, y]))
    return np.vstack(found)


def _points_covered(spots: np.ndarray, half_size: np.ndarray, points: np.ndarray) -> np.ndarray:
    """How many of the points a caption would cover, at each spot."""
    reach = half_size + 2
    near = points[((points > spots.min(axis=0) - reach) & (points < spots.max(axis=0) + reach)).all(axis=1)]
    across, down = (np.abs(spots[:, None, axis] - near[:, axis]) < reach[axis] for axis in (0, 1))
    return (across & down).sum(axis=1)


class Geometry:
    def __init__(
        self, labels: Sequence[Sequence[str]], dag: np.ndarray, tiers: Sequence[Sequence[int]], has_loops: bool
    ) -> None:
        """Each label is given as its lines."""
        self._dag = dag
        self.heights = np.array([_PADDING + LINE_HEIGHT * len(lines) for lines in labels])
        self._layout = lay_out(dag, (self.heights + _BETWEEN_BOXES).tolist(), tiers)
        layer = self._layout.layer
        heights = np.array(self._layout.height)
        self.widths = np.array([max(_width(line.rstrip()) for line in lines) for lines in labels])
        self._columns = np.zeros(max(layer) + 1)
        np.maximum.at(self._columns, layer[: len(labels)], self.widths)
        # A series has longer captions, often two between one pair.
        gap = 170 if has_loops else int(np.clip((_USUAL_WIDTH - self._columns.sum()) / len(self._columns), 62, 170))
        sources, targets = (np.array(layer)[ends] for ends in np.nonzero(dag))
        arriving = [np.sum((sources < column) & (targets >= column)) for column in range(len(self._columns))]
        gaps = gap + np.clip(4 * (np.array(arriving) - _ROOMY_LINES), 0, 90)
        centres = MARGIN + np.cumsum(self._columns + gaps) - self._columns / 2 - gap
        stretch = np.clip(0.4 * centres[-1] / max(heights.max(), 1), 1, 1.9)  # a long, flat graph has room to spare
        half_box = self.heights.max() / 2
        top = MARGIN / 2 + half_box
        if has_loops:
            stretch = max(stretch, 1.6)
            top += _LOOP
        self.xs, self.ys = centres[layer], stretch * heights + top
        self.width = round(centres[-1] + self._columns[-1] / 2 + 2 * MARGIN)
        self.height = round(self.ys.max() + half_box + MARGIN / 2)

    def route(self, i: int, j: int, has_two_heads: bool = False) -> list[Point]:
        dag = self._dag
        layout = self._layout
        xs = self.xs
        ys = self.ys
        widths = self.widths
        if xs[i] == xs[j]:
            edge = xs[i] + self._columns[layout.layer[i]] / 2 + 24
            return [(xs[i] + widths[i] / 2, ys[i]), (edge, (ys[i] + ys[j]) / 2), (xs[j] + widths[j] / 2 + 7, ys[j])]
        bends = layout.routes.get((i, j)) or layout.routes.get((j, i), [])[::-1]
        # Arrows reach a variable side by side, in the order in which they come.
        parents = np.flatnonzero(dag[:, j]).tolist()
        last_stops = [(layout.routes[parent, j] or [parent])[-1] for parent in parents]
        arrivals = sorted(ys[stop] for stop in last_stops)
        last_stop = bends[-1] if bends else i
        place = np.searchsorted(arrivals, ys[last_stop]) - (len(arrivals) - 1) / 2
        spacing = min(7, 22 / max(len(arrivals), 1))
        end = ys[j] + np.clip(place * spacing, -10, 10)
        side = np.sign(xs[j] - xs[i])

        def across(item: int) -> list[Point]:
            half = side * self._columns[layout.layer[item]] / 2
            return [(xs[item] - half, ys[item]), (xs[item] + half, ys[item])]

        start = ys[i] - 9 if has_two_heads else ys[i]
        inset = 7 if has_two_heads else 0
        points = [(xs[i] + side * (widths[i] / 2 + inset), start), (across(i)[1][0] + side * 1.3 * inset, start)]
        points += [point for bend in bends for point in across(bend)]
        points += [(across(j)[0][0] - side * 9, end), (xs[j] - side * (widths[j] / 2 + 7), end)]
        if dag[j, i]:  # an arrow that runs back keeps clear of the one that runs forward
            return [(x, y + 10) for x, y in points[:-2]] + [(x, ys[j] + 10) for x, _ in points[-2:]]
        return points

    def loop(self, node: int) -> tuple[str, Point]:
        """The path of an arrow from a variable's own past, and the place of its caption."""
        x, y = self.xs[node], self.ys[node] - self.heights[node] / 2
        return f"M{x - 10:.0f} {y:.0f}c-6 -24 26 -24 20 -7", (x + 40, y - 12)

    def caption_spots(self, routes: Sequence[Sequence[Point]], half_widths: Sequence[float]) -> list[Point | None]:
        """On each line, the spot that other lines come least near to. None where it would cover a box or a caption."""
        lines = [_along(route) for route in routes]
        everywhere = np.vstack([np.empty((0, 2)), *lines])
        count = len(self.widths)
        # One row per box: x, y, half its width, half its height.
        taken = np.column_stack([self.xs[:count], self.ys[:count], self.widths / 2 + 10, self.heights / 2])
        spots: list[Point | None] = []
        for line, half_width in zip(lines, half_widths):
            size = np.array([half_width, _HALF_CAPTION])
            tried = line[:: 1 + len(line) // 40]
            is_apart = np.abs(tried[:, None] - taken[:, :2]) > size + taken[:, 2:] + 1  # spots x boxes x 2
            free = tried[is_apart.any(axis=2).all(axis=1)]
            if not (half_width and len(free)):
                spots.append(None)
                continue
            crowding = _points_covered(free, size, everywhere) - _points_covered(free, size, line)
            off_centre = np.linalg.norm(free - line[len(line) // 2], axis=1)
            if crowding.min() > _MOST_COVERED and len(lines) > 3 * _ROOMY_LINES:  # it could be read as another line's
                spots.append(None)
                continue
            x, y = free[np.argmin(crowding + off_centre / 1000)]
            taken = np.vstack([taken, [x, y, *size]])
            spots.append((x, y))
        return spots
