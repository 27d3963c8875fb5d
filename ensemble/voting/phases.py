"""What a rule is applied to: all votes at once, each expert's summary, or one profile at a time."""

from collections.abc import Iterator

import numpy as np

from ..settings import VoteOptions
from ..streams import Stream
from ..votes.competence import Competence
from ..votes.states import as_shares
from ..votes.votes import Votes
from .rules import REDUCERS, apply_rule, plurality


def expert_shares(votes: Votes, within_experts: str | None) -> np.ndarray:
    shares = votes.shares
    return np.stack([REDUCERS[within_experts](own[None]) for own in shares]) if within_experts else shares


def counted_shares(votes: Votes, competence: Competence, options: VoteOptions) -> np.ndarray:
    """What the rule is given: a row for each expert, or for each of its views where they are weighed apart."""
    if competence.worth and options.rule == "bayes" and not options.within_experts:
        return np.array(list(votes.by_view.values()))
    return expert_shares(votes, options.within_experts)


def profiles(votes: Votes, count: int, seed: int) -> Iterator[np.ndarray]:
    """Random profiles: one graph from each expert."""
    rng = Stream.PROFILES.generator(seed)
    experts = np.arange(len(votes.experts))
    for _ in range(count):
        chosen = [rng.choice(np.flatnonzero(valid)) for valid in votes.valid]
        yield as_shares(votes.permitted[experts, chosen])


def vote_per_profile(votes: Votes, competence: Competence, options: VoteOptions) -> Iterator[np.ndarray]:
    return (apply_rule(options.rule, shares, competence) for shares in profiles(votes, options.profiles, options.seed))


def posterior(votes: Votes, competence: Competence, options: VoteOptions) -> np.ndarray:
    if not options.across_profiles:
        return apply_rule(options.rule, counted_shares(votes, competence, options), competence)
    outcomes = sum(plurality(states[None]) for states in vote_per_profile(votes, competence, options))
    return REDUCERS[options.across_profiles](np.asarray(outcomes)[None] / options.profiles)
