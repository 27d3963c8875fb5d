"""Run format 3 stored each voter in a way of its own, and was the last that the estimator `anchored` could make."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ...settings import VoteOptions
from ...vote.ballot import Row
from ...vote.competence.storage import voter_arrays
from .contents import Contents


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


def options_of(settings: Mapping[str, Any]) -> VoteOptions:
    """An anchored run keeps the competence that it stored. Should that be estimated again, it is learned."""
    is_anchored = settings.get("estimator") == "anchored"
    return VoteOptions.among({**settings, "estimator": None} if is_anchored else settings)
