"""What the shipped model of names suggests."""

from collections.abc import Sequence

import numpy as np

from ...data.knowledge.rules import Knowledge
from ...text import listed
from ..names.model import Heading, shipped_name_model
from ..states import logistic
from .draft import Draft

_SURE, _LIKELY = 0.9, 0.7
_MOST_BELIEFS = 200


def _tiers(chance: np.ndarray, order: np.ndarray) -> list[list[int]]:
    """Columns from both ends of `order` inwards, where their order against all other tiers is nearly certain."""
    ends: tuple[list[int], list[int]] = ([], [])
    remaining = order.tolist()
    for turn in range(len(order)):
        is_early = turn % 2 == 0 or not ends[0]
        column = remaining.pop(0 if is_early else -1)
        against = chance[column, ends[1]] if is_early else chance[ends[0], column]
        if (against >= _SURE).all():
            ends[0 if is_early else 1].append(column)
    if not all(ends):
        return []
    first, last = ends
    middle = [
        column
        for column in order.tolist()
        if column not in first + last and min(chance[first, column].min(), chance[column, last].min()) >= _SURE
    ]
    return [tier for tier in (first, middle, last[::-1]) if tier]


def from_names(headings: Sequence[Heading]) -> Draft:
    names = [heading.name for heading in headings]
    model = shipped_name_model()
    chance = logistic(model.log_odds(headings))
    known = np.flatnonzero([model.knows(heading) for heading in headings])
    among_known = chance[np.ix_(known, known)]
    tiers = _tiers(chance, known[np.argsort(-among_known.sum(axis=1), kind="stable")])

    first = tiers[0] if tiers else []
    later = np.setdiff1d(known, first)
    exogenous = [
        column for column in first if model.has_no_cause(headings[column]) and chance[column, later].min() >= _LIKELY
    ]

    tier_of = np.full(len(names), np.nan)
    for number, tier in enumerate(tiers):
        tier_of[tier] = number
    is_ruled = (tier_of[:, None] < tier_of) | np.isin(np.arange(len(names)), exogenous)[:, None]
    likely = sorted(np.argwhere((chance >= _LIKELY) & ~is_ruled).tolist(), key=lambda pair: -chance[pair[0], pair[1]])
    knowledge = Knowledge(
        tiers=[[names[column] for column in tier] for tier in tiers],
        exogenous=[names[column] for column in exogenous],
        beliefs=[(names[a], names[b], round(float(chance[a, b]), 2)) for a, b in sorted(likely[:_MOST_BELIEFS])],
    )
    unknown = [name for column, name in enumerate(names) if column not in known]
    remarks = [f"These names are unknown to it, so add a --codebook: {listed(unknown, 20)}."] if unknown else []
    return Draft(knowledge, "the model of names in causal-ensemble", remarks)
