"""The stages in which each view of the table gives its evidence on the pairs that experts proposed."""

from functools import partial

import numpy as np

from ..data.knowledge.constraints import Constraints
from ..data.samples.views import Level, View
from ..data.tables.table import Table
from ..options import Step
from ..stage import Stage, Values, digest_of
from ..vote.anchor.evidence import Proposals, gather_evidence, proposals_for
from ..vote.anchor.screen import screened_pairs
from ..vote.evidence import Evidence
from .job import Poll
from .runner import Runner


def _scoring_inputs(poll: Poll, table: Table) -> list[object]:
    terms = poll.terms
    return [table.fingerprint, poll.votes.fingerprint, terms.constraints.fingerprint, terms.options.key(Step.ANCHOR)]


def _evidence_values(proposals: Proposals, table: Table, constraints: Constraints, seed: int) -> Values:
    return gather_evidence(proposals, table, constraints, seed).to_arrays()


def _places(poll: Poll, level: Level, run: Runner) -> np.ndarray:
    """Of the pairs that are proposed at one level. The screen reads the most robust view."""
    table = poll.views[max(view for view in poll.views if view.level is level)]

    def compute() -> Values:
        proposed = (poll.votes.at_level(level) or poll.votes).proposed
        return {"places": screened_pairs(table, proposed, poll.terms.constraints, poll.terms.options.seed)}

    name = "screen all pairs" + (" within units" if level is Level.WITHIN_UNITS else "")
    return run.stage(Stage(name, _scoring_inputs(poll, table), compute))["places"]


def evidence_of(poll: Poll, run: Runner) -> dict[View, Evidence]:
    options, constraints = poll.terms.options, poll.terms.constraints
    places = {level: _places(poll, level, run) for level in sorted({view.level for view in poll.views})}
    stages = []
    for view, table in poll.views.items():
        proposals = proposals_for(view, poll.votes, places[view.level])
        inputs = [*_scoring_inputs(poll, table), digest_of(proposals.places)]
        compute = partial(_evidence_values, proposals, table, constraints, options.seed)
        stages.append(Stage(f"score the experts' graphs on {view.label}", inputs, compute))
    return {view: Evidence.from_arrays(values) for view, values in zip(poll.views, run.stages(stages))}
