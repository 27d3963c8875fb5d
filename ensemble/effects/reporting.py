"""An estimate as the fields of an `Effect`."""

import math
from dataclasses import replace

import numpy as np

from . import cautions
from .answer import Effect, Overlap, Risks, Sensitivity, Subgroup
from .contrast import FROM, TO
from .estimation import Answer
from .fitting import Fit
from .sensitivity import LinearScreen

_BINS = 25


def _risks(fit: Fit, answer: Answer) -> Risks | None:
    if fit.contrast.level_code is None or fit.contrast.ends is None or fit.strategy.identifying:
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
        method = f"instrumental variable {names[strategy.instrument]}, for the effect on compliers"
    elif strategy.mediators:
        method = f"front-door adjustment through {', '.join(names[place] for place in strategy.mediators)}"
    elif fit.diagnostics.is_staggered:
        method = "the imputation estimator for staggered adoption, averaged over the treated rows"
    elif rows.is_within:
        method = "least squares"
    else:
        population = "the treated" if strategy.is_on_treated else "all"
        method = f"doubly robust and cross-fitted, averaged over {population} rows"
    if rows.is_within:
        method += ", with unit fixed effects" if rows.periods is None else ", with unit and period fixed effects"
    if strategy.is_randomised:
        method += ", taking the cause as randomised"
    if fit.contrast.table.structure.weights is not None:
        method += ", with survey weights"
    if rows.clusters is not None:
        clusters = fit.contrast.table.structure.clusters_are
        method += f"; standard errors are clustered in {rows.clusters.max() + 1:,} {clusters}"
    return method


def _sensitivity(fit: Fit) -> Sensitivity | None:
    if fit.strategy.identifying:
        return None
    adjusted = fit.strategy.adjustment
    screen = LinearScreen(fit.contrast, adjusted)
    strengths = {fit.contrast.table.variables[place]: screen.strength_of(place, adjusted) for place in adjusted}
    strongest = max(strengths, key=strengths.__getitem__, default=None)
    return Sensitivity(fit.diagnostics.erasing_strength, strongest, max(strengths.values(), default=math.nan))


def _subgroup(fit: Fit, label: str) -> Subgroup:
    count = int(fit.groups[label].sum())
    if (answer := fit.by_group.get(label)) is None:
        return Subgroup(math.nan, (math.nan, math.nan), count)
    return Subgroup(answer.estimate.value, answer.interval, count, _risks(fit, answer))


def _overlap(fit: Fit) -> Overlap | None:
    diagnostics = fit.diagnostics
    if diagnostics.arms is None or diagnostics.propensities is None:
        return None
    chances = diagnostics.propensities[TO] / (diagnostics.propensities.sum(axis=0) + 1e-12)
    edges = np.linspace(0, 1, _BINS + 1)
    reference, treated = (np.histogram(chances[diagnostics.arms == arm], edges)[0].tolist() for arm in (FROM, TO))
    return Overlap(edges.round(3).tolist(), reference, treated)


def with_fit(effect: Effect, fit: Fit) -> Effect:
    contrast, diagnostics, overall = fit.contrast, fit.diagnostics, fit.overall
    adjusted = sorted(contrast.table.variables[place] for place in fit.strategy.adjustment)
    remarks = []
    if diagnostics.is_nonlinear and not contrast.allows_splines:
        remarks.append("The effect is nonlinear, and this is its average slope. Compare two values with --between.")
    if contrast.table.levels[contrast.cause] > 2 and not contrast.allows_splines:
        remarks.append("This compares the cause's two commonest values. Compare others with --between.")
    return replace(
        effect,
        estimate=overall.estimate.value,
        interval=overall.interval,
        adjustment=adjusted,
        do_not_adjust=[name for name in effect.do_not_adjust if name not in adjusted],
        rows=len(fit.rows),
        rows_lost=fit.rows.lost,
        rows_with_holes=diagnostics.rows_with_holes,
        method=_method(fit),
        warnings=[*effect.warnings, *cautions.of_fit(fit)],
        remarks=[*remarks, *effect.remarks],
        sensitivity=_sensitivity(fit),
        risks=_risks(fit, overall),
        overlap=_overlap(fit),
        groups={label: _subgroup(fit, label) for label in fit.groups},
    )
