"""An estimate as the fields of an `Effect`."""

import math
from dataclasses import replace

import numpy as np

from . import cautions
from .answer import Effect, Overlap, Risks, Sensitivity, Subgroup
from .contrast import FROM, TO
from .estimation import Answer
from .fitting import Fit
from .sensitivity import Lines

_BINS = 25


def _risks(fit: Fit, answer: Answer) -> Risks | None:
    if fit.contrast.level_code is None or fit.contrast.ends is None or fit.strategy.tools:
        return None
    difference, before = map(float, answer.parts.values)
    after = before + difference
    if min(before, after) < 1e-6:
        return Risks(min(max(before, 0), 1), min(max(after, 0), 1), math.nan, (math.nan, math.nan))
    log_ratio = answer.parts.derived(math.log(after / before), [1 / after, 1 / after - 1 / before])
    low, high = (math.exp(min(end, 700)) for end in log_ratio.interval)
    return Risks(min(before, 1), min(after, 1), after / before, (low, high))


def _method(fit: Fit) -> str:
    strategy, rows = fit.strategy, fit.rows
    names = fit.contrast.table.variables
    if strategy.instrument is not None:
        method = f"the instrument {names[strategy.instrument]}, on those whom it moves"
    elif strategy.mediators:
        method = f"the front door through {', '.join(names[place] for place in strategy.mediators)}"
    elif fit.estimated.signs.is_staggered:
        method = "for staggered adoption, the treated against what the untreated rows predict for them"
    elif rows.is_within:
        method = "least squares"
    else:
        method = "doubly robust and cross-fitted, on average over " + (
            "the treated" if strategy.is_on_treated else "all"
        )
    if rows.is_within:
        method += ", with fixed effects of units" + " and periods" * (rows.periods is not None)
    if strategy.is_randomised:
        method += ", taking the cause as randomised"
    if fit.contrast.table.structure.weights is not None:
        method += ", with survey weights"
    if rows.clusters is not None:
        clusters = "blocks of time" if fit.contrast.table.structure.is_series else "units"
        method += f"; errors are clustered in {rows.clusters.max() + 1:,} {clusters}"
    return method


def _sensitivity(fit: Fit) -> Sensitivity | None:
    if fit.strategy.tools:
        return None
    held = fit.strategy.adjustment
    lines = Lines(fit.contrast, held)
    strengths = {fit.contrast.table.variables[place]: lines.strength_of(place, held) for place in held}
    strongest = max(strengths, key=strengths.__getitem__, default=None)
    return Sensitivity(fit.estimated.signs.erasing_strength, strongest, max(strengths.values(), default=math.nan))


def _subgroup(fit: Fit, label: str) -> Subgroup:
    count = int(fit.groups[label].sum())
    if (answer := fit.estimated.groups.get(label)) is None:
        return Subgroup(math.nan, (math.nan, math.nan), count)
    return Subgroup(answer.estimate.value, answer.interval, count, _risks(fit, answer))


def _overlap(fit: Fit) -> Overlap | None:
    signs = fit.estimated.signs
    if signs.arms is None or signs.propensities is None:
        return None
    chances = signs.propensities[TO] / (signs.propensities.sum(axis=0) + 1e-12)
    edges = np.linspace(0, 1, _BINS + 1)
    reference, treated = (np.histogram(chances[signs.arms == arm], edges)[0].tolist() for arm in (FROM, TO))
    return Overlap(edges.round(3).tolist(), reference, treated)


def with_fit(effect: Effect, fit: Fit) -> Effect:
    contrast, signs, overall = fit.contrast, fit.estimated.signs, fit.estimated.overall
    held = sorted(contrast.table.variables[place] for place in fit.strategy.adjustment)
    remarks = []
    if signs.is_curved and not contrast.may_bend:
        remarks.append("The effect is curved, and this is its average slope. Name two values with --between.")
    if contrast.table.levels[contrast.cause] > 2 and not contrast.may_bend:
        remarks.append("These are the cause's two commonest values. Compare others with --between.")
    return replace(
        effect,
        estimate=overall.estimate.value,
        interval=overall.interval,
        adjustment=held,
        do_not_adjust=[name for name in effect.do_not_adjust if name not in held],
        rows=len(fit.rows),
        rows_lost=fit.rows.lost,
        rows_with_holes=signs.rows_with_holes,
        method=_method(fit),
        warnings=[*effect.warnings, *cautions.of_fit(fit)],
        remarks=[*remarks, *effect.remarks],
        sensitivity=_sensitivity(fit),
        risks=_risks(fit, overall),
        overlap=_overlap(fit),
        groups={label: _subgroup(fit, label) for label in fit.groups},
    )
