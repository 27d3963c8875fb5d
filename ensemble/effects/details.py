"""The parts of an `Effect`."""

import math
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from ..text import number

Interval = tuple[float, float]


@dataclass(frozen=True)
class Alternative:
    """The estimate under one group of graphs that agree with each other."""

    probability: float
    estimate: float  # NaN where they give none
    reason: str


@dataclass(frozen=True)
class Risks:
    """The probability of the outcome's level at each of the cause's two values. The effect is their difference."""

    before: float
    after: float
    ratio: float
    ratio_interval: Interval
    measure: str = "the probability"


@dataclass(frozen=True)
class RestrictedMean:
    """The effect on the mean time without the event, counted up to the horizon."""

    measure: str
    before: float  # at the cause's reference value
    estimate: float
    interval: Interval


@dataclass(frozen=True)
class Subgroup:
    estimate: float  # NaN where it has too few rows
    interval: Interval
    rows: int
    risks: Risks | None = None


@dataclass(frozen=True)
class Sensitivity:
    """A confounder's strength is the share of residual variance that it explains in both the cause and the outcome."""

    erasing_strength: float  # of a hidden cause that would bring the estimate to 0
    strongest: str | None  # of the covariates
    strongest_strength: float  # the most that a hidden cause can have, if it matters as much as that covariate

    @property
    def erased_share(self) -> float:
        """Of the estimate, by such a hidden cause. A strength s biases it in proportion to s / sqrt(1 - s)."""
        if self.strongest_strength >= self.erasing_strength:
            return 1.0
        had, needed = (
            strength / math.sqrt(max(1 - strength, 1e-12))
            for strength in (self.strongest_strength, self.erasing_strength)
        )
        return had / needed


@dataclass(frozen=True)
class Overlap:
    """Histograms of the propensity score, in the reference rows and in the treated rows."""

    edges: list[float]  # of the bins
    reference: list[int]
    treated: list[int]


@dataclass(frozen=True)
class Check:
    """A test of one of the estimator's assumptions. One that fails is also a warning."""

    name: str
    passed: bool
    text: str


@dataclass(frozen=True)
class Line:
    label: str
    x: list[float]
    y: list[float]
    style: Literal["line", "steps", "points"] = "line"
    low: list[float] = field(default_factory=list)  # the 95% interval of each y, if it has one
    high: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Stretch:
    """The effect of changing the cause from `start` to `end`."""

    start: float
    end: float
    estimate: float

    @property
    def span(self) -> str:
        return f"{number(self.start, digits=6)} to {number(self.end, digits=6)}"


@dataclass(frozen=True)
class Shape:
    """A nonlinear effect, in stretches between the points where it turns, or else on both sides of its bend."""

    stretches: list[Stretch]
    turns: bool
    curve: Line  # the effect of changing the cause from the first x to each other

    @property
    def in_words(self) -> str:
        ways = ["rises" if stretch.estimate > 0 else "falls" for stretch in self.stretches]
        if self.turns:
            return "first " + ", then ".join(ways)
        first, second = (abs(part.estimate) / (part.end - part.start) for part in self.stretches)
        if ways[0] != ways[1]:  # but one of the two is not clear enough to be a turn
            return f"{ways[0]} at first, and then no further" if first > second else f"{ways[1]} only at higher values"
        if first > second:
            return f"{ways[0]} at first, and then changes more slowly"
        return f"changes slowly at first, and then {ways[1]} faster"


@dataclass(frozen=True)
class Lag:
    steps: int
    delay: str  # the steps as a time
    estimate: float
    interval: Interval


@dataclass(frozen=True)
class Response:
    """In a series, the effect over time."""

    frame: pd.DataFrame = field(compare=False)  # as `Result.response` gives it
    cause: str  # without its lag
    delay: str  # after which the effect's own estimate is taken
    others: list[Lag]  # the other lags with a clear effect
    total: Lag | None  # the sum over all lags up to the last of those


@dataclass(frozen=True)
class Curves:
    """A design's usual picture: survival curves, an event study, a synthetic control or a jump."""

    title: str
    x_label: str
    y_label: str
    lines: list[Line]
    change_at: float | None = None  # the x of the threshold or the adoption

    def to_frame(self) -> pd.DataFrame:
        frames = [
            pd.DataFrame(
                {"line": line.label, "x": line.x, "y": line.y, "low": line.low or None, "high": line.high or None}
            )
            for line in self.lines
        ]
        return pd.concat(frames, ignore_index=True).astype({"low": float, "high": float})
