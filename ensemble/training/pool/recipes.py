"""All that the last stage depends on, besides the code and the other models."""

from dataclasses import dataclass, replace

from ..recipes import TableId
from ..schedule import Schedule
from .studies import REAL

_FIRST_SEED, _SEEDS_OF_A_KIND = 40_000_000, 10_000  # past those of the worth model
_REAL_TABLES = 104


@dataclass(frozen=True)
class PoolFitting(Schedule):
    epochs: int = 25
    learning_rate: float = 1e-2
    warm_up: float = 0.1
    weight_decay: float = 0.14
    direction_decay: float = 0.35  # the weight decay of the other two networks, which depend on the few real tables
    largest_gradient: float = 5.0
    pairs_per_step: int = 1024
    edge_width: int = 48
    direction_width: int = 6
    names_width: int = 4
    weights: tuple[tuple[str, float], ...] = (
        (REAL, 3.0),
        ("long", 4.0),
        ("elicited networks", 2.0),
    )  # of these kinds of study; others have 1
    jitter: float = 0.02  # the SD of noise on the signs
    real_jitter: float = 0.45  # more, against memorising the few real tables
    shift_price: float = 1e-3  # a ridge penalty, so that the rows rather than the prior carry what they can
    # Given all the signs, the weights of directions would tell the real tables apart, and be wrong on new ones.
    direction_signs: tuple[str, ...] = (
        *("direction", "presence", "is in a collider", "size of that dependence, least"),
        *("anchors' support of the direction, least", "experts' support of the direction"),
        *(
            "mean sureness of directions",
            "mean size of that dependence",
            "anchors' mean support",
            "experts' mean support",
        ),
        *("agreement of the views", "independence tests: share that is added", "mean ties", "categories", "rows"),
        *(
            "experts leave it undirected",
            "independence tests: size",
            "mean doubt of links",
            "is a series",
            "has evidence",
            "all rows: has voted",
        ),
    )


@dataclass(frozen=True)
class PoolRecipe:
    studies: dict[str, int]  # how many of each kind: real, or in `table_sets.MAKERS`
    fitting: PoolFitting
    model_seeds: tuple[int, ...]

    @property
    def ids(self) -> list[TableId]:
        return [
            TableId(kind, _FIRST_SEED + _SEEDS_OF_A_KIND * number + seed)
            for number, (kind, count) in enumerate(self.studies.items())
            for seed in range(count)
        ]


FULL = PoolRecipe(
    studies={REAL: 3 * _REAL_TABLES, "varied": 330, "textbook": 40, "designed": 170, "instruments": 30}
    | {"confounded": 300, "unconfounded": 80, "questionnaires": 30, "narrow": 200, "dense and weak": 25, "cascades": 30}
    | {"sensors": 30, "smooth signals": 50, "hidden of any strength": 150, "elicited networks": 120}
    | {"rough categories": 30, "pure noise": 20, "short surveys": 60, "hidden between effects": 80, "idle settings": 30}
    | {"twins": 100, "long": 400, "memoryless": 50, "plain": 400, "many levels": 50}
    | {"few rows": 100, "small studies": 200},
    fitting=PoolFitting(),
    model_seeds=(0, 1, 2, 3, 4, 5),
)
SMOKE = PoolRecipe({REAL: 2, "narrow": 4, "twins": 4}, replace(PoolFitting(), pairs_per_step=32), (0,))
POOL_RECIPES = {"full": FULL, "smoke": SMOKE}
