"""The voter of the user's beliefs about directions."""

import numpy as np

from ...settings import VoteOptions
from ..ballot import Row
from .voter import Count, Voter


class Beliefs(Voter):
    name = "beliefs"
    about = "The row 'beliefs' shows the probability that you, or numbered waves, gave each direction, if linked."

    def takes_part(self, options: VoteOptions) -> bool:
        return True

    def vote(self, count: Count) -> Row | None:
        allowed, beliefs = count.constraints.allowed, count.constraints.beliefs
        if beliefs is None:
            return None
        # A belief does not count where knowledge leaves only one direction.
        direction = np.nan_to_num(beliefs) * (allowed & allowed.T)
        return Row.on_direction(self.name, direction[np.triu_indices(len(allowed), 1)])

    def vote_again(self, count: Count) -> Row | None:
        return self.vote(count)
