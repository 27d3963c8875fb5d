"""The stage that estimates how competent each expert is."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from ..data.samples.views import GIVEN, View
from ..devices import on_best_device
from ..notices import Notice, Severity, Topic
from ..options import Step
from ..settings import VoteOptions
from ..stage import Stage, Values, digest_of
from ..vote.ballot import Competence
from ..vote.competence import storage
from ..vote.competence.learned import estimate_learned
from ..vote.competence.weights import Weights, shipped_weights
from ..vote.evidence import Evidence
from ..vote.votes import Anchor, Votes
from .gathering import evidence_of
from .job import Poll
from .runner import Runner

_SETTLED = 0.01  # the share by which a loss may still fall at the end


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
    options = poll.terms.options
    if options.estimator == "learned" and not poll.evidence:
        poll = replace(poll, evidence=evidence_of(poll, run))
    if poll.anchor is None and poll.evidence:
        poll = replace(poll, anchor=poll.evidence[GIVEN].as_anchor())

    weights = (poll.terms.weights or shipped_weights()) if options.estimator == "learned" else None
    estimator_digest = weights.digest if weights else None
    seen = {str(view): digest_of(*evidence.to_arrays().values()) for view, evidence in poll.evidence.items()}
    anchor_digest = poll.anchor and digest_of(poll.anchor.edges, poll.anchor.scores)
    inputs = [poll.votes.fingerprint, seen, anchor_digest, estimator_digest, options.key(Step.COMPETENCE)]
    compute = partial(_competence_values, poll.votes, poll.evidence, poll.anchor, options, weights)
    values = run.stage(Stage("estimate competence", inputs, compute, options.device))

    record = replace(poll.record, estimator_digest=estimator_digest).noting(*_notices(poll, weights, values))
    return replace(poll, record=record), storage.from_arrays(values)
