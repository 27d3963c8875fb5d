"""What the drawn graphs make of a question. Those whose adjustment sets give nearly one answer are one reading."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy

from .adjustment import Plan
from .draws import Draw, Pair
from .sensitivity import Lines

PLAUSIBLE = 0.05
_ALIKE = 1.5  # standard errors
_OFTEN = 0.2


class AdjustmentGroup(NamedTuple):
    draws: list[Draw]
    probability: float
    adjustment: frozenset[int] | None  # None where the outcome is among the cause's causes
    shift: float = 0.0  # of its answer, from that of the first reading
    error_ratio: float = 1.0


def _generous_set(plans: Sequence[Plan]) -> frozenset[int]:
    """What these plans plausibly hold fixed. In a large graph no two are alike, so the commonest is an accident."""
    held = Counter(place for plan in plans for place in plan.adjustment)
    affected = Counter(place for plan in plans for place in plan.effects)
    return frozenset(place for place, count in held.items() if count > max(affected[place], _OFTEN * len(plans)))


def adjustment_groups(draws: Sequence[Draw], plans: Sequence[Plan], lines: Lines) -> list[AdjustmentGroup]:
    """The likeliest with the cause first leads, however improbable. The other plausible ones follow."""
    forward = [plan.adjustment for plan in plans if not plan.is_reversed]
    sets = Counter(forward or [plan.adjustment for plan in plans])
    effects = {held: lines.effect(held) for held in sets}
    leader_of: dict[frozenset[int], frozenset[int]] = {}
    for held, _ in sets.most_common():
        value, error = effects[held]
        alike = (
            lead
            for lead in leader_of.values()
            if abs(effects[lead][0] - value) <= _ALIKE * max(effects[lead][1], error)
        )
        leader_of[held] = next(alike, held)
    camps: dict[frozenset[int] | None, list[Draw]] = {lead: [] for lead in leader_of.values()}
    for draw, plan in zip(draws, plans):
        camps.setdefault(None if plan.is_reversed else leader_of[plan.adjustment], []).append(draw)
    first = max(leader_of.values(), key=lambda lead: len(camps[lead]))

    plan_of = dict(zip(draws, plans))
    chosen = _generous_set([plan_of[draw] for draw in camps[first] or draws])
    chosen_value, chosen_error = lines.effect(chosen)

    def reading(held: frozenset[int] | None) -> AdjustmentGroup:
        found = AdjustmentGroup(camps[held], len(camps[held]) / len(draws), chosen if held == first else held)
        if held is None or held == first:
            return found
        value, error = effects[held]
        return found._replace(shift=value - chosen_value, error_ratio=(error + 1e-300) / (chosen_error + 1e-300))

    others = sorted((reading(held) for held in camps if held != first), key=lambda other: -other.probability)
    return [reading(first), *(other for other in others if other.probability >= PLAUSIBLE)]


def crux(readings: Sequence[AdjustmentGroup], names: Sequence[str]) -> str | None:
    """The pair whose state has the most mutual information with the reading."""
    draws = [draw for reading in readings for draw in reading.draws]
    links = Counter((min(pair), max(pair)) for draw in draws for pair in (*draw.edges, *draw.confounded))

    def state_counts(pair: Pair) -> np.ndarray:
        """Readings x states."""
        return np.array(
            [np.bincount([draw.state(pair) for draw in reading.draws], minlength=4) for reading in readings]
        )

    counts = {pair: state_counts(pair) for pair, count in links.items() if count >= len(draws) * PLAUSIBLE / 2}

    def information(pair: Pair) -> float:
        """I(state; reading) = H(state) - H(state, reading) + H(reading), less the last term, which all pairs share."""
        return float(scipy.stats.entropy(counts[pair].sum(axis=0)) - scipy.stats.entropy(counts[pair].ravel()))

    if not counts:
        return None
    pair = max(sorted(counts), key=information)
    a, b = (names[end] for end in pair)
    states = [f"{a} causes {b}", f"{b} causes {a}", f"a hidden cause joins {a} and {b}", f"{a} and {b} are not linked"]
    first, second = np.argsort(-counts[pair].sum(axis=0), kind="stable")[:2]
    return f"whether {states[first]}, or {states[second]}"
