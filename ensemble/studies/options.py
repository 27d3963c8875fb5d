"""What the user knows about how the rows came about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError, require_range
from ..options import Options, option
from ..tables.options import MAX_ROWS, MIN_ROWS

MAX_LAGS = 100


@dataclass(frozen=True)
class DesignOptions(Options):
    group: str | None = option(None, "rows with one value in this column belong to one unit", metavar="NAME")
    context: Sequence[str] = option(
        (),
        "sites, batches or conditions: may shift any variable, and have no cause",
        metavar="NAME",
        form=str | list[str],
    )
    targets: str | Path | Mapping[str, Sequence[str]] | None = option(
        None,
        "the variables that each condition acts on, as rows of regime,target",
        metavar="FILE",
        form=str | dict[str, list[str]],
    )
    weights: str | None = option(None, "this column says how many times each row occurred", metavar="NAME")
    time: str | None = option(None, "this column orders a series, or with a group a panel", metavar="NAME")
    lags: int | str | None = option(None, "look this many steps back for causes, or auto", metavar="N|auto")
    window: int | None = option(None, "use only the latest time steps or rows, this many", bounds=(MIN_ROWS, MAX_ROWS))
    survey_weights: str | None = option(None, "this column says how many people each row stands for", metavar="NAME")

    def __post_init__(self) -> None:
        context: Any = [self.context] if isinstance(self.context, str) else self.context
        object.__setattr__(self, "context", tuple(dict.fromkeys(map(str, context))))
        if self.lags is None and self.time is not None:
            object.__setattr__(self, "lags", "auto")
        if isinstance(self.lags, str) and self.lags.isdecimal():
            object.__setattr__(self, "lags", int(self.lags))
        if self.lags not in (None, "auto"):
            require_range("lags, unless auto,", self.lags, 0, MAX_LAGS, whole=True)
        super().__post_init__()
        if self.targets is not None and len(self.context) != 1:
            raise InputError("targets need exactly one context: the column that names each row's condition")
        if self.weights is not None and self.survey_weights is not None:
            raise InputError("give weights, which count rows that occurred, or survey weights, but not both")
        if (self.weights or self.survey_weights) is not None and self.is_series:
            raise InputError("a series has one row for each step, so weights go with neither time nor lags")
        if len(set(self.columns)) < len(self.columns):
            raise InputError("group, context, weights and time must name different columns")

    @property
    def is_series(self) -> bool:
        return self.lags is not None

    @property
    def columns(self) -> list[str]:
        named = (self.group, self.weights, self.survey_weights, self.time, *self.context)
        return [name for name in named if name is not None]
