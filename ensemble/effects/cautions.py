"""What could be wrong with an estimate, in words."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ..data.tables.table import Table
from ..text import in_a_row
from .adjustment import closes_back_doors
from .contrast import FROM, TO, in_units
from .fitting import Fit
from .question import Graphs, Question, place_of

_WEAK = 10.0  # the first stage's F (Staiger and Stock 1997)
_FEW_UNITS = 20
_LIKELY_ENOUGH = 0.3
_DURATION = re.compile(
    r"(?i)time|surv|dur|follow|tenure|spell|(?<![a-z])(days?|weeks?|months?|los|tte|os|pfs)(?![a-z])"
)
_EVENT = re.compile(r"(?i)stat|event|cens|death|dead|died|fail|relaps|recur|churn|delta|arrest")


def _overlap(fit: Fit) -> Iterator[str]:
    signs, contrast = fit.estimated.signs, fit.contrast
    column = contrast.table.columns[contrast.cause]
    if signs.arms is None or signs.propensities is None or contrast.ends is None:
        if signs.kept_variance < 0.1 and not fit.strategy.tools:
            yield (
                f"Poor overlap: what is held fixed explains {1 - signs.kept_variance:.0%} of {column.name}, so the "
                "estimate rests on the little that is left."
            )
        return
    labels = [column.categories[int(code)] for code in contrast.ends]
    for arm, other in ((FROM, TO), (TO, FROM)):
        chances = signs.propensities[other, signs.arms == arm]
        # A rare arm is unlikely for everyone, which is no want of overlap.
        if np.mean(chances < min(0.05, np.mean(signs.arms == other) / 5)) > 0.15:
            limit = 0.01 if np.mean(chances < 0.01) > 0.15 else 0.05
            remedy = "For them the effect is extrapolated. Ask about rows with a match, by --population or --by."
            if fit.strategy.is_on_treated and arm == FROM:
                remedy = "They count for little."
            yield (
                f"Poor overlap: {np.mean(chances < limit):.0%} of the rows where {column.name} is {labels[arm]} had "
                f"a chance under {limit:.0%} of {labels[other]}. {remedy}"
            )


def _censoring(table: Table, outcome: int) -> Iterator[str]:
    column = table.columns[outcome]
    values = in_units(column, table.values[outcome])
    values = values[~np.isnan(values)]
    distinct, counts = np.unique(values, return_counts=True)
    if column.categories or len(distinct) <= 10:
        return
    two_valued = [other.name for other in table.columns if 2 <= len(other.categories) <= 3]
    events = [name for name in (*two_valued, *table.set_aside) if _EVENT.search(name)]
    is_cut_off = counts[-1] > max(0.05 * len(values), 3 * counts[-6:-1].max())
    if is_cut_off:
        sign = f"{counts[-1] / len(values):.0%} of its values are the largest"
    elif events and _DURATION.search(column.name):
        sign = f"{events[0]} may say whether it had ended"
    else:
        return
    yield (
        f"{column.name} looks like a censored time or a capped value: {sign}. The effect is on the value as recorded, "
        "and not on the true one. For a time, ask about the event by a fixed date, or use a survival model."
    )


def _instrument(fit: Fit) -> Iterator[str]:
    if fit.strategy.instrument is None:
        return
    first_stage = fit.estimated.overall.parts.single(1)
    strength = (first_stage.value / max(first_stage.error, 1e-300)) ** 2
    if strength < _WEAK:
        names = fit.contrast.table.variables
        yield (
            f"{names[fit.strategy.instrument]} is a weak instrument: it hardly moves {names[fit.contrast.cause]} "
            f"(F = {strength:.1f}). Go by the interval, which allows for that, and not by the estimate."
        )


def of_fit(fit: Fit) -> list[str]:
    cautions = [*_overlap(fit), *_censoring(fit.contrast.table, fit.contrast.outcome), *_instrument(fit)]
    if fit.rows.clusters is not None and not fit.contrast.table.structure.is_series:
        units = fit.rows.clusters.max() + 1
        cautions += [f"There are only {units} units, so the interval is wide."] * int(units < _FEW_UNITS)
    if fit.not_held:
        cautions.append(
            f"The rows are too few to adjust for all that might matter; the {fit.not_held} weakest are left out."
        )
    return cautions


def _after_the_cause(graphs: Graphs, place: int) -> str | None:
    """What is wrong with holding this variable fixed."""
    name, cause, outcome = (graphs.table.variables[end] for end in (place, graphs.cause, graphs.outcome))
    if graphs.share(lambda plan: place in plan.on_the_way) > _LIKELY_ENOUGH:
        return f"{name} is a mediator: it carries part of the effect of {cause}, which holding it fixed takes away."
    if graphs.share(lambda plan: place in plan.effects and not plan.is_reversed) > _LIKELY_ENOUGH:
        return (
            f"{name} is an effect of {cause} or {outcome}, and may be a collider: holding it fixed can fake an effect."
        )
    return None


def _open_doors(graphs: Graphs, held: Sequence[int]) -> Iterator[str]:
    def is_open(members: Sequence[int]) -> bool:
        pairs = list(zip(graphs.draws, graphs.plans))[::4]
        closable = [(draw, plan) for draw, plan in pairs if not (plan.is_reversed or plan.is_confounded)]
        opened = sum(not closes_back_doors(*pair, graphs.cause, graphs.outcome, members) for pair in closable)
        return opened > len(pairs) / 2

    if not is_open(held):
        return
    names = graphs.table.variables
    if colliders := [names[place] for place in held if not is_open([other for other in held if other != place])]:
        yield f"{in_a_row(colliders)} is a collider: holding it fixed opens a path that was closed."
    else:
        missing = [names[place] for place in graphs.usual(lambda plan: plan.adjustment) if place not in held]
        yield f"By the graph, your set leaves a back door open. It would also adjust for {in_a_row(missing)}."


def objections(graphs: Graphs, question: Question) -> list[str]:
    """To the columns that the user chose."""
    table = graphs.table
    held = [place_of(name, table) for name in question.adjust or ()]
    by = [table.variables.index(question.by)] if question.by in table.variables else []
    faults = {place: fault for place in (*held, *by) if (fault := _after_the_cause(graphs, place))}
    found = list(faults.values())
    if question.adjust is not None and question.instrument is None:
        found += _open_doors(graphs, [place for place in (*held, *by) if place not in faults])
        if (backwards := graphs.share(lambda plan: plan.is_reversed)) > 0.5:
            found.append(f"The vote has {question.outcome} among the causes of {question.cause} ({backwards:.2f}).")
    return found
