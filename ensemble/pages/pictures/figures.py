"""The evidence on a pair as a Matplotlib figure. Unlike a report, it may show the rows themselves."""

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...data.series.table import SeriesTable
from ...data.tables.table import Table
from ...effects.figure import BLUE, ORANGE, STYLE, wrapped
from ...effects.question import place_of
from ...effects.restating import restated
from ...errors import InputError
from ...runs.results.findings import Findings
from .chart import Chart
from .pairs import PairPictures
from .series import SeriesPictures

_COLOURS = (BLUE, ORANGE, "#1b6e2f", "#7b3fa0")
_MOST_DOTS, _MOST_POINTS = 2000, 3000


def _draw(axes: Axes, chart: Chart) -> None:
    for number, (curve, colour) in enumerate(zip(chart.curves, _COLOURS)):
        middle, low, high = (np.array(part, float) for part in (curve.middle, curve.low, curve.high))
        if chart.xs:
            xs = np.array(chart.xs, float)
            axes.plot(xs, middle, color=colour, label=wrapped(curve.label), linewidth=1.8 if len(low) else 1)
            if len(low):
                axes.fill_between(xs, low, high, color=colour, alpha=0.2, linewidth=0)
        else:
            xs = np.arange(len(middle)) + 0.12 * (number - (len(chart.curves) - 1) / 2)
            axes.vlines(xs, low, high, color=colour, linewidth=4, alpha=0.5)
            axes.plot(xs, middle, "o", color=colour, label=wrapped(curve.label))
    if chart.xs and chart.labels:
        axes.set_xticks([0, len(chart.xs) - 1], chart.labels)
    elif chart.labels:
        is_crowded = sum(map(len, chart.labels)) > 40
        axes.set_xticks(
            range(len(chart.labels)), [wrapped(label, 16) for label in chart.labels], rotation=45 * is_crowded
        )
        axes.set_xlim(-0.6, len(chart.labels) - 0.4)
    first, *others = chart.curves
    y_title = f"{chart.y_title} = {first.label}" if first.label and not others else chart.y_title
    axes.set(title=wrapped(chart.title), xlabel=wrapped(chart.x_title), ylabel=wrapped(y_title, 36))
    if others:
        axes.legend()


def _of_a_series(found: Findings, table: SeriesTable, cause: int, outcome: int) -> Figure:
    pictures = SeriesPictures(found, table)
    names = dict.fromkeys(found.variables[place] for place in (cause, outcome))
    traces = [chart for name in names for chart in pictures.trace(name, 1, _MOST_POINTS)]
    lower = [pictures.lags(cause, outcome), *pictures.response(cause, outcome)]
    figure = Figure((9, 3 + 1.8 * len(traces)), layout="constrained")
    grid = figure.add_gridspec(len(traces) + 1, len(lower), height_ratios=[1] * len(traces) + [1.8])
    for row, chart in enumerate(traces):
        _draw(figure.add_subplot(grid[row, :]), chart)
    for column, chart in enumerate(lower):
        axes = figure.add_subplot(grid[-1, column])
        _draw(axes, chart)
        axes.axhline(0, color="grey", linewidth=0.8)
        axes.set_ylim(None if column else (0, 1.05))
    return figure


def _of_a_table(found: Findings, table: Table, cause: int, outcome: int) -> Figure:
    pair = PairPictures(table, found.decision.dag).of(cause, outcome)
    if not pair.charts:
        raise InputError(f"too few rows have both {table.variables[cause]!r} and {table.variables[outcome]!r}")
    figure = Figure((4.8 * len(pair.charts), 3.8), layout="constrained")
    panels = figure.subplots(1, len(pair.charts), sharey=True, squeeze=False)[0]
    rng = np.random.default_rng(0)
    dots = rng.permutation(len(pair.x))[:_MOST_DOTS]
    jitter = 0 if pair.charts[0].xs else rng.uniform(-0.25, 0.25, len(dots))
    for axes, y in zip(panels, pair.ys):
        axes.plot(pair.x[dots] + jitter, y[dots], ".", color="grey", alpha=0.3, markersize=3)
    for axes, chart in zip(panels, pair.charts):
        _draw(axes, chart)
    figure.supxlabel(pair.charts[0].note, size="small")
    return figure


@rc_context(STYLE)
def evidence_figure(found: Findings, table: Table, a: str, b: str) -> Figure:
    if isinstance(table, SeriesTable):
        a, b = map(found.run.design.whole_of, (a, b))
    found, table, _ = restated(found, table, a, b)
    cause, outcome = place_of(a, table), place_of(b, table)
    if isinstance(table, SeriesTable) and {a, b} <= found.run.design.lags.keys():
        return _of_a_series(found, table, cause, outcome)
    if cause == outcome:
        raise InputError(f"a picture needs two different variables; got {a!r} twice")
    return _of_a_table(found, table, cause, outcome)
