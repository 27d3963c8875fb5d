"""What the user knows about how the rows came about."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import chain
from pathlib import Path
from typing import Any

from ...errors import InputError, require_range
from ...options import Options, option
from ...text import listed
from ..tables.options import MAX_ROWS, MIN_ROWS

MAX_LAGS, LONGEST_LAG = 100, 10_000


def _as_whole(word: str) -> int | str:
    return int(word) if re.fullmatch(r"\s*\d{1,18}\s*", word) else word


def _as_lags(lags: Any) -> int | str | tuple[int, ...] | None:
    if isinstance(lags, str) and lags != "auto":
        numbers = [_as_whole(word) for word in lags.removesuffix(",").split(",")]
        lags = numbers if "," in lags else numbers[0]
    if isinstance(lags, str | None) and lags in (None, "auto"):
        return lags
    if isinstance(lags, str) or not isinstance(lags, Iterable):
        require_range("lags, unless auto or a list,", lags, 0, MAX_LAGS, whole=True)
        return int(lags)
    lags = list(lags)
    for lag in lags:
        require_range("each of the lags", lag, 0, LONGEST_LAG, whole=True)
    return tuple(sorted({int(lag) for lag in lags} - {0}))


def _as_time(time: Any) -> str | tuple[str, ...] | None:
    if isinstance(time, str | None):
        return time
    if not isinstance(time, Sequence) or not all(isinstance(name, str) for name in time):
        raise InputError(f"time must be text, or a list of names; got {time!r}")
    return tuple(time) if len(time) > 1 else next(iter(time), None)


def _as_step(step: Any) -> int | str | None:
    if isinstance(step, timedelta):
        step = f"{step.total_seconds():g}s"
    if step in (None, "auto"):
        return step
    if not isinstance(step, str) or step.isdecimal():
        rows = _as_whole(step) if isinstance(step, str) else step
        require_range("step, unless auto or a time,", rows, 1, MAX_ROWS, whole=True)
        return int(rows)
    if not re.fullmatch(r"\d+(\.\d+)? ?(ms|s|sec|seconds?|min|minutes?|h|hours?|D|days?|W)", step):
        raise InputError(f"step must be auto, a number of rows, or a time such as 15min, 3h or 7D; got {step!r}")
    return step


def _as_names(option: str, given: Any) -> tuple[str, ...]:
    names = [given] if isinstance(given, str | int) else given
    if not isinstance(names, Iterable):
        raise InputError(f"{option} must be a list of names; got {given!r}")
    return tuple(dict.fromkeys(map(str, names)))


def _as_scales(scales: Any) -> dict[str, tuple[str, ...]]:
    if not isinstance(scales, Mapping):
        raise InputError(
            f"scales must give each scale's name its columns, like {{'mood': ['q1', 'q2']}}; got {scales!r}"
        )
    found = {str(name): _as_names("each scale", items) for name, items in scales.items()}
    for name, items in found.items():
        if len(items) < 2 or not name.strip():
            raise InputError(f"the scale {name!r} needs a name and at least 2 different columns")
    for item, count in Counter(chain.from_iterable(found.values())).items():
        if count > 1:
            raise InputError(f"the column {item!r} is in {count} scales; it can be in only one")
    return found


@dataclass(frozen=True)
class DesignOptions(Options):
    design: str = option(
        "auto", "recognise the table's design and use it, or take only what is declared", choices=("auto", "none")
    )
    without: Sequence[str] = option(
        (), "undo what was recognised: a kind, or KIND=COLUMN for one finding", metavar="KIND", form=str | list[str]
    )
    group: str | None = option(None, "rows with the same value in this column belong to one unit", metavar="NAME")
    context: Sequence[str] = option(
        (),
        "columns of sites, batches or conditions, which may affect any variable and have no cause",
        metavar="NAME",
        form=str | list[str],
    )
    targets: str | Path | Mapping[str, Sequence[str]] | None = option(
        None,
        "the variables that each condition acts on, as rows of regime,target",
        metavar="FILE",
        form=str | dict[str, list[str]],
    )
    weights: str | None = option(None, "frequency weights: how many times each row occurred", metavar="NAME")
    time: str | Sequence[str] | None = option(
        None,
        "the time column of a series, or with a group of a panel; or several, such as a date and then an hour",
        metavar="NAME",
        form=str | list[str],
    )
    lags: int | str | Sequence[int] | None = option(
        None,
        "the lags at which causes are sought: all up to a number, only those listed, or auto",
        metavar="N|1,7,96|auto",
        form=int | str | list[int],
    )
    window: int | None = option(None, "use only this many of the latest steps or rows", bounds=(MIN_ROWS, MAX_ROWS))
    survey_weights: str | None = option(None, "sampling weights: how many people each row represents", metavar="NAME")
    step: int | str | None = option(
        None, "average a series to steps of this time or number of rows; auto with automatic lags", metavar="auto|3h|12"
    )
    steady: str = option("auto", "how a series is detrended", choices=("auto", "none", "difference"))
    time_format: str | None = option(
        None, "how the times are written, if that is ambiguous: a strptime format, or number", metavar="FORMAT"
    )
    survival: Sequence[str] = option(
        (), "a follow-up time and then its event flag, which are one outcome", metavar="NAME", form=list[str]
    )
    scales: Mapping[str, Sequence[str]] = option(
        {},
        "items or sensors that measure one thing, and become one variable",
        flag="--scale",
        metavar="NAME=COL,COL",
        form=dict[str, list[str]],
    )

    def __post_init__(self) -> None:
        for name in ("context", "without", "survival"):
            object.__setattr__(self, name, _as_names(name, getattr(self, name)))
        object.__setattr__(self, "scales", _as_scales(self.scales))
        object.__setattr__(self, "time", _as_time(self.time))
        is_series = self.time is not None or self.step is not None
        object.__setattr__(self, "lags", _as_lags("auto" if self.lags is None and is_series else self.lags))
        object.__setattr__(self, "step", _as_step("auto" if self.step is None and self.lags == "auto" else self.step))
        super().__post_init__()
        if self.targets is not None and len(self.context) != 1:
            raise InputError("targets need exactly one context: the column that names each row's condition")
        if self.time_format is not None and self.time is None:
            raise InputError("time_format says how the times are written, so name their column with --time")
        if self.weights is not None and self.survey_weights is not None:
            raise InputError("give frequency weights or survey weights, but not both")
        if (self.weights or self.survey_weights) is not None and self.is_series:
            raise InputError("a series has one row for each step, so weights cannot be used with time or lags")
        if len(self.survival) not in (0, 2):
            raise InputError(
                f"survival takes two different columns, the time and the event; got {listed(self.survival)}"
            )
        named = [*self.columns, *self.survival, *chain.from_iterable(self.scales.values())]
        if len(set(named)) < len(named):
            raise InputError("group, context, weights, time, survival and scales must name different columns")

    @property
    def is_series(self) -> bool:
        return self.lags is not None

    @property
    def times(self) -> tuple[str, ...]:
        """The columns that hold the time."""
        return (self.time,) if isinstance(self.time, str) else tuple(self.time or ())

    @property
    def columns(self) -> list[str]:
        """Those that describe the rows."""
        named = (self.group, self.weights, self.survey_weights, *self.times, *self.context)
        return [name for name in named if name is not None]
