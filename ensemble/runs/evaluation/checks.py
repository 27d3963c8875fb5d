"""Checks of a result that need no true graph."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from ...data.knowledge.constraints import Constraints
from ...data.samples.sample import Sample
from ...graphs.orientation import topological_order
from ...settings import VoteOptions
from ...stats.kernels.independence import TOO_LARGE
from ...stats.kernels.separation import implied_p_values
from ...streams import Stream
from ...vote.ballot import Competence
from ...vote.decision import RESOLVED_SHARE, Decision, conditioned, decide, overruled, turned
from ...vote.hidden import PROBABLE
from ...vote.phases import posterior, vote_per_profile
from ...vote.states import NONE, edge_matrix
from ...vote.votes import Votes

_REDRAWS = 20
_UNSTABLE = 0.2
_FEWEST_RESAMPLES = 5  # fewer cannot show how much they vary
_ALPHA = 0.01
_LISTED = 25


@dataclass(frozen=True)
class UnstablePair:
    a: str
    b: str
    share: float


@dataclass(frozen=True)
class Stability:
    judged: bool
    expected_changes: float
    unstable: list[UnstablePair]


@dataclass(frozen=True)
class Spread:
    mean: float
    deviation: float


@dataclass(frozen=True)
class Rejection:
    a: str
    b: str
    given: list[str]
    p: float


@dataclass(frozen=True)
class Independences:
    tested: int
    rejected: int
    strongest: list[Rejection]


@dataclass(frozen=True)
class Checks:
    stability: Stability
    edges_per_profile: Spread
    independences: Independences | None  # needs the table


def _contested(votes: Votes, competence: Competence, options: VoteOptions) -> tuple[np.ndarray, Votes, Competence]:
    """The pairs that some fit joined, with their votes and competence. On a wide table they are few."""
    places = np.flatnonzero((votes.permitted != 1 << NONE).any(axis=(0, 1)))
    if not len(places) or "rank" in (options.rule, options.within_experts, options.across_profiles):
        places = np.arange(votes.permitted.shape[-1])  # ranking looks at the whole graph
    return places, replace(votes, permitted=votes.permitted[..., places]), competence.at(places)


def edges_per_profile(votes: Votes, competence: Competence, options: VoteOptions) -> Spread:
    _, votes, competence = _contested(votes, competence, options)
    counts = [(states[:, NONE] < 0.5).sum() for states in vote_per_profile(votes, competence, options)]
    return Spread(float(np.mean(counts)), float(np.std(counts)))


def stability(votes: Votes, competence: Competence, constraints: Constraints, options: VoteOptions) -> Stability:
    """Vote again on resamples drawn from those at hand, with competence fixed, and count the changes."""
    states = posterior(votes, competence, options)
    is_overruled = overruled(votes, constraints)
    places, votes, competence = _contested(votes, competence, options)

    def outcome(cast: Votes) -> tuple[np.ndarray, np.ndarray]:
        """Each edge's probability, and the pairs that are kept."""
        states[places] = posterior(cast, competence, options)
        voted = turned(edge_matrix(states), is_overruled)
        probability = conditioned(voted, constraints)
        if options.fdr is None:
            return probability, probability + probability.T > options.threshold
        dag = decide(voted, constraints, fdr=options.fdr).dag
        return probability, (dag | dag.T) > 0

    rng = Stream.STABILITY.generator(options.seed)
    probability, adjacent = outcome(votes)
    arrows = adjacent & (probability >= RESOLVED_SHARE * (probability + probability.T))
    changes = np.zeros(probability.shape)
    for _ in range(_REDRAWS):
        redrawn = votes.redrawn(rng)
        if redrawn.by_view.keys() != votes.by_view.keys():
            continue  # a voter would have no vote
        again, kept = outcome(redrawn)
        is_reversed = arrows & (again < again.T)
        changes += ((kept != adjacent) | is_reversed | is_reversed.T) / _REDRAWS
    unstable = np.argwhere(np.triu(changes) >= _UNSTABLE).tolist()
    unstable.sort(key=lambda pair: -changes[pair[0], pair[1]])
    names = votes.variables
    return Stability(
        judged=bool(votes.valid.sum(axis=1).min() >= _FEWEST_RESAMPLES),
        expected_changes=round(float(changes.sum()) / 2, 2),
        unstable=[UnstablePair(names[a], names[b], round(float(changes[a, b]), 2)) for a, b in unstable[:_LISTED]],
    )


def rejected_independences(sample: Sample, decision: Decision, given: np.ndarray | None = None) -> Independences:
    """Each variable should be independent of earlier ones, given its parents. Bonferroni-corrected.

    The DAG says nothing of the causes of the variables that `given` marks, nor of pairs that a hidden cause joins.
    """
    dag = decision.dag
    confounded = (decision.hidden > PROBABLE).astype(np.float32)
    # A hidden cause also joins a variable with the effects of its partner.
    is_joined = np.zeros(dag.shape, bool)
    if confounded.any():
        reaches = np.isfinite(scipy.sparse.csgraph.shortest_path(dag, unweighted=True))
        is_joined = reaches.T @ confounded > 0
    given = np.zeros(len(dag), bool) if given is None else given
    given_first = np.argsort(~given, kind="stable").tolist()
    order = np.array(topological_order(dag, given_first))
    values = implied_p_values(sample.test_given_curves(), dag.astype(np.int8), order)
    tested = (values > TOO_LARGE) & ~given & ~is_joined
    rejected = np.argwhere(tested & (values < _ALPHA / max(tested.sum(), 1))).tolist()
    names = sample.variables
    strongest = [
        Rejection(names[x], names[y], [names[i] for i in np.flatnonzero(dag[:, y])], float(values[x, y]))
        for x, y in sorted(rejected, key=lambda pair: values[pair[0], pair[1]])[:_LISTED]
    ]
    return Independences(int(tested.sum()), len(rejected), strongest)
