"""A recipe names all that the weights depend on, besides the code: the tables, the seeds and the rates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from .schedule import Schedule

FIRST_SEED = 1_000_000  # lower ones are never trained or tuned on, so that benchmarks and tests can use them


class TableId(NamedTuple):
    kind: str  # a key of `table_sets.MAKERS`
    seed: int


@dataclass(frozen=True)
class TableSet:
    kind: str
    first_seed: int
    training: int  # tables
    validation: int  # further tables, which are only reported on

    def ids(self, *, validation: bool) -> Iterator[TableId]:
        """Validation seeds count down from the end of the set's million, so more training tables never move them."""
        if validation:
            return (TableId(self.kind, self.first_seed + FIRST_SEED - 1 - number) for number in range(self.validation))
        return (TableId(self.kind, self.first_seed + number) for number in range(self.training))


@dataclass(frozen=True)
class Augmentation:
    """The probability of each augmentation. Each imitates another way in which users call the estimator."""

    fewer_views: float = 0.1
    no_table: float = 0.07
    only_anchor: float = 0.03  # as in a run of format 1
    votes_from_elsewhere: float = 0.05  # of the table as given alone
    older_run: float = 0.05  # of format 2, which lacks the later statistics and table voters
    fewer_experts: float = 0.1
    unknown_experts: float = 0.08  # known ones under other names
    random_expert: float = 0.03
    jitter: float = 0.3  # not a probability: the SD of noise on a real table's statistics, against memorising it
    other_expert_kept: float = 0.6  # of those that were fitted beside the default committee


@dataclass(frozen=True)
class Fitting(Schedule):
    epochs: int = 28  # with more, or less decay, the models are overconfident on real tables
    learning_rate: float = 4e-3
    warm_up: float = 0.1
    weight_decay: float = 0.15
    largest_gradient: float = 5.0
    tables_per_step: int = 24
    prior_width: int = 64
    experts_say_on_ties: float = 0.3  # their weight in the target, where the anchor is tied on a direction
    order_weight: float = 2.25  # of the loss on directions between the tiers of real tables
    link_weight: float = 1.5  # of that on their plain links
    hidden_weight: float = 0.6  # of the loss on hidden causes, beside that on edges
    unproposed_weight: float = 0.15  # within that; one factor makes hundreds of such pairs, which are one fact
    # Many sums give one posterior. This small ridge penalty picks the one that spreads it over the voters.
    term_price: float = 6e-4
    augmentation: Augmentation = Augmentation()


@dataclass(frozen=True)
class Recipe:
    name: str
    table_sets: tuple[TableSet, ...]
    model_seeds: tuple[int, ...]  # one model is trained with each
    fitting: Fitting

    def ids(self, *, validation: bool) -> list[TableId]:
        return [table for table_set in self.table_sets for table in table_set.ids(validation=validation)]


_EVERYDAY_TABLES, _HELD_OUT_TABLES = 402, 94  # so many seeds go once through each side of `labels.csv`

FULL = Recipe(
    name="full",
    table_sets=(
        TableSet("varied", 1_000_000, training=900, validation=30),
        TableSet("textbook", 2_000_000, training=60, validation=5),
        TableSet("designed", 3_000_000, training=200, validation=10),
        TableSet("instruments", 4_000_000, training=70, validation=5),
        TableSet("confounded", 5_000_000, training=350, validation=20),
        TableSet("questionnaires", 6_000_000, training=50, validation=5),
        TableSet("narrow", 7_000_000, training=900, validation=30),
        TableSet("unconfounded", 8_000_000, training=250, validation=10),
        TableSet("everyday", 9_000_000, training=2 * _EVERYDAY_TABLES, validation=0),
        TableSet("refitted", 10_000_000, training=2 * _EVERYDAY_TABLES, validation=0),
        TableSet("dense and weak", 11_000_000, training=80, validation=5),
        TableSet("cascades", 12_000_000, training=80, validation=5),
        TableSet("sensors", 13_000_000, training=60, validation=5),
        TableSet("smooth signals", 14_000_000, training=60, validation=5),
        TableSet("hidden of any strength", 15_000_000, training=120, validation=5),
        TableSet("elicited networks", 16_000_000, training=250, validation=10),
        TableSet("everyday, held out", 17_000_000, training=0, validation=_HELD_OUT_TABLES),
        TableSet("rough categories", 18_000_000, training=100, validation=0),
        TableSet("pure noise", 19_000_000, training=50, validation=0),
        TableSet("short surveys", 20_000_000, training=240, validation=0),
        TableSet("lopsided noise", 21_000_000, training=30, validation=0),
        TableSet("overruled", 22_000_000, training=120, validation=0),
        TableSet("unknown targets", 23_000_000, training=200, validation=0),
        TableSet("memoryless", 24_000_000, training=150, validation=0),
        TableSet("hidden between effects", 25_000_000, training=300, validation=10),
        TableSet("rare conditions", 26_000_000, training=150, validation=10),
        TableSet("idle settings", 27_000_000, training=400, validation=10),
        TableSet("few rows", 28_000_000, training=100, validation=0),
        TableSet("small studies", 29_000_000, training=150, validation=0),
    ),
    model_seeds=(0, 1, 2, 3),
    fitting=Fitting(),
)
_SMOKE_VALIDATION = ("varied", "narrow", "everyday, held out")
# It goes through every step of the full recipe, and its weights are of no use.
SMOKE = Recipe(
    name="smoke",
    table_sets=tuple(
        replace(table_set, training=min(table_set.training, 1), validation=int(table_set.kind in _SMOKE_VALIDATION))
        for table_set in FULL.table_sets
    ),
    model_seeds=(0, 1),
    fitting=Fitting(epochs=20, tables_per_step=4),
)
RECIPES = {recipe.name: recipe for recipe in (FULL, SMOKE)}
