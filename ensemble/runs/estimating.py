"""The stages from votes to competence: the evidence of each view, the anchor, and the estimator."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ..data.knowledge.constraints import Constraints
from ..data.samples.views import GIVEN, Level, View
from ..data.tables.table import Table
from ..devices import on_best_device
from ..notices import Notice, Severity, Topic
from ..options import Step
from ..settings import VoteOptions
from ..vote.anchor.evidence import Proposals, gather_evidence, proposals_for
from ..vote.anchor.screen import screened_pairs
from ..vote.anchor.search import find_anchor
from ..vote.ballot import Competence
from ..vote.competence import storage
from ..vote.competence.anchored import estimate_anchored
from ..vote.competence.learned import estimate_learned
from ..vote.competence.weights import Weights, shipped_weights
from ..vote.evidence import Evidence
from ..vote.votes import Anchor, Votes
from .job import Poll
from .naming import with_names
from .runner import Runner, Stage, Values, digest_of

_SETTLED = 0.01  # the share by which a loss may still fall at the end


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
        stages.append(Stage(f"score the votes in the view '{view}'", inputs, compute))
    return {view: Evidence.from_arrays(values) for view, values in zip(poll.views, run.stages(stages))}


def _anchor(poll: Poll, run: Runner) -> Anchor | None:
    if poll.anchor is not None:
        return poll.anchor
    if poll.evidence:
        return poll.evidence[GIVEN].as_anchor()
    table = poll.views.get(GIVEN)
    options, constraints = poll.terms.options, poll.terms.constraints
    if table is None or options.estimator != "anchored":
        return None

    def compute() -> Values:
        return vars(find_anchor(table, poll.votes, constraints, options.seed))

    return Anchor(**run.stage(Stage("score the votes", _scoring_inputs(poll, table), compute)))


def _competence_values(
    votes: Votes,
    evidence: Mapping[View, Evidence],
    anchor: Anchor | None,
    options: VoteOptions,
    weights: Weights | None,
) -> Values:
    def estimate(device: str) -> tuple[Competence, float]:
        if options.estimator == "learned":
            return estimate_learned(votes, evidence, anchor, device, weights), 0.0
        if options.estimator == "anchored":
            return estimate_anchored(votes.shares, anchor), 0.0
        from ..vote.competence.transport import estimate_by_transport  # torch takes seconds to import

        return estimate_by_transport(votes.shares, restarts=options.restarts, seed=options.seed, device=device)

    (competence, fall), gpu_trouble = on_best_device(options.device, estimate)
    return {**storage.to_arrays(competence), "fall": fall, "gpu trouble": gpu_trouble}


def _notices(poll: Poll, weights: Weights | None, values: Values) -> list[Notice]:
    notices = []
    if trouble := values["gpu trouble"]:
        notices.append(Notice(Topic.DEVICE, Severity.NOTE, f"{trouble}, so the CPU is used"))
    fall = values["fall"]
    if fall > _SETTLED:
        message = f"the estimator's loss was still falling by {fall:.1%} at its last steps"
        notices.append(Notice(Topic.UNSETTLED_ESTIMATOR, Severity.NOTE, message))
    if weights and poll.evidence and (lacking := weights.card.inputs.beyond(poll.evidence[GIVEN])):
        message = (
            f"these votes were stored without {len(lacking)} of the estimator's inputs, such as {lacking[0]!r}, "
            "so typical values stand in"
        )
        notices.append(Notice(Topic.OLDER_STATISTICS, Severity.NOTE, message, remedy="give the table with --data"))
    return notices


def with_competence(poll: Poll, run: Runner) -> tuple[Poll, Competence]:
    """The poll then also has its evidence and its anchor."""
    if poll.competence is not None:
        return poll, poll.competence
    options = poll.terms.options
    if options.estimator == "learned" and not poll.evidence:
        poll = replace(poll, evidence=evidence_of(poll, run))
    poll = replace(poll, anchor=_anchor(poll, run))

    weights = (poll.terms.weights or shipped_weights()) if options.estimator == "learned" else None
    estimator_digest = weights.digest if weights else None
    seen = {str(view): digest_of(*evidence.to_arrays().values()) for view, evidence in poll.evidence.items()}
    anchor_digest = poll.anchor and digest_of(poll.anchor.edges, poll.anchor.scores)
    inputs = [poll.votes.fingerprint, seen, anchor_digest, estimator_digest, options.key(Step.COMPETENCE)]
    compute = partial(_competence_values, poll.votes, poll.evidence, poll.anchor, options, weights)
    values = run.stage(Stage("estimate competence", inputs, compute, options.device))

    record = replace(poll.record, estimator_digest=estimator_digest).noting(*_notices(poll, weights, values))
    return replace(poll, record=record), with_names(poll, storage.from_arrays(values))
