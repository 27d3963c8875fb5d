"""The options of a run, checked before any work."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from .errors import InputError, require_choice, require_range, unknown_name
from .tables.options import MAX_ROWS, MIN_ROWS, TableOptions

RESAMPLINGS = ("bootstrap", "subsample", "partition", "block")
ESTIMATORS = ("anchored", "ot")
RULES = ("bayes", "linear", "plurality", "rank")
REDUCTIONS = ("plurality", "rank")
DEVICES = ("auto", "cpu", "cuda")
MAX_RESAMPLES = 10_000


@dataclass(frozen=True)
class FitOptions:
    experts: Sequence[str | Callable[..., Any]] = ("default",)
    expert_options: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    resamples: int = 50
    resampling: str = "subsample"
    max_rows: int = 100_000  # of one resample

    def __post_init__(self) -> None:
        given: Any = self.experts
        if isinstance(given, str):
            given = [name.strip() for name in given.split(",") if name.strip()]
        object.__setattr__(self, "experts", (given,) if callable(given) else tuple(given))
        if not self.experts:
            raise InputError("experts must name at least one expert")
        require_range("resamples", self.resamples, 1, MAX_RESAMPLES, whole=True)
        require_choice("resampling", self.resampling, RESAMPLINGS)
        require_range("max_rows", self.max_rows, MIN_ROWS, MAX_ROWS, whole=True)


@dataclass(frozen=True)
class VoteOptions:
    estimator: str = "anchored"
    rule: str = ""  # by default bayes; but linear for ot, whose matrices serve equation 4 badly
    within_experts: str | None = None  # first reduce each expert's graphs to one
    across_profiles: str | None = None  # vote on each profile, then combine the outcomes
    profiles: int = 50
    restarts: int = 30
    threshold: float = 0.5
    fdr: float | None = None
    seed: int = 0
    device: str = "auto"

    def __post_init__(self) -> None:
        require_choice("estimator", self.estimator, ESTIMATORS)
        object.__setattr__(self, "rule", self.rule or ("linear" if self.estimator == "ot" else "bayes"))
        require_choice("rule", self.rule, RULES)
        require_choice("device", self.device, DEVICES)
        for option in ("within_experts", "across_profiles"):
            if getattr(self, option) is not None:
                require_choice(option, getattr(self, option), REDUCTIONS)
        if self.within_experts and self.across_profiles:
            raise InputError("within_experts and across_profiles are two orders of the same phases; choose one")
        require_range("profiles", self.profiles, 1, 10_000, whole=True)
        require_range("restarts", self.restarts, 1, 1000, whole=True)
        require_range("threshold", self.threshold, 0, 1)
        require_range("seed", self.seed, 0, 2**32 - 1, whole=True)
        if self.fdr is not None:
            require_range("fdr", self.fdr, 0, 1)
            if self.threshold != VoteOptions.threshold:
                raise InputError("fdr sets the threshold itself; give only one of the two")


def take_options(options: Mapping[str, Any], *kinds: type) -> list[Any]:
    """Sort flat keyword options into one object of each kind. None stands for the default."""
    names = [[item.name for item in fields(kind)] for kind in kinds]
    known = [name for own in names for name in own]
    for name in (name for name in options if name not in known):
        raise InputError(unknown_name("option", name, known))
    return [kind(**{n: options[n] for n in own if options.get(n) is not None}) for kind, own in zip(kinds, names)]


ALL_OPTIONS = (TableOptions, FitOptions, VoteOptions)
