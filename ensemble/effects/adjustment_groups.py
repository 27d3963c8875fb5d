"""Groups of sampled graphs whose adjustment sets give similar estimates."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from .adjustment import Plan
from .draws import Draw, Pair
from .sensitivity import LinearScreen

PLAUSIBLE = 0.05
_ALIKE = 1.5  # standard errors
_OFTEN = 0.2
_CONTENDING = 0.5  # times the probability of the likeliest group


class AdjustmentGroup(NamedTuple):
    draws: list[Draw]
    probability: float
    adjustment: frozenset[int] | None  # None where the outcome is an ancestor of the cause
    shift: float = 0.0  # its estimate minus that of the first group
    error_ratio: float = 1.0  # its standard error over that of the first group


def _generous_set(plans: Sequence[Plan]) -> frozenset[int]:
    """The covariates that these plans often use. In a large graph all sets differ, so the commonest is arbitrary."""
    covariates = Counter(place for plan in plans for place in plan.adjustment)
    affected = Counter(place for plan in plans for place in plan.descendants)
    return frozenset(place for place, count in covariates.items() if count > max(affected[place], _OFTEN * len(plans)))


def _mediators(plans: Sequence[Plan]) -> int:
    """How many these plans usually have."""
    return round(sum(max(len(plan.on_path) - 1, 0) for plan in plans) / max(len(plans), 1))


def adjustment_groups(draws: Sequence[Draw], plans: Sequence[Plan], screen: LinearScreen) -> list[AdjustmentGroup]:
    """First a leading group whose direction is not reversed, however improbable, then the other plausible ones."""
    forward = [plan.adjustment for plan in plans if not plan.is_reversed]
    sets = Counter(forward or [plan.adjustment for plan in plans])
    effects = {covariates: screen.effect(covariates) for covariates in sets}
    leader_of: dict[frozenset[int], frozenset[int]] = {}
    for covariates, _ in sets.most_common():
        value, error = effects[covariates]
        alike = (
            lead
            for lead in leader_of.values()
            if abs(effects[lead][0] - value) <= _ALIKE * max(effects[lead][1], error)
        )
        leader_of[covariates] = next(alike, covariates)
    draws_of: dict[frozenset[int] | None, list[Draw]] = {lead: [] for lead in leader_of.values()}
    for draw, plan in zip(draws, plans):
        draws_of.setdefault(None if plan.is_reversed else leader_of[plan.adjustment], []).append(draw)
    plan_of = dict(zip(draws, plans))
    # Adjusting for a mediator still gives a causal effect, the direct one, and omitting a confounder gives none.
    most = max(len(draws_of[lead]) for lead in leader_of.values())
    contenders = [lead for lead in dict.fromkeys(leader_of.values()) if len(draws_of[lead]) >= _CONTENDING * most]
    first = min(
        contenders, key=lambda lead: (_mediators([plan_of[draw] for draw in draws_of[lead]]), -len(draws_of[lead]))
    )
    chosen = _generous_set([plan_of[draw] for draw in draws_of[first] or draws])
    chosen_value, chosen_error = screen.effect(chosen)

    def group_of(covariates: frozenset[int] | None) -> AdjustmentGroup:
        members = draws_of[covariates]
        found = AdjustmentGroup(members, len(members) / len(draws), chosen if covariates == first else covariates)
        if covariates is None or covariates == first or math.isinf(chosen_error + effects[covariates][1]):
            return found
        value, error = effects[covariates]
        return found._replace(shift=value - chosen_value, error_ratio=(error + 1e-300) / (chosen_error + 1e-300))

    others = sorted((group_of(lead) for lead in draws_of if lead != first), key=lambda other: -other.probability)
    return [group_of(first), *(other for other in others if other.probability >= PLAUSIBLE)]


def decisive_edge(groups: Sequence[AdjustmentGroup], names: Sequence[str]) -> str | None:
    """A clause about the pair of variables whose state has the most mutual information with the group."""
    draws = [draw for group in groups for draw in group.draws]
    links = Counter((min(pair), max(pair)) for draw in draws for pair in (*draw.edges, *draw.confounded))

    def state_counts(pair: Pair) -> np.ndarray:
        """Groups x states."""
        return np.array([np.bincount([draw.state(pair) for draw in group.draws], minlength=4) for group in groups])

    counts = {pair: state_counts(pair) for pair, count in links.items() if count >= len(draws) * PLAUSIBLE / 2}

    def information(pair: Pair) -> float:
        """I(state; group) = H(state) - H(state, group) + H(group), less the last term, which all pairs share."""
        joint = counts[pair] / counts[pair].sum()
        return float(scipy.special.entr(joint.sum(axis=0)).sum() - scipy.special.entr(joint).sum())

    if not counts:
        return None
    pair = max(sorted(counts), key=information)
    a, b = (names[end] for end in pair)
    states = [f"{a} causes {b}", f"{b} causes {a}", f"{a} and {b} share a hidden cause", f"{a} and {b} have no edge"]
    first, second = np.argsort(-counts[pair].sum(axis=0), kind="stable")[:2]
    return f"whether {states[first]}, or {states[second]}"
