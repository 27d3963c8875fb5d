"""The answers of all drawn graphs as one, with a mass at 0 for those without a path (as in Maathuis et al. 2009)."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from ..errors import InputError, require_known
from ..results.findings import Findings
from ..streams import Stream
from ..tables.table import Table
from ..voting.hidden import PROBABLE
from .adjustment import Plan, plan_adjustment
from .answer import Effect, Rival
from .contrast import Contrast, Estimate
from .draws import Draw, draw_graphs
from .past import with_longer_past

DRAWS = 400
_QUANTILES = 200  # of each graph's estimate
_LEAST_RIVAL = 0.05
_NOTHING = Estimate(0.0, 0.0, math.inf)
_HIDDEN = "a hidden cause mimics it, and no adjustment removes that"
_TOO_FEW = "too few rows have every value needed"


class _Answer(NamedTuple):
    draw: Draw
    plan: Plan
    estimate: Estimate | None


def _answer(draw: Draw, plan: Plan, contrast: Contrast) -> _Answer:
    if not plan.on_the_way:
        return _Answer(draw, plan, _NOTHING)
    if plan.adjustment is None:
        return _Answer(draw, plan, None)
    return _Answer(draw, plan, contrast.estimate(plan.adjustment, plan.on_the_way))


def _interval(estimates: Sequence[Estimate]) -> tuple[float, float]:
    """The central 95% of the mixture, over graphs, of value + error * t(freedom)."""
    shares = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    counts = Counter(estimates)

    def quantiles(estimate: Estimate) -> np.ndarray:
        return estimate.value + estimate.error * stats.t.ppf(shares, min(estimate.freedom, 1e6))

    points = np.concatenate([quantiles(estimate) for estimate in counts])
    weights = np.repeat(list(counts.values()), _QUANTILES)
    low, high = np.quantile(points, [0.025, 0.975], weights=weights, method="inverted_cdf")
    return float(low), float(high)


def _camps(answers: Sequence[_Answer]) -> list[list[_Answer]]:
    """Graphs whose estimates lie within sampling error of each other, the largest camp first."""
    leaders: dict[Estimate | None, Estimate | None] = {None: None, _NOTHING: _NOTHING}
    for estimate, _ in Counter(answer.estimate for answer in answers).most_common():
        if estimate is not None and estimate not in leaders:
            others = [lead for lead in leaders.values() if lead and lead is not _NOTHING]
            near = (lead for lead in others if abs(lead.value - estimate.value) < 2 * max(lead.error, estimate.error))
            leaders[estimate] = next(near, estimate)
    camps: dict[Estimate | None, list[_Answer]] = {}
    for answer in answers:
        camps.setdefault(leaders[answer.estimate], []).append(answer)
    return sorted(camps.values(), key=len, reverse=True)


def _usual_plan(answers: Sequence[_Answer]) -> Plan:
    return Counter(answer.plan for answer in answers).most_common(1)[0][0]


def _rival(camp: Sequence[_Answer], names: Sequence[str]) -> Rival:
    plan = _usual_plan(camp)
    share = len(camp) / DRAWS
    if camp[0].estimate is None:
        return Rival(share, math.nan, _HIDDEN if plan.adjustment is None else _TOO_FEW)
    held = ", ".join(sorted(names[place] for place in plan.adjustment or ())) or "nothing"
    value = float(np.mean([answer.estimate.value for answer in camp if answer.estimate]))
    return Rival(share, value, f"adjusting for {held}" if plan.on_the_way else "there is no causal path")


def _crux(camps: Sequence[Sequence[_Answer]], names: Sequence[str]) -> str | None:
    """The pair whose state has the most mutual information with the camp."""
    draws = [answer.draw for camp in camps for answer in camp]
    links = Counter((min(pair), max(pair)) for draw in draws for pair in (*draw.edges, *draw.confounded))

    def state_counts(pair: tuple[int, int]) -> np.ndarray:
        """Camps x states."""
        return np.array([np.bincount([answer.draw.state(pair) for answer in camp], minlength=4) for camp in camps])

    counts = {pair: state_counts(pair) for pair, count in links.items() if count >= DRAWS * _LEAST_RIVAL / 2}

    def information(pair: tuple[int, int]) -> float:
        """I(state; camp) = H(state) - H(state, camp) + H(camp), less the last term, which all pairs share."""
        return float(stats.entropy(counts[pair].sum(axis=0)) - stats.entropy(counts[pair].ravel()))

    if not counts:
        return None
    pair = max(sorted(counts), key=information)
    a, b = (names[end] for end in pair)
    states = [f"{a} causes {b}", f"{b} causes {a}", f"a hidden cause joins {a} and {b}", f"{a} and {b} are not linked"]
    first, second = np.argsort(-counts[pair].sum(axis=0), kind="stable")[:2]
    return f"whether {states[first]}, or {states[second]}"


def _question(found: Findings, cause: str, outcome: str) -> tuple[list[int], int]:
    """The places of the cause at each lag that its name can mean, shortest first; and that of the outcome."""
    if aside := [name for name in (cause, outcome) if name in found.set_aside]:
        raise InputError(f"column {aside[0]!r} was set aside: {found.set_aside[aside[0]]}")
    design = found.run.design
    causes = design.moments(cause)
    outcome = design.moments(outcome)[0]
    require_known("variable", (causes[0], outcome), found.variables)
    if design.is_given(outcome):
        raise InputError(f"nothing in the table can change {outcome!r}, as it is a context or lies in the past")
    causes = sorted(set(causes) - {outcome}, key=lambda name: design.origin(name)[1])
    if not causes:
        raise InputError(f"an effect needs two different variables; got {cause!r} twice")
    return [found.variables.index(name) for name in causes], found.variables.index(outcome)


def _count_with_path(plans: Sequence[Plan]) -> int:
    return sum(bool(plan.on_the_way) for plan in plans)


def _at_first_lag(
    table: Table, draws: list[Draw], causes: list[int], outcome: int
) -> tuple[Table, int, list[Draw], list[Plan]]:
    """The shortest lag at which an effect is probable, or else the likeliest."""
    tried = []
    for cause in causes:
        lag = table.columns[cause].lag
        longer, drawn = with_longer_past(table, draws, lag) if lag else (table, draws)
        known = {draw: plan_adjustment(draw, cause, outcome) for draw in set(drawn)}
        plans = [known[draw] for draw in drawn]
        tried.append((longer, cause, drawn, plans))
        if _count_with_path(plans) > len(draws) / 2:
            break
    return max(tried, key=lambda attempt: _count_with_path(attempt[-1]))


def total_effect(
    found: Findings, table: Table, cause: str, outcome: str, between: Sequence[Any] | None = None, level: Any = None
) -> Effect:
    causes, target = _question(found, cause, outcome)
    draws = draw_graphs(found.decision, found.constraints, DRAWS, Stream.EFFECT.generator(found.options.seed))
    table, source, draws, plans = _at_first_lag(table, draws, causes, target)
    contrast = Contrast(table, source, target, between, level)
    names = table.variables
    answers = [_answer(draw, plan, contrast) for draw, plan in zip(draws, plans)]
    estimates = [answer.estimate for answer in answers if answer.estimate]
    with_path = [answer for answer in answers if answer.estimate and answer.plan.on_the_way]
    plan = _usual_plan(with_path or answers)
    camps = [camp for camp in _camps(answers) if len(camp) >= DRAWS * _LEAST_RIVAL]
    is_answered = len(estimates) > DRAWS / 2

    said = Counter(estimate.remark for estimate in estimates if estimate.remark)
    remarks = [remark for remark, count in said.items() if count > DRAWS / 4]
    chance = found.decision.hidden[source, target] if source < len(found.variables) else 0.0
    if chance > PROBABLE:
        remarks.append(f"The two go together because of a hidden cause of both (probability {chance:.2f}).")
    if is_answered and len(estimates) <= DRAWS * (1 - _LEAST_RIVAL):
        remarks.append("The estimate and its interval leave out the graphs that allow no answer.")
    if found.run.design.past:
        remarks.append("The change lasts one step. Columns that were differenced or detrended count in that form.")
    return Effect(
        cause=names[source],
        outcome=names[target],
        estimate=float(np.mean([estimate.value for estimate in estimates])) if is_answered else math.nan,
        interval=_interval(estimates) if is_answered else (math.nan, math.nan),
        p_cause=_count_with_path(plans) / DRAWS,
        adjustment=sorted(names[place] for place in plan.adjustment or ()),
        do_not_adjust=sorted(names[place] for place in plan.effects - {target} if place < len(found.variables)),
        p_unanswerable=1 - len(estimates) / DRAWS,
        rivals=[_rival(camp, names) for camp in camps] if len(camps) > 1 or not is_answered else [],
        crux=_crux(camps, names) if len(camps) > 1 else None,
        change=contrast.change,
        measure=contrast.measure,
        remarks=remarks,
    )
