"""Run format 3 stored each voter in a way of its own, and was the last that the estimator `anchored` could make."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...data.tables.files.r import R_ENDINGS
from ...data.tables.labels import DATES
from ...data.tables.options import MAX_CODES, TableOptions
from ...data.tables.table import CONSTANT
from ...data.tables.value_labels import VALUE_LABELS
from ...files import ending
from ...settings import VoteOptions
from ...vote.ballot import Row
from ...vote.competence.storage import voter_arrays
from ..results.record import Provenance
from .contents import Contents

_UNREAD = (CONSTANT, DATES, "it is an identifier (")


def _rows(arrays: Mapping[str, np.ndarray]) -> Iterator[Row]:
    """Their weights' digests were not stored."""
    if "link_terms" in arrays:
        details = {name: arrays[f"link_{name}"] for name in ("log_odds", "lag_shares", "lags_per_link")}
        edge, direction = arrays["link_terms"].T
        yield Row("all lags", arrays["link_shares"], edge, direction, details)
    if "rows_terms" in arrays:
        edge, direction = arrays["rows_terms"].T
        yield Row("all rows", arrays["rows_shares"], edge, direction)
    if "by_names" in arrays:
        yield Row.on_direction("names", arrays["leaning_names"])._replace(details={"log_odds": arrays["by_names"]})
    if "leaning_beliefs" in arrays:
        yield Row.on_direction("beliefs", arrays["leaning_beliefs"])


def upgraded(stored: Contents) -> Contents:
    rows = {row.name: row for row in _rows(stored.posterior)}
    record = stored.record | {"voters": dict.fromkeys(rows)}
    return stored._replace(record=record, posterior=stored.posterior | voter_arrays(rows))


def as_then(frame: pd.DataFrame, reading: TableOptions, run: Provenance) -> tuple[pd.DataFrame, TableOptions]:
    """Format 3 read no units, durations or tick boxes. It took such columns as categories, or set them aside."""
    if run.data and ending(run.data.location or "") in R_ENDINGS:  # nor did it read haven's labels
        frame = frame.copy(deep=False)
        frame.attrs.pop(VALUE_LABELS, None)
    unread = [name for name, why in run.columns.set_aside.items() if why.startswith(_UNREAD) and name in frame]
    labelled = [
        name
        for name, use in run.columns.used.items()
        if use.type == "categorical" and name in frame and frame[name].dtype == "str"
        if frame[name].nunique() > MAX_CODES
    ]
    return frame, replace(reading, drop=(*reading.drop, *unread), categorical=(*reading.categorical, *labelled))


def options_of(settings: Mapping[str, Any]) -> VoteOptions:
    """An anchored run keeps the competence that it stored. Should that be estimated again, it is learned."""
    is_anchored = settings.get("estimator") == "anchored"
    return VoteOptions.among({**settings, "estimator": None} if is_anchored else settings)
