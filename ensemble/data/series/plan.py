"""What was chosen for one series. A run stores it, so that new data can be prepared in the same way."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from ..designs.clock import StepLength
from ..tables.table import Role


@dataclass(frozen=True)
class Season:
    period: float  # in steps
    harmonics: int
    is_of_weekends: bool = False  # what Saturdays and Sundays add to the daily cycle


@dataclass(frozen=True)
class Detrending:
    seasons: tuple[Season, ...] = ()
    differenced: tuple[str, ...] = ()
    has_trend: bool = False
    has_shared_shocks: bool = False  # of a panel
    indicators: tuple[str, ...] = ()  # binary columns that follow a trend or season, and so are detrended too


@dataclass(frozen=True)
class SeriesPlan:
    readings_per_step: float = 1.0
    pace: StepLength = StepLength()  # of a step, after averaging
    detrending: Annotated[Detrending, Field(alias="steadying")] = Detrending()  # the alias is its key in run.json
    lags: dict[str, tuple[int, ...]] = field(default_factory=dict)  # of each variable
    longest_screened: int = 0  # 0 where the user chose the lags
    untimed: dict[str, Role] = field(default_factory=dict)  # the variables that get no lags, and why
