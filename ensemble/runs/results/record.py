"""The record of a run, which is stored as `run.json`."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from pathlib import PurePath
from typing import Any, Self

from ...data.designs.options import DesignOptions
from ...data.knowledge.design import Design
from ...data.recognition.structure import Structure
from ...data.series.plan import SeriesPlan
from ...graphs.writing import HiddenCause
from ...notices import Notice, Topic
from ...plain import from_plain, to_plain
from ...vote.competence.guidance import Guidance
from ..evaluation.checks import Checks
from ..evaluation.effects import Slope
from ..mechanisms.comparison import Shift
from .verdict import Reason

FORMAT_VERSION = 4


@dataclass(frozen=True)
class DataSource:
    location: str | None
    rows: int
    kind: str


@dataclass(frozen=True)
class ColumnUse:
    type: str
    levels: list[str]
    missing: int


@dataclass(frozen=True)
class Columns:
    used: dict[str, ColumnUse] = field(default_factory=dict)
    set_aside: dict[str, str] = field(default_factory=dict)  # with the reasons


@dataclass(frozen=True)
class FitCounts:
    computed: int = 0
    cached: int = 0
    failed: int = 0


@dataclass(frozen=True)
class Failure:
    expert: str
    error: str
    count: int


@dataclass(frozen=True)
class DroppedEdge:
    source: str
    target: str
    probability: float


@dataclass(frozen=True)
class Change:
    source: str
    target: str
    change: str  # gained, lost, reversed, resolved or unresolved
    before: float
    after: float
    asked: bool | None = None  # in a contest: whether a rule names this pair


@dataclass(frozen=True)
class FitLoss:
    loss: float  # nats of the neutral score
    loss_per_row: float


@dataclass(frozen=True)
class Contest:
    changes: list[Change]
    fit: FitLoss | None  # needs the table


@dataclass(frozen=True)
class Audit:
    changes: list[Change]  # from the user's graph to the vote's


@dataclass(frozen=True)
class Drift:
    previous: str
    data_changed: bool
    changes: list[Change]
    mechanisms: list[Shift] = field(default_factory=list)  # only those that changed


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """What is known before the votes are counted."""

    settings: dict[str, Any]  # the value of every option, by name
    data: DataSource | None = None
    data_hash: str | None = None
    estimator_digest: str | None = None  # SHA-256 of the learned estimator's weights
    columns: Columns = Columns()
    descriptions: dict[str, str] = field(default_factory=dict)  # of the columns that have one
    design: Design = field(default_factory=Design)
    structure: Structure = Structure()
    series: SeriesPlan | None = None
    fits: FitCounts = FitCounts()
    unfinished_fits: int = 0
    failures: tuple[Failure, ...] = ()
    skipped_experts: dict[str, str] = field(default_factory=dict)
    function_experts: dict[str, str | None] = field(default_factory=dict)  # each with its import path, if it has one
    notices: tuple[Notice, ...] = ()

    @property
    def table_name(self) -> str:
        """The file's name, with its folder if that name is a generic one such as `data.csv`."""
        parts = PurePath(self.data.location).parts if self.data and self.data.location else ()
        return "/".join(parts[-2:] if parts and parts[-1].startswith("data.") else parts[-1:])

    @property
    def design_options(self) -> DesignOptions:
        """Those that were declared, with those that were recognised."""
        return self.structure.applied_to(DesignOptions.among(self.settings))

    @property
    def unused(self) -> dict[str, str]:
        """The columns that were set aside, apart from the items of scales."""
        items = {item for score in self.structure.scales.values() for item in score.items}
        return {name: reason for name, reason in self.columns.set_aside.items() if name not in items}

    def without(self, topic: Topic) -> Self:
        return replace(self, notices=tuple(notice for notice in self.notices if notice.kind is not topic))

    def noting(self, *notices: Notice) -> Self:
        return replace(self, notices=(*self.notices, *notices))


@dataclass(frozen=True, kw_only=True)
class Record(Provenance):
    format_version: int = FORMAT_VERSION
    checks: Checks
    effects: list[Slope]
    versions: dict[str, str]
    guidance: Guidance
    dropped_edges: list[DroppedEdge]
    voters: dict[str, str | None] = field(default_factory=dict)  # each with the SHA-256 of any weights that it used
    hidden_causes: list[HiddenCause] = field(default_factory=list)
    verdict: str = ""  # empty only in a file of format 1
    verdict_reasons: list[Reason] = field(default_factory=list)
    date: str | None = None
    contest: Contest | None = None
    audit: Audit | None = None
    drift: Drift | None = None
    in_history: bool = False  # the first run of a history stores `drift` as null; other runs without drift omit it

    @property
    def provenance(self) -> Provenance:
        return Provenance(**{item.name: getattr(self, item.name) for item in fields(Provenance)})

    def to_json(self) -> dict[str, Any]:
        content = {"format_version": self.format_version} | to_plain(self)  # first, as it identifies a run folder
        content |= {"notices": [str(notice) for notice in self.notices], "notice_details": content["notices"]}
        if not content.pop("in_history"):
            del content["drift"]
        for key in ("contest", "audit"):
            if content[key] is None:
                del content[key]
        return content

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Record:
        return from_plain(cls, content | {"notices": content["notice_details"], "in_history": "drift" in content})
