"""The shape of a numeric cause's effect, where one slope does not describe it: its dose-response curve."""

import math
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ..stats.estimates import Estimate
from .details import Line, Shape, Stretch

_QUANTILES = np.linspace(0.04, 0.96, 9)
_LEAST_TURN = 0.15  # of the curve's range

Change = Callable[[float, float], Estimate]  # the effect of changing the cause from one value to another


def _doses(cause: np.ndarray) -> list[float]:
    """Round values across the cause's range, without its tails."""
    values = np.quantile(cause, _QUANTILES, method="nearest")
    digits = 1 - math.floor(math.log10(np.ptp(values) / 2 or 1))
    return np.unique(np.round(values, digits).clip(cause.min(), cause.max()) + 0.0).tolist()


def _turns(doses: list[float], heights: np.ndarray, change: Change) -> list[int]:
    """The lowest and the highest point, if the curve clearly goes back on both sides of it."""

    def is_clear(start: int, end: int) -> bool:
        step = change(doses[start], doses[end])
        return abs(step.value) > max(step.margin, _LEAST_TURN * np.ptp(heights))

    last = len(doses) - 1
    extremes = sorted({int(heights.argmin()), int(heights.argmax())} - {0, last})
    return [place for place in extremes if is_clear(0, place) and is_clear(place, last)]


def _bend(doses: list[float], heights: np.ndarray) -> int:
    """The inner point that lies furthest from the straight line between the ends."""
    line = np.interp(doses, [doses[0], doses[-1]], [heights[0], heights[-1]])
    return 1 + int(np.abs(heights - line)[1:-1].argmax())


def shape_of(cause: np.ndarray, change: Change) -> Shape | None:
    """None if the cause has too few common values for a curve."""
    doses = _doses(cause)
    if len(doses) < 3:
        return None
    steps = [Estimate(0.0, 0.0, 1.0), *(change(doses[0], dose) for dose in doses[1:])]
    heights = np.array([step.value for step in steps])
    turns = _turns(doses, heights, change)
    ends = [doses[place] for place in (0, *(turns or [_bend(doses, heights)]), -1)]
    low, high = ([step.interval[end] for step in steps] for end in (0, 1))
    return Shape(
        stretches=[Stretch(start, end, change(start, end).value) for start, end in pairwise(ends)],
        turns=bool(turns),
        curve=Line("", doses, heights.tolist(), "line", low, high),
    )
