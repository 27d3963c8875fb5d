"""A log with one row for each event, as a series of counts."""

import numpy as np
import pandas as pd

from ...errors import InputError
from ..designs.clock import Clock
from ..tables.options import MAX_COLUMNS, MAX_ROWS, MIN_ROWS
from . import scale
from .timeline import Timeline

_EVENTS_PER_STEP = 1.0  # on average; longer steps would hide which event came first
_SCHEDULED = 0.8  # the share of intervals that are one step
_FEWEST_OF_A_KIND = 10  # on average; rarer labels identify rows


def is_event_log(cells: pd.Series, timeline: Timeline) -> bool:
    """For the only column beside the time and the unit. Values that come on a schedule are measurements."""
    rows = timeline.of_rows(np.lexsort((timeline.clock.positions, timeline.units)))
    intervals = np.diff(rows.clock.positions)[np.diff(rows.units) == 0]
    if len(np.unique(rows.clock.positions)) < MIN_ROWS or np.mean(intervals == 1) > _SCHEDULED:
        return False
    # Whole numbers may be codes of events, but in a panel they are more often scores.
    may_be_labels = cells.dtype.kind != "f" and not (timeline.is_panel and cells.dtype.kind in "iub")
    return may_be_labels and 2 <= cells.nunique() <= min(MAX_COLUMNS, len(cells) / _FEWEST_OF_A_KIND)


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
