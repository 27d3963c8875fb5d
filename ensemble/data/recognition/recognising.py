"""The stage between reading and voting: from a frame to its structure."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from ...errors import require_choice, require_known
from ..designs.options import DesignOptions
from ..knowledge.rules import Knowledge
from ..tables.options import TableOptions
from .glance import Glance
from .kinds.registry import RECOGNISERS
from .structure import Finding, Structure

KINDS = tuple(recogniser.kind for recogniser in RECOGNISERS)


def _is_undone(finding: Finding, without: Sequence[str]) -> bool:
    names = finding.columns[:1] if finding.kind == "formula" else finding.columns  # a term may be in several
    return any(word in without for word in (finding.kind, *(f"{finding.kind}={name}" for name in names)))


def recognise(frame: pd.DataFrame, reading: TableOptions, design: DesignOptions, known: Knowledge) -> Structure:
    """What the user declares comes first, and then what the table shows."""
    require_known("column", design.columns, frame.columns)
    glance = Glance(frame, reading, design, known)
    for word in design.without:
        kind, _, column = word.partition("=")
        require_choice("without", kind, KINDS)
        require_known("column", [column] if column else [], [*frame.columns, *glance.columns])
    for recogniser in RECOGNISERS:
        for finding in recogniser.declared(glance):
            glance.add(finding)
    for recogniser in RECOGNISERS if glance.columns else ():
        for finding in recogniser.recognised(glance):
            if not _is_undone(finding, design.without):
                glance.add(finding)
            elif finding.kind == "formula":
                glance.add(replace(finding, question="", is_used=False))
    return Structure(glance.structure.findings, is_recognised=True)
