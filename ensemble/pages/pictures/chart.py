"""A chart as data."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, field

import numpy as np


def rounded(values: Iterable[float]) -> list[float | None]:
    """To five digits, with None for a gap."""
    return [float(f"{value:.5g}") if np.isfinite(value) else None for value in values]


@dataclass(frozen=True)
class Curve:
    label: str
    middle: list[float | None]
    low: list[float | None] = field(default_factory=list)
    high: list[float | None] = field(default_factory=list)
    _: KW_ONLY
    xs: list[float | None] = field(default_factory=list)  # where they are not the chart's
    style: str = "line"  # or steps, or points


@dataclass(frozen=True)
class Chart:
    title: str
    x_title: str
    y_title: str
    curves: list[Curve]
    xs: list[float | None] = field(default_factory=list)  # none where the x axis holds categories
    labels: list[str] = field(default_factory=list)  # of the categories, or of the two ends of a time axis
    note: str = ""
    mark: float | None = None  # the x of a threshold or an adoption
    shows_zero: bool = False
