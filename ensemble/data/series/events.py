"""A log with one row for each event, as a series of counts."""

import numpy as np
import pandas as pd

from ...errors import InputError
from ..designs.clock import Clock
from ..tables.options import MAX_COLUMNS, MAX_ROWS
from . import scale
from .timeline import Timeline

_EVENTS_PER_STEP = 1.0  # on average; longer steps would hide which event came first
_FEWEST_OF_A_KIND = 10  # on average; rarer labels identify rows


def is_event_log(cells: pd.Series, timeline: Timeline) -> bool:
    """For the only column beside the time and the unit. Values at every step are measurements, and no events."""
    rows = timeline.of_rows(np.lexsort((timeline.clock.positions, timeline.units)))
    if rows.clock.is_even and np.mean(np.diff(rows.steps) == 1) > 0.9:
        return False
    return 2 <= cells.nunique() <= min(MAX_COLUMNS, len(cells) / _FEWEST_OF_A_KIND)


def _step_length(timeline: Timeline, asked: int | str | None) -> float:
    if isinstance(asked, str) and asked != "auto":
        return scale.as_asked(asked, timeline.clock.pace)
    spans = pd.Series(timeline.clock.positions).groupby(timeline.units).agg(np.ptp)
    return scale.usual_length(timeline.clock.pace, _EVENTS_PER_STEP * spans.sum() / len(timeline))


def counted_events(labels: pd.Series, timeline: Timeline, step: int | str | None) -> tuple[pd.DataFrame, Timeline]:
    """A column for each kind of event, and a row for every step from a unit's first event to its last."""
    occupied, places = scale.binned(timeline, _step_length(timeline, step))
    spans = pd.Series(occupied.steps).groupby(occupied.units).agg(["min", "max"])
    sizes = (spans["max"] - spans["min"] + 1).to_numpy()
    if sizes.sum() > MAX_ROWS:
        raise InputError(f"the events span {sizes.sum():,} steps, and the limit is {MAX_ROWS:,}; lengthen --step")
    offsets = np.cumsum(sizes) - sizes - spans["min"].to_numpy()
    units = np.repeat(np.arange(len(sizes)), sizes)
    steps = np.arange(len(units)) - offsets[units]
    rows = (occupied.steps + offsets[occupied.units])[places]
    counts = {kind: np.bincount(rows[labels == kind], minlength=len(units)) for kind in labels[labels != ""].unique()}
    return pd.DataFrame(counts), Timeline(units, Clock(steps, occupied.clock.pace, _stamps_at(steps, occupied)))


def _stamps_at(steps: np.ndarray, occupied: Timeline) -> np.ndarray:
    """A step without events gets a time between those of its neighbours."""
    stamps = occupied.clock.stamps
    assert stamps is not None
    known, first = np.unique(occupied.steps, return_index=True)
    return np.interp(steps, known, stamps[first].astype(float)).astype(np.int64).astype(stamps.dtype)
