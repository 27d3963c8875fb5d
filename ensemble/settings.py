"""The options of a run. Those for reading a table are in `data.tables.options`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .data.tables.options import MAX_ROWS, MIN_ROWS
from .errors import InputError
from .files import shown
from .options import Options, Step, option

REDUCTIONS = ("plurality", "rank")
DEVICES = ("auto", "cpu", "cuda")
SEEDS = (0, 2**32 - 1)
_SECONDS = (0.1, 10_000_000)


@dataclass(frozen=True)
class FitOptions(Options):
    experts: Sequence[str | Callable[..., Any]] = option(
        "default",
        "names of experts, or of the committees default, paper and linear",
        metavar="NAME,NAME",
        form=str | list[str],
    )
    expert_options: Mapping[str, Mapping[str, float]] = option(
        {},
        "options of single experts, such as alpha for pc",
        flag="--expert-option",
        metavar="EXPERT.OPTION=NUMBER",
        form=dict[str, dict[str, float]],
    )
    resamples: int = option(18, "fits of each expert", bounds=(1, 10_000))
    resampling: str = option(
        "subsample", "how a resample's rows are drawn", choices=("bootstrap", "subsample", "partition", "block")
    )
    max_rows: int = option(100_000, "the most rows in one resample", bounds=(MIN_ROWS, MAX_ROWS))

    def __post_init__(self) -> None:
        given: Any = self.experts
        if isinstance(given, str):
            given = [name.strip() for name in given.split(",") if name.strip()]
        if not (callable(given) or isinstance(given, Iterable)):
            raise InputError(f"experts must be names or functions; got {given!r}")
        object.__setattr__(self, "experts", (given,) if callable(given) else tuple(given))
        if not self.experts:
            raise InputError("experts must name at least one expert")
        super().__post_init__()


@dataclass(frozen=True)
class VoteOptions(Options):
    estimator: str = option("learned", "how competence is estimated", choices=("learned", "ot"))
    # Cache keys use the file's digest instead, since a name does not identify its content.
    estimator_file: str | Path | None = option(
        None, "a file of other weights for the learned estimator", metavar="FILE", changes=Step.NONE
    )
    rule: str = option(
        "",
        "the voting rule: by default bayes, or linear with the ot estimator",
        choices=("bayes", "linear", "plurality", "rank"),
        changes=Step.DECISION,
    )
    within_experts: str | None = option(
        None, "first reduce each expert's graphs to one", choices=REDUCTIONS, changes=Step.DECISION
    )
    across_profiles: str | None = option(
        None, "vote on each profile, then combine the outcomes", choices=REDUCTIONS, changes=Step.DECISION
    )
    profiles: int = option(
        50,
        "the number of random profiles, each with one graph from every expert",
        bounds=(1, 10_000),
        changes=Step.DECISION,
    )
    restarts: int = option(30, "restarts of the ot estimator", bounds=(1, 1000), changes=Step.COMPETENCE)
    threshold: float = option(
        0.5, "keep an edge if its probability, in either direction, is above this", bounds=(0, 1), changes=Step.DECISION
    )
    fdr: float | None = option(
        None, "the false discovery rate of edges, in place of a threshold", bounds=(0, 1), changes=Step.DECISION
    )
    no_hidden_causes: bool = option(
        False, "assume that there are no hidden causes (unmeasured confounders)", changes=Step.DECISION
    )
    no_name_hints: bool = option(False, "do not use the columns' names to direct edges", changes=Step.DECISION)
    # Cache keys use what the descriptions add to the vote instead.
    codebook: str | Path | Mapping[str, str] | None = option(
        None,
        "what the columns mean, as rows of name,description",
        metavar="FILE",
        form=str | dict[str, str],
        changes=Step.NONE,
    )
    seed: int = option(0, "the random seed; the same seed gives the same result", bounds=SEEDS)
    # Cache keys use the actual device instead, since "auto" does not identify it.
    device: str = option("auto", "where torch computes", choices=DEVICES, changes=Step.NONE)

    def __post_init__(self) -> None:
        # The bayes rule, the paper's equation 4, is inaccurate with the ot estimator's matrices.
        object.__setattr__(self, "rule", self.rule or ("linear" if self.estimator == "ot" else "bayes"))
        super().__post_init__()
        if self.estimator_file is not None and self.estimator != "learned":
            raise InputError(f"estimator_file holds weights for the learned estimator, not for {self.estimator}")
        if self.within_experts and self.across_profiles:
            raise InputError(
                "within_experts and across_profiles apply the same two steps in opposite orders; choose one"
            )
        if self.fdr is not None and self.threshold != VoteOptions.threshold:
            raise InputError("fdr sets the threshold itself; give only one of the two")

    def as_stored(self) -> dict[str, Any]:
        """A run stores the descriptions themselves, beside its settings."""
        files = {"estimator_file": self.estimator_file, "codebook": self.codebook}
        locations = {name: shown(file) if isinstance(file, str | Path) else None for name, file in files.items()}
        return vars(self) | locations


@dataclass(frozen=True)
class KnownColumns(Options):
    """Shorthand for the keys of the same names in a knowledge file."""

    exogenous: Sequence[str] = option(
        (), "nothing in the table causes these columns", metavar="NAME", form=str | list[str]
    )
    randomised: Sequence[str] = option((), "these columns were randomly assigned", metavar="NAME", form=str | list[str])


@dataclass(frozen=True)
class TimeLimits(Options):
    fit_timeout: float = option(900.0, "seconds after which one fit is stopped", bounds=_SECONDS, metavar="SECONDS")
    time_budget: float | None = option(
        None, "seconds after which fitting stops, and the finished fits vote", bounds=_SECONDS, metavar="SECONDS"
    )


@dataclass(frozen=True)
class Execution(TimeLimits):
    """Where a flow's work runs, and for how long. None of it changes a finished fit."""

    workers: int | None = option(
        None, "the number of fits that run at once; by default one per core", bounds=(1, 10_000)
    )
    scheduler: str | None = option(None, "join this Dask cluster, in place of a local one", metavar="ADDRESS")
    cluster_class: str | None = option(
        None, "start this kind of Dask cluster, such as dask_jobqueue.SLURMCluster", metavar="CLASS"
    )
    cluster_options: Mapping[str, Any] = option({}, "that class's arguments", metavar="JSON", form=dict[str, Any])
    cache: str | Path | None = option(
        None, "the cache folder; by default $CAUSAL_ENSEMBLE_CACHE, or the user's cache folder", metavar="DIR"
    )

    def __post_init__(self) -> None:
        if self.scheduler and (self.workers is not None or self.cluster_class):
            raise InputError("a scheduler has its own workers, so it cannot be combined with workers or cluster_class")
        if not isinstance(self.cluster_options, Mapping) or (self.cluster_options and not self.cluster_class):
            raise InputError("cluster_options must be a JSON object, and needs cluster_class")
        super().__post_init__()

    @property
    def is_local(self) -> bool:
        return not (self.scheduler or self.cluster_class)

    @property
    def suits_threads(self) -> bool:
        """Threads run only on this machine, and a time limit cannot stop them."""
        return self.is_local and self.time_budget is None and self.fit_timeout == TimeLimits.fit_timeout
