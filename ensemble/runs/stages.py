"""The stages after the fits. The flow and the in-process API differ only in how they run each."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from importlib import import_module
from importlib.metadata import version
from typing import Any

import numpy as np

from ..anchor.evidence import Proposals, gather_evidence, proposals_for
from ..anchor.search import find_anchor
from ..competence.guidance import guidance
from ..evaluation.baselines import evaluate_run
from ..evaluation.checks import Checks, edges_per_profile, rejected_independences, stability
from ..evaluation.effects import Slope, edge_slopes
from ..graphs.writing import HiddenCause
from ..knowledge.constraints import Constraints
from ..notices import Notice, Severity, Topic
from ..options import Step
from ..plain import from_plain, to_plain
from ..results.changes import describe_contest
from ..results.findings import Findings
from ..results.record import DroppedEdge, Record
from ..samples.sample import Sample
from ..samples.views import GIVEN, with_quantities
from ..settings import VoteOptions
from ..streams import Stream
from ..tables.table import Table
from ..votes.competence import Competence
from ..votes.evidence import Evidence
from ..votes.states import edge_matrix
from ..votes.votes import Anchor, Votes
from ..voting.decision import Decision, conditioned, decide, plain_opinion
from ..voting.hidden import PROBABLE, hidden_groups, hidden_if_apart, under_knowledge
from ..voting.phases import posterior
from .job import Poll

_LIBRARIES = ("causal-ensemble", "numpy", "scipy", "pandas", "numba", "torch", "prefect", "dask", "gadjid")
_CHECKED_ROWS = 20_000
_SETTLED = 0.01  # the share by which a loss may still fall at the end

Values = dict[str, Any]  # arrays, and whatever JSON can hold


@dataclass(frozen=True)
class Stage:
    name: str
    inputs: list[Any]  # all that the values depend on, besides the code and the device
    compute: Callable[[], Values]
    device: str = "cpu"  # as the user asked for it


class Runner:
    """Computes stages here, one after another."""

    def stage(self, stage: Stage) -> Values:
        return stage.compute()

    def stages(self, stages: Sequence[Stage]) -> list[Values]:
        """For stages that do not depend on each other, and that can be sent to other processes."""
        return [self.stage(stage) for stage in stages]


def import_ahead() -> None:
    """The last stages' libraries take seconds to load, which a driver has to spare while it waits for its workers."""
    import_module("..competence.learned", __package__)
    import_module("statsmodels.regression.linear_model")


