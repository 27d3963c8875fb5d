"""What a rule is applied to: all votes at once, each expert's summary, or one profile at a time."""

from collections.abc import Iterator

import numpy as np

from ..settings import VoteOptions
from ..streams import Stream
from .ballot import Competence, Tally
from .rules import REDUCERS, apply_rule, plurality
from .states import as_shares
from .votes import Votes


def tally_of(votes: Votes, within_experts: str | None = None) -> Tally:
    """All votes, or with `within_experts` one graph for each expert."""
    if within_experts:
        return Tally(votes.experts, np.stack([REDUCERS[within_experts](shares[None]) for shares in votes.shares]))
    return Tally(votes.experts, votes.shares, list(votes.by_view.values()))


def vote_per_profile(votes: Votes, competence: Competence, options: VoteOptions) -> Iterator[np.ndarray]:
    """The rule's outcome on each random profile, which is one graph from each expert."""
    rng = Stream.PROFILES.generator(options.seed)
    experts = np.arange(len(votes.experts))
    for _ in range(options.profiles):
        chosen = [rng.choice(np.flatnonzero(valid)) for valid in votes.valid]
        yield apply_rule(options.rule, Tally(votes.experts, as_shares(votes.permitted[experts, chosen])), competence)


def posterior(votes: Votes, competence: Competence, options: VoteOptions) -> np.ndarray:
    """Pairs x states, before knowledge."""
    if not options.across_profiles:
        return apply_rule(options.rule, tally_of(votes, options.within_experts), competence)
    outcomes = sum(plurality(states[None]) for states in vote_per_profile(votes, competence, options))
    return REDUCERS[options.across_profiles](np.asarray(outcomes)[None] / options.profiles)
