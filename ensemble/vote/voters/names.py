"""The voter of the columns' names. They affect an edge's direction, but never its presence."""

import numpy as np

from ...settings import VoteOptions
from ..ballot import Row
from ..decision import holding, in_colliders
from ..names.model import Heading, shipped_name_model
from ..phases import posterior
from ..states import edge_matrix
from .voter import Count, Voter

SUGGESTED = "log_odds"  # the detail that holds the model's own log-odds of a -> b against b -> a, for each pair

_DECISIVE = 0.95  # the share of a link that makes one direction decisive by itself
_CLEAR = 0.75  # the share that does so in a collider, if the experts and the anchor also drew it that often
_APART = 0.3  # the most probability of a link between a collider's two causes
_MOST_AGAINST_DECISIVE = 1 / 3
_UNLIKELY = -2.0  # log-odds of an edge, which another voter may have raised without any expert


def _headings(count: Count) -> list[Heading]:
    names = count.votes.variables
    labels = count.table.categories if count.table else [()] * len(names)
    return [Heading(name, count.descriptions.get(name, ""), of_column) for name, of_column in zip(names, labels)]


def _decisive(count: Count, probability: np.ndarray) -> np.ndarray:
    """The directions that the data settle."""
    drawn = edge_matrix(count.votes.shares.mean(axis=0))
    if count.anchor is not None:
        drawn = (drawn + count.anchor.edges) / 2
    is_clear = (drawn > _CLEAR) & holding(_CLEAR, probability)
    return holding(_DECISIVE, probability) | in_colliders(is_clear, probability + probability.T > _APART)


def _limited(count: Count, suggested: np.ndarray) -> np.ndarray:
    """Where the data are decisive, names may cancel only a part of the data's log-odds."""
    if not suggested.any():
        return suggested
    probability = edge_matrix(posterior(count.votes, count.competence, count.options)) + 1e-12
    is_decisive = _decisive(count, probability)
    a, b = np.triu_indices(len(probability), 1)
    by_data = np.log(probability[a, b] / probability[b, a])
    is_overruled = (is_decisive[a, b] | is_decisive[b, a]) & (by_data * suggested < 0)
    most = np.where(is_overruled, _MOST_AGAINST_DECISIVE * np.abs(by_data), np.inf)
    return np.clip(suggested, -most, most)


class Names(Voter):
    name = "names"
    about = "The row 'names' shows the direction that the column names suggest, if linked; 0.5 each means no opinion."

    def takes_part(self, options: VoteOptions) -> bool:
        return options.estimator == "learned" and options.rule == "bayes" and not options.no_name_hints

    def vote(self, count: Count) -> Row:
        model = shipped_name_model()
        suggested = model.log_odds(_headings(count))[np.triu_indices(len(count.votes.variables), 1)]
        is_linkable = np.zeros(len(suggested), bool)  # other pairs get no edge, and a wide table has very many
        is_linkable[np.concatenate([count.votes.proposed, *(view.places for view in count.evidence.values())])] = True
        is_linkable |= count.ballot.edge > _UNLIKELY
        return self._row(count, suggested * is_linkable, model.digest)

    def vote_again(self, count: Count) -> Row | None:
        earlier = count.earlier.get(self.name)
        return earlier and self._row(count, earlier.details[SUGGESTED], earlier.digest)

    def _row(self, count: Count, suggested: np.ndarray, digest: str | None) -> Row:
        """Names do not count where knowledge leaves only one direction, or where a belief takes their place."""
        allowed, beliefs = count.constraints.allowed, count.constraints.beliefs
        is_open = allowed & allowed.T & (True if beliefs is None else np.isnan(beliefs))
        direction = _limited(count, suggested) * is_open[np.triu_indices(len(allowed), 1)]
        return Row.on_direction(self.name, direction)._replace(details={SUGGESTED: suggested}, digest=digest)
