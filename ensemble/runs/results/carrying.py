"""The checks and slopes of an earlier run that still apply to a new graph, when the table is not available."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...graphs.graph import Graph
from ...notices import Notice, Severity, Topic
from ...text import in_a_row
from ...vote.decision import Decision
from ...vote.hidden import PROBABLE
from ..evaluation.checks import Independences, Rejection
from ..evaluation.effects import Slope
from .findings import Findings


class Carried(NamedTuple):
    independences: Independences | None
    slopes: list[Slope]
    notices: list[Notice]


def _still_rejected(tests: Independences, variables: tuple[str, ...], decision: Decision) -> Independences:
    """A rejection is dropped if the new graph no longer implies that independence. Unlisted ones are all kept."""
    import networkx as nx

    dag = Graph(variables, decision.dag).to_networkx()

    def is_implied(test: Rejection) -> bool:
        is_confounded = decision.hidden[variables.index(test.a), variables.index(test.b)] > PROBABLE
        return not is_confounded and nx.is_d_separator(dag, test.a, test.b, set(test.given))

    kept = list(filter(is_implied, tests.strongest))
    dropped = len(tests.strongest) - len(kept)
    return replace(tests, tested=tests.tested - dropped, rejected=tests.rejected - dropped, strongest=kept)


def carried_checks(earlier: Findings, decision: Decision) -> Carried:
    """A slope stays valid as long as its target has the same parents."""
    variables = earlier.variables
    changed = tuple(variables[place] for place in np.flatnonzero((earlier.decision.dag != decision.dag).any(axis=0)))
    slopes = [slope for slope in earlier.run.effects if slope.target not in changed]
    before = earlier.run.checks.independences
    if before is None:
        return Carried(None, slopes, [])
    after = _still_rejected(before, variables, decision)
    if not changed:
        return Carried(after, slopes, [])
    names = in_a_row(changed, 5)
    message = (
        f"the table is not available, so the new causes of {names} have no slopes and were not checked against the "
        "data; the other slopes and checks are copied from the earlier run"
    )
    # Where a rejection was dropped, the data may well reject an independence that the new graph implies instead.
    severity = Severity.WARNING if after.rejected < before.rejected else Severity.NOTE
    notice = Notice(Topic.NOT_CHECKED_AGAIN, severity, message, changed, "give the run's table with --data")
    return Carried(after, slopes, [notice])
