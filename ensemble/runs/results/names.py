"""Which of a DAG's directions the columns' names decided, and where they and the rows disagree."""

from enum import StrEnum

import numpy as np

from ...vote.ballot import Competence, Tally
from ...vote.states import pair_places
from ...vote.voters.names import SUGGESTED, Names

_LEANING = np.log(7 / 3)  # the log-odds from which rows or names have an opinion


class NamesRole(StrEnum):
    NONE = ""
    DECIDE = "decide"
    OVERRULE = "overrule"
    OVERRULED = "overruled"

    @property
    def carries_the_edge(self) -> bool:
        return self in (NamesRole.DECIDE, NamesRole.OVERRULE)


IN_WORDS = {
    NamesRole.NONE: "",
    NamesRole.DECIDE: "Its direction rests on the columns' names, as the rows say little.",
    NamesRole.OVERRULE: "Its direction rests on the columns' names, and the rows lean the other way.",
    NamesRole.OVERRULED: "The columns' names suggest the other way, and the rows overrule them.",
}


def _role(by_rows: float, by_names: float) -> NamesRole:
    """From log-odds in the direction of the edge."""
    if by_names < -_LEANING and by_rows > 0:
        return NamesRole.OVERRULED
    if by_names > _LEANING and by_rows < _LEANING:
        return NamesRole.OVERRULE if by_rows < -_LEANING else NamesRole.DECIDE
    return NamesRole.DECIDE if by_rows < 0 < by_rows + by_names else NamesRole.NONE


def roles_of_names(dag: np.ndarray, competence: Competence, tally: Tally) -> dict[tuple[int, int], NamesRole]:
    """For the edges on which names had a say."""
    if (row := competence.voters.get(Names.name)) is None:
        return {}
    sources, targets = np.nonzero(dag)
    places = pair_places(sources, targets, len(dag))
    way = np.where(sources < targets, 1, -1)
    said = row.direction[places]
    by_rows = competence.at(places).ballot(tally.at(places)).direction - said
    roles = map(_role, way * by_rows, way * row.details[SUGGESTED][places] * (said != 0))
    return dict(zip(zip(sources.tolist(), targets.tolist()), roles))
