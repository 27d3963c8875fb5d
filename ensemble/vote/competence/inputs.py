"""The names of what a worth model reads. They are stored with its weights, so that new inputs break no old model."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...data.samples.views import VIEWS, View
from ..anchor.column_statistics import COLUMN_STATISTICS
from ..anchor.pair_statistics import PAIR_STATISTICS
from ..anchor.table_statistics import TABLE_STATISTICS
from ..anchor.table_voters import TABLE_VOTERS, CountsIn
from ..evidence import NAMED_PARTS, Evidence
from ..votes import VoterInView

KNOWN_EXPERTS = ("anm", "boss", "ges", "hc", "shapley-pc")
OTHER_EXPERTS = "all other experts"


class Slot(NamedTuple):
    """A voter that the model has a worth for. Experts that it does not know share a slot in each view."""

    name: str
    view: View | None  # None for a table voter that counts in one view only

    def __str__(self) -> str:
        return f"{self.name}, {self.view}" if self.view else self.name


@dataclass(frozen=True)
class Inputs:
    experts: tuple[str, ...]
    table_voters: tuple[str, ...]
    # Each statistic with its mean in training, which stands in for it where an older run lacks it.
    pairs: dict[str, float]
    columns: dict[str, float]
    table: dict[str, float]

    @classmethod
    def declared(cls) -> Inputs:
        """All that this code computes. The means are left to training."""
        return cls(
            experts=KNOWN_EXPERTS,
            table_voters=tuple(TABLE_VOTERS),
            pairs=dict.fromkeys(PAIR_STATISTICS, 0.0),
            columns=dict.fromkeys(COLUMN_STATISTICS, 0.0),
            table=dict.fromkeys(TABLE_STATISTICS, 0.0),
        )

    @cached_property
    def slots(self) -> tuple[Slot, ...]:
        slots = [Slot(name, view) for name in (*self.experts, OTHER_EXPERTS) for view in VIEWS]
        for name in self.table_voters:
            views = VIEWS if TABLE_VOTERS[name].counts_in is CountsIn.EVERY_VIEW else [None]
            slots += [Slot(name, view) for view in views]
        return tuple(slots)

    @cached_property
    def slot_names(self) -> tuple[str, ...]:
        return tuple(map(str, self.slots))

    @cached_property
    def _slot_numbers(self) -> dict[Slot, int]:
        return {slot: number for number, slot in enumerate(self.slots)}

    def slot_of(self, voter: VoterInView) -> int:
        in_view = self._slot_numbers.get(Slot(*voter))
        return self._slot_numbers[Slot(voter.name, None)] if in_view is None else in_view

    def beyond(self, available: Inputs | Evidence) -> list[str]:
        """The statistics and table voters that are read here, but that `available` lacks."""
        lacking = []
        for part in NAMED_PARTS:
            lacking += [name for name in getattr(self, part) if name not in getattr(available, part)]
        return lacking
