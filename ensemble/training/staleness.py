"""Whether the weights were trained on what the code now computes.

A digest of the source would cry wolf at every comment. So a few lessons are taken again, and the mean of each input of
the network is compared with that at training.
"""

import numpy as np

from ..competence.briefing import KNOWN_EXPERTS, brief, directed, search_votes
from ..samples.views import GIVEN
from .lessons import lesson_of

_PROBED = {"varied": (1, 3, 9, 10, 13, 21, 28, 36), "textbook": (0,)}
# Another processor rounds otherwise, which can turn a search at a near tie.
TOLERANCE = 0.05


def probe() -> list[float]:
    means = []
    for course, numbers in _PROBED.items():
        for number in numbers:
            lesson = lesson_of(course, number)
            votes, places = lesson.votes, lesson.evidence[GIVEN].places
            seated = {voter: directed(own[places]) for voter, own in votes.by_view.items() if voter[0] in KNOWN_EXPERTS}
            seen = brief(seated | search_votes(lesson.evidence), lesson.evidence, places, len(lesson.truth), 1)
            means.append([*np.abs(seen.pairs).mean(axis=(0, 1)), *np.abs(seen.columns).mean(axis=0), *seen.table])
    return np.mean(means, axis=0).round(4).tolist()
