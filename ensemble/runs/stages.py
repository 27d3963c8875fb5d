"""The stages after the fits. The flow and the in-process API differ only in how they run each."""

import hashlib
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np

from ..competence.anchor import find_anchor
from ..competence.estimate import Competence
from ..competence.guidance import guidance
from ..evaluation.baselines import evaluate_run
from ..evaluation.checks import rejected_independences, stability
from ..evaluation.effects import edge_effects
from ..experts.sample import Sample
from ..knowledge.constraints import Constraints
from ..settings import VoteOptions
from ..tables.table import Table
from ..voting.decision import Decision, decide
from ..voting.phases import posterior, vote_per_profile
from ..voting.votes import NONE, Anchor, Votes, edge_matrix, pair_states
from .changes import describe_contest
from .job import Job
from .result import Result

FORMAT_VERSION = 1
_LIBRARIES = ("causal-ensemble", "numpy", "scipy", "pandas", "numba", "torch", "prefect", "dask", "gadjid")
_CHECKED_ROWS = 20_000
_SETTLED = 0.01

Values = dict[str, Any]  # arrays, and whatever JSON can hold


@dataclass(frozen=True)
class Stage:
    name: str
    inputs: list[Any]  # all that the values depend on
    compute: Callable[[], Values]
    wants_gpu: bool = False


def _anchor_values(table: Table, votes: Votes, constraints: Constraints, seed: int) -> Values:
    return vars(find_anchor(table, votes, constraints, seed))


def _competence_values(shares: np.ndarray, anchor: Anchor | None, options: VoteOptions) -> Values:
    if options.estimator == "anchored":
        from ..competence.anchored import estimate_anchored

        return {**vars(estimate_anchored(shares, anchor, options.device)), "notices": []}
    from ..competence.transport import estimate_by_transport

    competence, fall = estimate_by_transport(
        shares, restarts=options.restarts, seed=options.seed, device=options.device
    )
    notices = [f"the estimator's loss was still falling by {fall:.1%} at its last steps"] if fall > _SETTLED else []
    return {**vars(competence), "notices": notices}


def _check_values(job: Job, votes: Votes, competence: Competence, decision: Decision) -> Values:
    counts = [(states[:, NONE] < 0.5).sum() for states in vote_per_profile(votes, competence, job.options)]
    checks = {
        "stability": stability(votes, competence, job.constraints, job.options, decision.probability),
        "edges_per_profile": {"mean": float(np.mean(counts)), "deviation": float(np.std(counts))},
        "independences": None,
    }
    if job.table is None:
        return {"checks": checks, "effects": []}
    sample = Sample.in_order(job.table, _CHECKED_ROWS, np.random.default_rng([job.options.seed, 5]))
    sizes = edge_effects(sample, job.table.scales, decision.dag) if job.table.levels.min() <= 2 else []
    effects = [
        {"source": votes.variables[i], "target": votes.variables[j], "effect": size[0], "standardised_effect": size[1]}
        for (i, j), size in zip(np.argwhere(decision.dag), sizes)
    ]
    return {"checks": checks | {"independences": rejected_independences(sample, decision.dag)}, "effects": effects}


def _digest(*arrays: np.ndarray) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()


def conclude(job: Job, run: Callable[[Stage], Values] = lambda stage: stage.compute()) -> Result:
    """From the job's votes to its result."""
    votes, anchor, table, options = job.votes, job.anchor, job.table, job.options
    assert votes is not None
    notices = list(job.record["notices"])
    if job.contested is not None and job.contested.votes is votes:
        competence = job.contested.competence
    else:
        if anchor is None and table is not None and options.estimator == "anchored":
            inputs = [table.fingerprint, votes.fingerprint, job.constraints.fingerprint, options.seed]
            compute = partial(_anchor_values, table, votes, job.constraints, options.seed)
            anchor = Anchor(**run(Stage("score the votes", inputs, compute)))
        anchored_on = anchor and _digest(anchor.edges, anchor.scores)
        inputs = [votes.fingerprint, anchored_on, options.estimator, options.restarts, options.seed]
        compute = partial(_competence_values, pair_states(votes.shares), anchor, options)
        values = run(Stage("estimate competence", inputs, compute, wants_gpu=options.device != "cpu"))
        notices += values.pop("notices")
        competence = Competence(**values)

    decision = decide(
        edge_matrix(posterior(votes, competence, options)), job.constraints, options.threshold, options.fdr
    )
    voted = [votes.fingerprint, _digest(*vars(competence).values()), job.constraints.fingerprint]
    voted.append(str(asdict(replace(options, device="auto"))))
    inputs = [*voted, table and [table.fingerprint, table.scales.tolist()]]
    names, theory = votes.variables, guidance(votes, competence, anchor)
    record = {
        "format_version": FORMAT_VERSION,
        **job.record,
        **run(Stage("check the DAG", inputs, partial(_check_values, job, votes, competence, decision))),
        "versions": {library: version(library) for library in _LIBRARIES},
        "notices": notices,
        "guidance": theory,
        "dropped_edges": [
            {"source": names[i], "target": names[j], "probability": float(decision.probability[i, j])}
            for i, j in np.argwhere(decision.dropped)
        ],
    }
    result = Result(votes, anchor, competence, decision, job.knowledge, options, record, table=table)
    if job.contested is not None:
        record["contest"] = describe_contest(job.contested, result)
    if job.truth is None:
        return result
    compute = partial(evaluate_run, job.truth, result.graph, votes, competence, job.constraints, options)
    return replace(result, metrics=run(Stage("evaluate", [*voted, job.truth.variables, job.truth.edges], compute)))
