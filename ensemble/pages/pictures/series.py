"""Two variables of a series: their time plots, the probability of each lag, and the impulse response."""

from functools import cached_property

import numpy as np
import pandas as pd

from ...data.designs.levels import unit_means
from ...data.samples.views import with_numeric_columns
from ...data.series.table import SeriesTable
from ...data.tables.table import FEWEST_NAMED, Table
from ...effects.contrast import in_units
from ...effects.draws import draws_of
from ...effects.response import response_frame, usual_horizon
from ...errors import InputError
from ...runs.results.findings import Findings
from .chart import Chart, Curve, rounded

_MOST_POINTS = 150


def response_chart(frame: pd.DataFrame, cause: str, outcome: str) -> Chart:
    curve = Curve("", rounded(frame.estimate), rounded(frame.low), rounded(frame.high))
    title = f"Response to one more unit of {cause} at one step"
    x_title = "steps later" + "".join(f" (one is {step})" for step in frame.delay[1:2])
    return Chart(title, x_title, f"change in {outcome}", [curve], rounded(frame.lag), note="With 95% intervals.")


class SeriesPictures:
    def __init__(self, found: Findings, table: SeriesTable) -> None:
        self._found = found
        self._table = table

    @cached_property
    def _observations(self) -> Table:
        return with_numeric_columns(self._table.history.observations.table, also_codes=False)

    def trace(self, name: str, fewest: int = FEWEST_NAMED, most_points: int = _MOST_POINTS) -> list[Chart]:
        """A time plot of means of at least `fewest` observations. Unordered categories have none."""
        table, timeline = self._observations, self._table.history.observations.timeline
        place = table.variables.index(name)
        if table.levels[place] > 2:
            return []
        values = in_units(table.columns[place], table.values[place])
        span = int(timeline.steps.max()) + 1
        width = max(-(-span // most_points), -(-fewest * span // len(timeline)))
        blocks, places = np.unique(timeline.steps // width, return_inverse=True)
        is_shown = np.bincount(places, ~np.isnan(values)) >= fewest
        means = np.full(blocks.max() + 1, np.nan)
        means[blocks[is_shown]] = unit_means(values[None], places)[0, is_shown]
        ends = [timeline.clock.moment(int(row)) for row in (timeline.steps.argmin(), timeline.steps.argmax())]
        over = [timeline.clock.pace.in_words(width)] * (width > 1) + ["all units"] * timeline.is_panel
        note = f"Means over {' and '.join(over)}." if over else ""
        return [
            Chart(f"{name} over time", "", name, [Curve("", rounded(means))], rounded(range(len(means))), ends, note)
        ]

    def lags(self, cause: int, outcome: int) -> Chart:
        found = self._found
        design = found.run.design
        moments = {design.origin(name)[1]: found.places[name] for name in design.moments(found.variables[cause])}
        lags = sorted(lag for lag in moments if moments[lag] != outcome)
        chances = rounded(found.decision.probability[moments[lag], outcome].round(3) for lag in lags)
        step = self._table.history.plan.pace.in_words()
        curve = Curve("", chances, [0.0] * len(lags), chances)
        return Chart(
            "Probability of each lag", f"lag (one is {step})", "probability", [curve], labels=list(map(str, lags))
        )

    def response(self, cause: int, outcome: int) -> list[Chart]:
        """The impulse response. Empty where `Result.response` would refuse the question."""
        names = self._found.variables
        horizon = usual_horizon(self._found, self._table, names[outcome])
        try:
            frame = response_frame(
                self._found, self._table, draws_of(self._found), names[cause], names[outcome], horizon
            )
        except InputError:
            return []
        return [response_chart(frame, names[cause], names[outcome])]
