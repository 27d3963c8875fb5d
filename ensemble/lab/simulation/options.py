"""What to simulate."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...data.tables.options import MAX_COLUMNS, MAX_ROWS
from ...errors import InputError, require_choice
from ...options import Options, option
from ...settings import SEEDS

MECHANISM_NAMES = (
    *("linear", "nearly-linear", "gp", "gp-add", "mlp", "mim", "interaction", "uneven-noise"),
    *("saturating", "multiplying", "accumulating"),
)
ROUGHNESS = (
    *("skew", "outliers", "ratings", "counts", "zeros", "floors", "rounding", "missing", "missing-not-at-random"),
    *("measurement-noise", "batches", "hidden-causes", "common-factor", "repeated-rows"),
    *("precise", "faint-edges", "drift"),
)

KINDS = (*ROUGHNESS, "digitised")  # the last matters only together with "precise"
DESIGNS = ("groups", "sites", "experiments", "series", "seasons", "walks", "panel")


@dataclass(frozen=True)
class Simulation(Options):
    variables: int = option(10, "the number of columns", bounds=(2, MAX_COLUMNS))
    rows: int = option(1000, "the number of rows", bounds=(2, MAX_ROWS))
    edges_per_variable: float = option(2.0, "the mean number of edges per variable", bounds=(0, 50))
    graph: str = option("er", "the kind of random graph", choices=("er", "sf", "hubs", "confluent", "designed"))
    mechanism: str = option("linear", "the functional form of the effects", choices=MECHANISM_NAMES)
    noise: str = option("gauss", "the noise's distribution", choices=("gauss", "exp", "gumbel", "uniform", "laplace"))
    strength: float = option(1.0, "a factor on every effect", bounds=(0, 100))
    categorical_share: float = option(0.0, "the share of columns that are categorical", bounds=(0, 1))
    batches: int = option(1, "the number of unrecorded batches, each of which shifts some means", bounds=(1, 1000))
    skew: float = option(0.0, "numeric columns are recorded as exp(skew * z)", bounds=(0, 3))
    standardise_causes: bool = option(True, "standardise each cause; otherwise variance grows along the causal order")
    roughness: Sequence[str] = option((), f"flaws to add: any of {', '.join(KINDS)}", metavar="KIND", form=list[str])
    design: str = option("", "the study design; by default rows are independent", choices=DESIGNS)
    units: int = option(30, "the number of groups, sites, conditions or units of a panel", bounds=(2, MAX_ROWS))
    lags: int = option(2, "the longest lag in a series", bounds=(1, 50))
    seed: int = option(0, "the same seed gives the same table", bounds=SEEDS)

    def __post_init__(self) -> None:
        given = [self.roughness] if isinstance(self.roughness, str) else self.roughness
        object.__setattr__(self, "roughness", tuple(kind.strip() for word in given for kind in word.split(",")))
        for kind in self.roughness:
            require_choice("roughness", kind, KINDS)
        super().__post_init__()
        if self.design in ("groups", "sites", "experiments", "panel") and self.rows < 2 * self.units:
            raise InputError(f"{self.units} units need at least {2 * self.units} rows")
