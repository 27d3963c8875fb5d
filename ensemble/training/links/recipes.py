"""All that the model of links depends on, besides the code."""

from dataclasses import dataclass, replace

from ..schedule import Schedule


@dataclass(frozen=True)
class LinkRecipe:
    series: dict[str, int]  # how many of each kind in `corpus.MAKERS` the networks learn from
    # How many more are run whole, to weigh the networks against the votes.
    simulated_runs: dict[str, int]
    real_runs: dict[str, int]
    schedule: Schedule
    model_seeds: tuple[int, ...]


FULL = LinkRecipe(
    series={"lagged": 10_000, "flows": 2200, "unlinked": 900, "instant": 5000, "plants": 1600}
    | {"confounded units": 1200, "faint": 1200, "refitted": 2600, "real": 750},
    simulated_runs={"lagged": 250, "flows": 25, "unlinked": 50, "instant": 200, "plants": 50, "confounded units": 50},
    # The networks have not seen these series, so they are no surer of them than of a user's.
    real_runs={"refitted, held out": 200, "real, held out": 200},
    schedule=Schedule(epochs=22, learning_rate=3e-3, warm_up=0.1, weight_decay=0.1, largest_gradient=1.0),
    model_seeds=(0, 1),
)
SMOKE = LinkRecipe(
    series=dict.fromkeys(FULL.series, 2) | {"lagged": 40, "instant": 20},
    simulated_runs=dict.fromkeys(FULL.simulated_runs, 1),
    real_runs=dict.fromkeys(FULL.real_runs, 1),
    schedule=replace(FULL.schedule, epochs=15),
    model_seeds=(0,),
)
LINK_RECIPES = {"full": FULL, "smoke": SMOKE}
