"""What to simulate."""

from dataclasses import dataclass

from ..options import Options, option
from ..settings import SEEDS
from ..tables.options import MAX_COLUMNS, MAX_ROWS


@dataclass(frozen=True)
class Simulation(Options):
    variables: int = option(10, "columns of the table", bounds=(2, MAX_COLUMNS))
    rows: int = option(1000, "rows of the table", bounds=(2, MAX_ROWS))
    edges_per_variable: float = option(2.0, "the graph's density", bounds=(0, 50))
    graph: str = option("er", "Erdős-Rényi or scale-free", choices=("er", "sf"))
    mechanism: str = option(
        "linear",
        "how causes act",
        choices=("linear", "nearly-linear", "gp", "gp-add", "mlp", "mim", "interaction", "uneven-noise"),
    )
    noise: str = option("gauss", "the shape of the noise", choices=("gauss", "exp", "gumbel", "uniform", "laplace"))
    strength: float = option(1.0, "multiplies every effect", bounds=(0, 100))
    categorical_share: float = option(0.0, "the share of columns that are categories", bounds=(0, 1))
    batches: int = option(1, "unrecorded batches of rows, each shifting a few variables", bounds=(1, 1000))
    skew: float = option(0.0, "quantities are recorded as exp(skew * z)", bounds=(0, 3))
    standardise_causes: bool = option(True, "without this, variance grows along the causal order")
    seed: int = option(0, "one seed gives one table", bounds=SEEDS)
