"""Warnings about an estimate, and about the covariates that the user chose."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ..data.tables.table import Form, Table
from ..text import in_a_row
from .adjustment import closes_back_doors
from .contrast import FROM, TO, in_units
from .fitting import MOST_FEATURES, ROWS_PER_FEATURE, Fit
from .question import Graphs, Question, place_of

_WEAK = 10.0  # the first stage's F (Staiger and Stock 1997)
_FEW_UNITS = 20
_LIKELY_ENOUGH = 0.3
_DURATION = re.compile(
    r"(?i)time|surv|dur|follow|tenure|spell|(?<![a-z])(days?|weeks?|months?|los|tte|os|pfs)(?![a-z])"
)
_EVENT = re.compile(r"(?i)stat|event|cens|death|dead|died|fail|relaps|recur|churn|delta|arrest")


def _overlap(fit: Fit) -> Iterator[str]:
    diagnostics, contrast = fit.diagnostics, fit.contrast
    column = contrast.table.columns[contrast.cause]
    if diagnostics.arms is None or diagnostics.propensities is None or contrast.ends is None:
        if diagnostics.residual_share < 0.1 and not fit.strategy.identifying:
            yield (
                f"Poor overlap: the covariates explain {1 - diagnostics.residual_share:.0%} of the variance of "
                f"{column.name}, so the estimate relies on the little variation that remains."
            )
        return
    labels = [column.categories[int(code)] for code in contrast.ends]
    for arm, other in ((FROM, TO), (TO, FROM)):
        chances = diagnostics.propensities[other, diagnostics.arms == arm]
        # A rare arm has a low propensity in every row, which is not poor overlap.
        if np.mean(chances < min(0.05, np.mean(diagnostics.arms == other) / 5)) > 0.15:
            limit = 0.01 if np.mean(chances < 0.01) > 0.15 else 0.05
            remedy = "Their effect is extrapolated. Use --population or --by to study rows that do overlap."
            if fit.strategy.is_on_treated and arm == FROM:
                remedy = "These rows get little weight in the effect on the treated."
            yield (
                f"Poor overlap: {np.mean(chances < limit):.0%} of the rows where {column.name} is {labels[arm]} have "
                f"a propensity score under {limit:.0%} for {column.name} = {labels[other]}. {remedy}"
            )


def _censoring(table: Table, outcome: int) -> Iterator[str]:
    column = table.columns[outcome]
    for event in table.columns:
        if (
            event.stand_in
            and event.stand_in.form is Form.MARTINGALE
            and column.name in (event.name, *event.stand_in.columns)
        ):
            time = event.stand_in.columns[0]
            yield (
                f"{time} and {event.name} are a censored outcome, but this estimate is for {column.name} as recorded. "
                "Unlike the graph, it is biased if the cause goes with a longer or a shorter follow-up."
            )
            return
    values = in_units(column, table.values[outcome])
    values = values[~np.isnan(values)]
    distinct, counts = np.unique(values, return_counts=True)
    if column.categories or len(distinct) <= 10:
        return
    two_valued = [other.name for other in table.columns if 2 <= len(other.categories) <= 3]
    events = [name for name in (*two_valued, *table.set_aside) if _EVENT.search(name)]
    is_cut_off = counts[-1] > max(0.05 * len(values), 3 * counts[-6:-1].max())
    if is_cut_off:
        sign = f"{counts[-1] / len(values):.0%} of its values equal its maximum"
    elif events and _DURATION.search(column.name):
        sign = f"{events[0]} may be its event indicator"
    else:
        return
    yield (
        f"{column.name} looks like a censored time or a capped value: {sign}. The effect is on the recorded "
        "value, not the true one. For a time, use the event by a fixed date as the outcome, or use a survival model."
    )


def _instrument(fit: Fit) -> Iterator[str]:
    if fit.strategy.instrument is None:
        return
    first_stage = fit.overall.parts.single(1)
    strength = (first_stage.value / max(first_stage.error, 1e-300)) ** 2
    if strength < _WEAK:
        names = fit.contrast.table.variables
        yield (
            f"{names[fit.strategy.instrument]} is a weak instrument for {names[fit.contrast.cause]} "
            f"(first-stage F = {strength:.1f}). The point estimate is unreliable, but the interval remains valid."
        )


def of_fit(fit: Fit) -> list[str]:
    cautions = [*_overlap(fit), *_censoring(fit.contrast.table, fit.contrast.outcome), *_instrument(fit)]
    if fit.rows.clusters is not None and fit.contrast.table.structure.has_fixed_effects:
        units = fit.rows.clusters.max() + 1
        if units < _FEW_UNITS:
            cautions.append(f"There are only {units} units (clusters), so the interval is wide.")
    if fit.dropped:
        limit = f"at most {MOST_FEATURES} terms, and one for every {ROWS_PER_FEATURE} rows"
        cautions.append(f"The {fit.dropped} weakest covariates are left out, because a fit takes {limit}.")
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
        if (backwards := graphs.share(lambda plan: plan.is_reversed)) > 0.5:
            found.append(f"In the graph, {question.outcome} causes {question.cause} with probability {backwards:.2f}.")
    return found
