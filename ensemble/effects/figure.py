"""An effect as a Matplotlib figure."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..text import number, printable

BLUE, ORANGE = "#1f4e79", "#b04e08"
# Names are text, also where they hold dollar signs.
STYLE: Any = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": "medium",
}


class Bar(NamedTuple):
    label: str
    estimate: float
    low: float = math.nan
    high: float = math.nan


def wrapped(text: str, width: int = 50) -> str:
    return textwrap.fill(printable(text), width, max_lines=3, placeholder="…")


def _forest(axes: Axes, bars: Sequence[Bar]) -> None:
    ends = np.array([0, *(value for bar in bars for value in bar[1:])])
    ends = ends[np.isfinite(ends)]
    margin = 0.15 * (np.ptp(ends) or 1)
    axes.set_xlim(ends.min() - margin, ends.max() + margin)
    for row, bar in enumerate(bars):
        colour = ORANGE if math.isnan(bar.low) else BLUE
        axes.plot(np.clip([bar.low, bar.high], *axes.get_xlim()), [row, row], color=colour)
        axes.plot(bar.estimate, row, "o", color=colour)
        text = "no estimate" if math.isnan(bar.estimate) else number(bar.estimate, "+")
        axes.annotate(text, (np.nan_to_num(bar.estimate), row), (0, 7), textcoords="offset points", ha="center")
    axes.axvline(0, color="grey", linewidth=0.8)
    axes.set_yticks(range(len(bars)), [wrapped(bar.label, 32) for bar in bars])
    axes.set_ylim(len(bars) - 0.4, -0.7)


@rc_context(STYLE)
def forest_figure(
    change: str,
    measure: str,
    bars: Sequence[Bar],
    overlap: tuple[list[float], list[int], list[int]] | None,
    reference: tuple[str, str | None],
) -> Figure:
    """`overlap` has the bins' edges and both arms' counts. `reference` is the cause, and its reference value."""
    figure = Figure((10.5 if overlap else 6.5, max(2.8, 1.4 + 0.55 * len(bars))), layout="constrained")
    forest, *others = figure.subplots(1, 2 if overlap else 1, squeeze=False)[0]
    _forest(forest, bars)
    forest.set(title=wrapped(change), xlabel=wrapped(f"change in {measure}, with its 95% interval"))
    if overlap:
        edges, before, after = overlap
        cause, value = reference
        others[0].stairs(after, edges, fill=True, color=BLUE, label="treated rows")
        others[0].stairs(
            -np.array(before), edges, fill=True, color=ORANGE, label=wrapped(f"rows with {cause} = {value}")
        )
        others[0].yaxis.set_major_formatter(lambda count, _: f"{abs(count):,.0f}")
        others[0].set(title="Overlap of the two groups", ylabel="rows")
        others[0].set_xlabel("propensity score (probability of treatment)")
        others[0].legend(frameon=False)
    return figure
