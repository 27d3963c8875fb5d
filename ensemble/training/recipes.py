"""A recipe names all that the weights depend on, besides the code: the tables, the seeds and the rates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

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
    """The chances that a table is shown in each of the other ways in which users call the estimator."""

    fewer_views: float = 0.1
    no_table: float = 0.07
    only_anchor: float = 0.03  # as in a run of format 1
    votes_from_elsewhere: float = 0.05  # of the table as given alone
    fewer_experts: float = 0.1
    unknown_experts: float = 0.08  # known ones under other names
    random_expert: float = 0.03
    other_expert_kept: float = 0.6  # of those that were fitted beside the default committee


@dataclass(frozen=True)
class Fitting:
    epochs: int = 40
    tables_per_step: int = 24
    learning_rate: float = 4e-3  # at its peak
    warm_up: float = 0.1  # the share of steps before the peak
    weight_decay: float = 0.05
    largest_gradient: float = 5.0
    hidden_weight: float = 0.6  # of the loss on hidden causes, beside that on edges
    unproposed_weight: float = 0.15  # within that; one factor makes hundreds of such pairs, which are one fact
    # Many sums give one posterior. This small price on squares picks the one that spreads it over the voters.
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


FULL = Recipe(
    name="full",
    table_sets=(
        TableSet("varied", 1_000_000, training=1800, validation=60),
        TableSet("textbook", 2_000_000, training=150, validation=10),
        TableSet("designed", 3_000_000, training=400, validation=20),
        TableSet("instruments", 4_000_000, training=150, validation=10),
        TableSet("confounded", 5_000_000, training=800, validation=40),
        TableSet("questionnaires", 6_000_000, training=100, validation=10),
        TableSet("narrow", 7_000_000, training=1300, validation=60),
        TableSet("unconfounded", 8_000_000, training=800, validation=40),
    ),
    model_seeds=(0, 1),
    fitting=Fitting(),
)
# It goes through every step of the full recipe, and its weights are of no use.
SMOKE = Recipe(
    name="smoke",
    table_sets=tuple(replace(table_set, training=2, validation=1) for table_set in FULL.table_sets),
    model_seeds=(0, 1),
    fitting=Fitting(epochs=20, tables_per_step=4),
)
RECIPES = {recipe.name: recipe for recipe in (FULL, SMOKE)}
