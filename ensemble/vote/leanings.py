"""What names and beliefs add to the vote. They bear on a link's direction, and never on whether it is there."""

from dataclasses import replace

import numpy as np

from ..data.knowledge.constraints import Constraints
from ..settings import VoteOptions
from .ballot import BELIEFS, NAMES, Competence
from .decision import holding, in_colliders
from .phases import posterior
from .states import edge_matrix
from .votes import Anchor, Votes

_DECISIVE = 0.95  # the share of a link that makes one direction decisive by itself
_CLEAR = 0.75  # the share that does so in a collider, if the experts and the anchor also drew it that often
_APART = 0.3  # the most probability of a link between a collider's two causes
_SAY_AGAINST_DECISIVE = 1 / 3


def _decisive(probability: np.ndarray, votes: Votes, anchor: Anchor | None) -> np.ndarray:
    """The directions that the rows settle."""
    drawn = edge_matrix(votes.shares.mean(axis=0))
    if anchor is not None:
        drawn = (drawn + anchor.edges) / 2
    is_clear = (drawn > _CLEAR) & holding(_CLEAR, probability)
    return holding(_DECISIVE, probability) | in_colliders(is_clear, probability + probability.T > _APART)


def _say_of_names(competence: Competence, votes: Votes, anchor: Anchor | None, options: VoteOptions) -> np.ndarray:
    """Against decisive rows, names may take back only a part of the log-odds."""
    assert competence.by_names is not None
    if not competence.by_names.any():
        return competence.by_names
    probability = edge_matrix(posterior(votes, replace(competence, leanings={}), options)) + 1e-12
    is_decisive = _decisive(probability, votes, anchor)
    a, b = np.triu_indices(len(probability), 1)
    by_rows = np.log(probability[a, b] / probability[b, a])
    is_overruled = (is_decisive[a, b] | is_decisive[b, a]) & (by_rows * competence.by_names < 0)
    most = np.where(is_overruled, _SAY_AGAINST_DECISIVE * np.abs(by_rows), np.inf)
    return np.clip(competence.by_names, -most, most)


def with_leanings(
    competence: Competence, votes: Votes, anchor: Anchor | None, constraints: Constraints, options: VoteOptions
) -> Competence:
    """A belief takes the place of the names. Neither counts where knowledge leaves only one direction."""
    a, b = np.triu_indices(len(constraints.allowed), 1)
    is_open = constraints.allowed[a, b] & constraints.allowed[b, a]
    leanings = {}
    if constraints.beliefs is not None:
        beliefs = constraints.beliefs[a, b]
        leanings[BELIEFS] = np.nan_to_num(beliefs) * is_open
        is_open &= np.isnan(beliefs)
    if competence.by_names is not None:
        leanings = {NAMES: _say_of_names(competence, votes, anchor, options) * is_open} | leanings
    return replace(competence, leanings=leanings)
