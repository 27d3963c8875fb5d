"""Warnings about an estimate, and about the covariates that the user chose."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ..data.tables.table import Table
from ..text import in_a_row
from .adjustment import closes_back_doors
from .contrast import Contrast, in_units
from .follow_up import event_of
from .question import Graphs, Question, place_of
from .rows import Rows

_FEW_UNITS = 20
_LIKELY_ENOUGH = 0.3
_DURATION = re.compile(
    r"(?i)time|surv|dur|follow|tenure|spell|(?<![a-z])(days?|weeks?|months?|los|tte|os|pfs)(?![a-z])"
)
_RATE = re.compile(r"(?i)(?<![a-z])(per|a|each)[ _.]?(day|week|month)|/ ?(day|week|month)")
_EVENT = re.compile(r"(?i)stat|event|cens|death|dead|died|fail|relaps|recur|churn|delta|arrest")


def _censoring(table: Table, outcome: int) -> Iterator[str]:
    column = table.columns[outcome]
    values = in_units(column, table.values[outcome])
    values = values[~np.isnan(values)]
    distinct, counts = np.unique(values, return_counts=True)
    if column.categories or len(distinct) <= 10:
        return
    two_valued = [other.name for other in table.columns if 2 <= len(other.categories) <= 3]
    events = [name for name in (*two_valued, *table.set_aside) if _EVENT.search(name) and not event_of(table, name)]
    is_cut_off = counts[-1] > max(0.05 * len(values), 3 * counts[-6:-1].max())
    if is_cut_off:
        sign = f"{counts[-1] / len(values):.0%} of its values equal its maximum"
    elif events and _DURATION.search(column.name) and not _RATE.search(column.name):
        sign = f"{events[0]} may be its event indicator"
    else:
        return
    yield (
        f"{column.name} looks like a censored time or a capped value: {sign}. The effect is on the recorded "
        "value, not the true one. For a time, name it and its event in --survival, and run again."
    )


def of_rows(contrast: Contrast, rows: Rows) -> list[str]:
    cautions = [] if contrast.follow_up else list(_censoring(contrast.table, contrast.outcome))
    if rows.clusters is not None and contrast.table.structure.has_fixed_effects:
        units = rows.clusters.max() + 1
        if units < _FEW_UNITS:
            cautions.append(f"There are only {units} units (clusters), so the interval is wide.")
    return cautions


def _after_the_cause(graphs: Graphs, place: int) -> str | None:
    """Why this variable should not be adjusted for, if the cause or the outcome may affect it."""
    name, cause, outcome = (graphs.table.variables[end] for end in (place, graphs.cause, graphs.outcome))
    if graphs.share(lambda plan: place in plan.on_path) > _LIKELY_ENOUGH:
        return f"{name} is a mediator: adjusting for it removes the part of the effect of {cause} that it carries."
    if graphs.share(lambda plan: place in plan.descendants and not plan.is_reversed) > _LIKELY_ENOUGH:
        return f"{name} is an effect of {cause} or {outcome}, so adjusting for it can cause collider bias."
    return None


def _open_paths(graphs: Graphs, adjusted: Sequence[int]) -> Iterator[str]:
    def is_open(members: Sequence[int]) -> bool:
        pairs = list(zip(graphs.draws, graphs.plans))[::4]
        closable = [(draw, plan) for draw, plan in pairs if not (plan.is_reversed or plan.is_confounded)]
        opened = sum(not closes_back_doors(*pair, graphs.cause, graphs.outcome, members) for pair in closable)
        return opened > len(pairs) / 2

    if not is_open(adjusted):
        return
    names = graphs.table.variables
    colliders = [names[place] for place in adjusted if not is_open([other for other in adjusted if other != place])]
    if colliders:
        yield f"{in_a_row(colliders)} is a collider: adjusting for it opens a non-causal path."
    else:
        missing = [names[place] for place in graphs.usual(lambda plan: plan.adjustment) if place not in adjusted]
        yield f"Your set leaves a back-door path open. The graph suggests that you also adjust for {in_a_row(missing)}."


def objections(graphs: Graphs, question: Question) -> list[str]:
    """Warnings about the columns that the user named in `adjust` or `by`."""
    table = graphs.table
    adjusted = [place_of(name, table) for name in question.adjust or ()]
    by = [table.variables.index(question.by)] if question.by in table.variables else []
    faults = {place: fault for place in (*adjusted, *by) if (fault := _after_the_cause(graphs, place))}
    found = list(faults.values())
    if question.adjust is not None and question.instrument is None:
        found += _open_paths(graphs, [place for place in (*adjusted, *by) if place not in faults])
    return found
