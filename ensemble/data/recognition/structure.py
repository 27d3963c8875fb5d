"""What was recognised or declared, as data. A run stores it, and reads its table by it ever after."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any

from ..designs.options import DesignOptions
from ..tables.reading import ColumnPlan
from ..tables.scores import Score
from ..tables.table import Form, StandIn
from .flags import flag


@dataclass(frozen=True)
class Finding:
    kind: str
    columns: tuple[str, ...]  # `--without` knows it by any of these, and is shown with the first
    evidence: str
    consequence: str = ""
    # These five say all that it does.
    options: dict[str, Any] = field(default_factory=dict)  # of `DesignOptions`
    rules: dict[str, Any] = field(default_factory=dict)  # of `Knowledge`
    stand_ins: dict[str, StandIn] = field(default_factory=dict)
    scales: dict[str, Score] = field(default_factory=dict)
    identifiers: tuple[str, ...] = ()  # further columns that only name the rows
    declared_by: str = ""  # the option, if the user gave it
    question: str = ""  # where another reading is plausible
    is_used: bool = True  # false if it is undone, or only in doubt
    is_overruled: bool = False  # whether the user's knowledge has replaced some of its rules

    @property
    def undo(self) -> str:
        if self.declared_by:
            return f"leave out {self.declared_by}"
        return flag("without", self.key)

    @property
    def key(self) -> str:
        """How the option `without` names it."""
        return "=".join([self.kind, *self.columns[:1]])

    @property
    def waves(self) -> list[list[str]]:
        """Its tiers, or those that its beliefs amount to."""
        earlier = Counter(later for _, later, _ in self.rules.get("beliefs", ()))
        return self.rules.get("tiers") or [list(names) for _, names in groupby(self.columns, earlier.__getitem__)]

    def is_like(self, other: "Finding") -> bool:
        return self.kind == other.kind and set(self.columns) == set(other.columns)

    def __str__(self) -> str:
        consequence = "your rules have changed what follows from that" if self.is_overruled else self.consequence
        return "; ".join(filter(None, [self.evidence, consequence]))


def _in_a_series(stand_ins: dict[str, StandIn]) -> Iterator[tuple[str, StandIn]]:
    """Residuals and log-ratios cannot be made from detrended values. One share is then the rest of the whole."""
    for name, stand_in in stand_ins.items():
        if stand_in.form is Form.NOISE:
            yield name, stand_in
        elif stand_in.form is Form.LOG_RATIO and name == stand_in.columns[-1]:
            yield name, StandIn(Form.NOISE, stand_in.columns[:-1])


@dataclass(frozen=True)
class Structure:
    findings: tuple[Finding, ...] = ()
    is_recognised: bool = False  # false under `--design none`

    @property
    def used(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.is_used]

    def applied_to(self, design: DesignOptions) -> DesignOptions:
        for finding in self.used:
            contexts = [*design.context, *finding.options.get("context", ())]
            options: dict[str, Any] = finding.options | {"context": contexts}
            design = replace(design, **options)
        return design

    def plan(self, *, is_series: bool) -> ColumnPlan:
        stand_ins = {name: stand_in for finding in self.used for name, stand_in in finding.stand_ins.items()}
        return ColumnPlan(
            sets_formulas_aside=not self.is_recognised,
            stand_ins=dict(_in_a_series(stand_ins)) if is_series else stand_ins,
            scales=self.scales,
            expendable=[name for finding in self.findings if not finding.is_used for name in finding.stand_ins],
        )

    @property
    def scales(self) -> dict[str, Score]:
        return {name: score for finding in self.used for name, score in finding.scales.items()}

    def terms_of(self, name: str) -> set[str]:
        """All that a derived column comes from, also through other derived ones."""
        stand_in = next((finding.stand_ins[name] for finding in self.used if name in finding.stand_ins), None)
        terms = stand_in.columns if stand_in and stand_in.form is Form.NOISE else ()
        return set(terms).union(*map(self.terms_of, terms))

    @property
    def waves(self) -> list[list[list[str]]]:
        """For each finding of waves, also one that only leans on the directions, the columns of each wave in turn."""
        return [finding.waves for finding in self.used if finding.kind == "waves"]

    @property
    def news(self) -> list[Finding]:
        """What is worth saying: all but what merely repeats an option."""
        return [finding for finding in self.used if finding.consequence]

    @property
    def questions(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.question]

    @property
    def identifiers(self) -> list[str]:
        return [name for finding in self.findings for name in finding.identifiers]