def _digest(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def _evidence_values(proposals: Proposals, table: Table, constraints: Constraints, seed: int) -> Values:
    return vars(gather_evidence(proposals, table, constraints, seed))


def _evidence(poll: Poll, run: Runner) -> Mapping[str, Evidence]:
    options, constraints = poll.terms.options, poll.terms.constraints
    if poll.evidence or options.estimator != "learned":
        return poll.evidence
    stages = []
    for view, table in poll.views.items():
        inputs = [table.fingerprint, poll.votes.fingerprint, constraints.fingerprint, options.key(Step.ANCHOR)]
        compute = partial(_evidence_values, proposals_for(view, poll.votes), table, constraints, options.seed)
        stages.append(Stage(f"score the votes in the view '{view}'", inputs, compute))
    return {view: Evidence(**values) for view, values in zip(poll.views, run.stages(stages))}


def _anchor(poll: Poll, evidence: Mapping[str, Evidence], run: Runner) -> Anchor | None:
    table, options, constraints = poll.views.get(GIVEN), poll.terms.options, poll.terms.constraints
    if poll.anchor is None and evidence:
        return evidence[GIVEN].as_anchor()
    if poll.anchor is not None or table is None or options.estimator != "anchored":
        return poll.anchor
    inputs = [table.fingerprint, poll.votes.fingerprint, constraints.fingerprint, options.key(Step.ANCHOR)]
    stage = Stage("score the votes", inputs, lambda: vars(find_anchor(table, poll.votes, constraints, options.seed)))
    return Anchor(**run.stage(stage))


def _competence_values(
    votes: Votes, evidence: Mapping[str, Evidence], anchor: Anchor | None, options: VoteOptions
) -> Values:
    # torch takes seconds to import, and a cached run does without it.
    from ..competence.anchored import estimate_anchored
    from ..competence.learned import estimate_learned
    from ..competence.transport import estimate_by_transport

    fall = 0.0
    if options.estimator == "learned":
        competence = estimate_learned(votes, evidence, anchor, options.device)
    elif options.estimator == "anchored":
        competence = estimate_anchored(votes.shares, anchor, options.device)
    else:
        competence, fall = estimate_by_transport(
            votes.shares, restarts=options.restarts, seed=options.seed, device=options.device
        )
    return {**competence.to_arrays(), "fall": fall}


def _competence(
    poll: Poll, evidence: Mapping[str, Evidence], anchor: Anchor | None, run: Runner
) -> tuple[Competence, list[Notice]]:
    options = poll.terms.options
    seen = [_digest(*vars(own).values()) for own in (anchor, *evidence.values()) if own]
    inputs = [poll.votes.fingerprint, list(evidence), seen, options.key(Step.COMPETENCE)]
    compute = partial(_competence_values, poll.votes, evidence, anchor, options)
    values = run.stage(Stage("estimate competence", inputs, compute, options.device))
    fall = values.pop("fall")
    message = f"the estimator's loss was still falling by {fall:.1%} at its last steps"
    notices = [Notice(Topic.UNSETTLED_ESTIMATOR, Severity.NOTE, message)] if fall > _SETTLED else []
    return Competence.from_arrays(values), notices


def _check_values(poll: Poll, competence: Competence, decision: Decision) -> Values:
    options, independences, slopes = poll.terms.options, None, []
    if poll.table is not None:
        table = with_quantities(poll.table, also_codes=False)
        sample = Sample.in_order(table, _CHECKED_ROWS, Stream.CHECKS.generator(options.seed))
        slopes = edge_slopes(table, sample, decision.dag)
        if poll.views[GIVEN] is not poll.table:  # the tests need independent rows
            level = with_quantities(poll.views[GIVEN], also_codes=False)
            sample = Sample.in_order(level, _CHECKED_ROWS, Stream.CHECKS.generator(options.seed))
        independences = rejected_independences(sample, decision, poll.terms.constraints.given)
    checks = Checks(
        stability(poll.votes, competence, poll.terms.constraints, options),
        edges_per_profile(poll.votes, competence, options),
        independences,
    )
    return {"checks": to_plain(checks), "slopes": [to_plain(slope) for slope in slopes]}


def _hidden_cause(names: Sequence[str], decision: Decision, members: np.ndarray) -> HiddenCause:
    among = decision.hidden[np.ix_(members, members)][np.triu_indices(len(members), 1)]
    return HiddenCause(tuple(names[place] for place in members), float(among.mean()))


def conclude(poll: Poll, run: Runner) -> Findings:
    """From votes to what they show."""
    votes, table, terms, options = poll.votes, poll.table, poll.terms, poll.terms.options
    anchor, evidence, competence, provenance = poll.anchor, poll.evidence, poll.competence, poll.record
    if competence is None:
        evidence = _evidence(poll, run)
        anchor = _anchor(poll, evidence, run)
        competence, notices = _competence(poll, evidence, anchor, run)
        provenance = provenance.noting(*notices)
    probability = edge_matrix(posterior(votes, competence, options))
    if_apart = hidden_if_apart(votes, competence, bool(evidence))
    probability, if_apart = under_knowledge(probability, if_apart, terms.constraints, options.no_hidden_causes)
    design, set_aside = provenance.design, provenance.columns.set_aside
    knowledge = design.settled(terms.knowledge, votes.variables, conditioned(probability, terms.constraints))
    if knowledge != terms.knowledge:
        terms = replace(
            terms, knowledge=knowledge, constraints=design.constraints(knowledge, votes.variables, set_aside)
        )
        poll = replace(poll, terms=terms)
    opinion = plain_opinion(votes, anchor) if anchor and competence.worth and options.rule == "bayes" else None
    decision = decide(probability, terms.constraints, options.threshold, options.fdr, if_apart, opinion)

    voted = [votes.fingerprint, _digest(*competence.to_arrays().values()), terms.constraints.fingerprint]
    decided = [*voted, options.key(Step.DECISION), _digest(decision.dag, decision.hidden > PROBABLE)]
    inputs = [*decided, table and [table.fingerprint, repr(table.columns)]]
    checked = run.stage(Stage("check the DAG", inputs, partial(_check_values, poll, competence, decision)))
    record = Record(
        **vars(provenance),
        checks=from_plain(Checks, checked["checks"]),
        effects=from_plain(list[Slope], checked["slopes"]),
        date=datetime.now(UTC).date().isoformat(),
        versions={library: version(library) for library in _LIBRARIES},
        guidance=guidance(votes, competence, anchor),
        hidden_causes=[_hidden_cause(votes.variables, decision, own) for own in hidden_groups(decision.hidden)],
        dropped_edges=[
            DroppedEdge(votes.variables[i], votes.variables[j], float(decision.probability[i, j]))
            for i, j in np.argwhere(decision.dropped)
        ],
    )
    found = Findings(
        votes, anchor, evidence, competence, decision, terms.knowledge, options, record, None, table, poll.committee
    ).judged()
    if terms.contested is not None:
        found = replace(found, run=replace(found.run, contest=describe_contest(terms.contested, found)))
    if (truth := terms.truth) is None:
        return found
    compute = partial(evaluate_run, truth, found.graph, votes, competence, terms.constraints, options)
    return replace(
        found, metrics=run.stage(Stage("evaluate", [*decided, truth.variables, truth.edges, truth.confounded], compute))
    )
