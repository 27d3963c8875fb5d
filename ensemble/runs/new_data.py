"""Testing whether new data follow the mechanisms of a run."""

from dataclasses import replace
from typing import Any

from ..data.designs.options import DesignOptions
from ..data.reading import Preparation, read_study
from ..data.series.plan import SeriesPlan
from ..data.series.table import SeriesTable
from ..data.series.unrolling import unrolled_again
from ..data.tables.options import TableOptions
from ..data.tables.reading import as_frame
from ..data.tables.table import Table
from ..errors import InputError, require_known
from .contest import original_table
from .mechanisms.comparison import Shift, shifts_in
from .mechanisms.summary import Mechanism, summarise
from .results.findings import Findings

_CYCLES = 3  # in fewer, a season moves the mean


def _has_level(table: Table) -> bool:
    """Whether its means can be compared with those of another stretch of time."""
    if not isinstance(table, SeriesTable):
        return True
    detrending = table.history.plan.detrending
    is_short = any(table.history.detrended.timeline.longest < _CYCLES * season.period for season in detrending.seasons)
    return not (detrending.has_trend or detrending.has_shared_shocks or is_short)


def _mechanisms_and_plan(found: Findings) -> tuple[list[Mechanism], SeriesPlan | None]:
    """An older run stored neither, so both come from its table."""
    if found.mechanisms is not None and (found.run.series or not found.run.design.past):
        return found.mechanisms, found.run.series
    try:
        table = original_table(found, None)
    except InputError as error:
        raise InputError(f"this run holds no mechanisms, and {error}; aggregate it again with --data") from error
    plan = table.history.plan if isinstance(table, SeriesTable) else None
    if isinstance(table, SeriesTable):
        table = unrolled_again(table.history.observations, table.history.plan)
    return summarise(table, found.decision.probability, found.decision.dag), plan


def shifts_in_data(found: Findings, data: Any) -> list[Shift]:
    reading, design = TableOptions.among(found.run.settings), DesignOptions.among(found.run.settings)
    if reading.transform == "rank":
        raise InputError("ranks of two tables cannot be compared; discover without --transform rank")
    mechanisms, plan = _mechanisms_and_plan(found)
    frame = as_frame(data, reading)
    # Joined dummies and conditions are variables without being columns.
    is_made = [name for name, why in found.set_aside.items() if why.startswith("it is a dummy")]
    scales = found.run.structure.scales
    needed = is_made or [mechanism.variable for mechanism in mechanisms if mechanism.variable not in scales]
    require_known("column", needed, frame.columns, "the new data do not fit the run: ")
    reading = replace(reading, drop=[name for name in reading.drop if name in frame.columns])
    preparation = replace(Preparation.by_plan(plan), variables=found.variables, structure=found.run.structure)
    table = read_study(frame, reading, design, preparation)
    if isinstance(table, SeriesTable) and plan and table.history.detrended.timeline.clock.pace != plan.pace:
        paces = (pace.in_words() for pace in (table.history.detrended.timeline.clock.pace, plan.pace))
        raise InputError("the new data have a step of {}, and the run one of {}".format(*paces))
    shifts = shifts_in(table, mechanisms, has_level=_has_level(table))
    compared = {shift.variable for shift in shifts}
    others = [name for name in found.variables if name not in compared and not found.run.design.is_given(name)]
    why = "not compared, as too few of the run's rows have both it and its causes"
    return [*shifts, *(Shift(name, False, detail=why) for name in others)]


def shifts_between(previous: Findings, result: Findings) -> list[Shift]:
    """Those that changed, from one run's table to that of a later run with the same settings."""
    table = result.table
    if previous.mechanisms is None or table is None or result.run.settings.get("transform") == "rank":
        return []
    if isinstance(table, SeriesTable):
        if previous.run.series is None:
            return []
        table = unrolled_again(table.history.observations, previous.run.series)
    return [shift for shift in shifts_in(table, previous.mechanisms, has_level=_has_level(table)) if shift.changed]
