"""Fits an estimand's estimator, and states its answers as the fields of an `Effect`."""

import math
from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import scipy

from ..data.tables.table import Role, Table
from ..errors import InputError
from . import cautions
from .answer import CONTRAST_COLUMNS, Effect
from .contrast import FROM, TO, Contrast, in_units
from .details import Interval, Subgroup
from .estimands import Estimand
from .estimators.estimator import Answer, Estimator, Setting
from .estimators.registry import ESTIMATORS
from .learners import Learners
from .question import Question, place_of
from .rows import Rows, by_association

_MOST_FEATURES, _ROWS_PER_FEATURE = 80, 6
_MOST_GROUPS = 12  # a numeric variable with more values is split at its tertiles
_NO_INTERVAL = (math.nan, math.nan)


def select_covariates(table: Table, places: Collection[int], ends: list[int]) -> list[int]:
    """Contexts, and then the covariates most correlated with the cause or the outcome, up to the limit on features."""
    ranked = list(by_association(table, places, ends)) if places else []
    ranked.sort(key=lambda place: table.columns[place].role is not Role.CONTEXT)
    used = np.cumsum(
        [max(table.levels[place] - 1, 1) * (table.columns[place].role is not Role.CONTEXT) for place in ranked]
    )
    return ranked[: np.searchsorted(used, min(_MOST_FEATURES, table.rows / _ROWS_PER_FEATURE), side="right")]


def contrast_in(table: Table, cause: str, outcome: str, question: Question, undetrended: np.ndarray | None) -> Contrast:
    places = place_of(cause, table), place_of(outcome, table)
    return Contrast(table, *places, question.between, question.level, question.horizon, undetrended)


def fitted(
    estimand: Estimand,
    contrast: Contrast,
    question: Question,
    learners: Learners,
    rng: np.random.Generator,
    progress: Callable[[str], None],
) -> Estimator[Any]:
    """Raises `NotEstimable`."""
    table = estimand.source.table
    is_on_treated = question.population == "treated"
    if is_on_treated and not contrast.has_arms:
        raise InputError(f"{estimand.cause!r} is numeric, so it has no treated group; compare two values with between")
    by = [] if question.by is None else [place_of(question.by, table)]
    wanted = {place for place, name in enumerate(table.variables) if name in estimand.adjustment} - set(by)
    adjusted = select_covariates(contrast.table, wanted, [contrast.cause, contrast.outcome])
    if question.adjust is not None:  # the user's set is kept whole
        adjusted += sorted(wanted.difference(adjusted))
    estimator = ESTIMATORS[type(estimand)](estimand, Setting(contrast, [*by, *adjusted], is_on_treated, learners, rng))
    estimator.fit(progress)
    return estimator


def _subgroups(table: Table, place: int, rows: Rows) -> dict[str, np.ndarray]:
    column, values = table.columns[place], table.values[place, rows.places]
    if column.categories:
        labels = column.labels_as_shown
        return {label: values == column.categories.index(label) for label in labels}
    numbers = in_units(column, values)
    distinct = np.unique(numbers[~np.isnan(numbers)])
    written = np.round(distinct, 4 - int(np.log10(column.scale.unit))) + 0  # without the rounding of z-scores
    if column.scale.knots:
        written = np.interp(distinct, *np.array(column.scale.knots).T[::-1])
    if len(distinct) <= _MOST_GROUPS:
        return {f"{label:g}": numbers == value for label, value in zip(written, distinct)}
    thirds = np.searchsorted(distinct, np.nanquantile(numbers, [1 / 3, 2 / 3], method="lower"), side="right")
    return {
        f"{written[start]:.4g} to {written[end - 1]:.4g}": (numbers >= distinct[start]) & (numbers <= distinct[end - 1])
        for start, end in pairwise(np.unique([0, *thirds, len(distinct)]))
    }


def _subgroup(estimator: Estimator[Any], is_member: np.ndarray) -> Subgroup:
    count = int(is_member.sum())
    if (answer := estimator.answer_within(is_member)) is None:
        return Subgroup(math.nan, _NO_INTERVAL, count)
    return Subgroup(answer.estimate.value, answer.interval, count, estimator.risks(answer.parts))


def _simultaneous(answer: Answer, count: int) -> Interval:
    """An interval such that so many of them all hold with a probability of 95% (Šidák 1967)."""
    if count == 1:
        return answer.interval
    value, error, freedom = answer.estimate
    margin = error * float(scipy.special.stdtrit(freedom, (1 + 0.95 ** (1 / count)) / 2))
    return value - margin, value + margin


def contrasts_of(estimator: Estimator[Any], *, are_simultaneous: bool) -> pd.DataFrame:
    """Each arm against the reference, beginning with the one that was asked for. A numeric cause has none."""
    labels, arms = estimator.contrast.labels, estimator.study.cause
    answers = estimator.answers if labels else []
    records = []
    for arm, answer in enumerate(answers, TO):
        interval = _simultaneous(answer, len(answers) if are_simultaneous else 1)
        records.append((labels[arm], labels[FROM], answer.estimate.value, *interval, int(np.sum(arms == arm))))
    return pd.DataFrame(records, columns=CONTRAST_COLUMNS)


def _method(estimator: Estimator[Any]) -> str:
    method, rows, structure = estimator.method, estimator.rows, estimator.table.structure
    if estimator.contrast.follow_up:
        method += ", weighted for censoring"
    if estimator.has_fixed_effects:
        method += ", with unit fixed effects" if rows.periods is None else ", with unit and period fixed effects"
    if structure.weights is not None:
        method += ", with survey weights"
    if rows.clusters is not None and estimator.clusters_its_errors:
        method += f"; standard errors are clustered in {rows.clusters.max() + 1:,} {structure.clusters_are}"
    return method


def with_fit(effect: Effect, estimator: Estimator[Any], by: str | None, *, is_arm_chosen: bool) -> Effect:
    """If we chose the arm by its result, the intervals allow for that choice."""
    table, rows, answer = estimator.table, estimator.rows, estimator.answers[0]
    adjusted = sorted(table.variables[place] for place in estimator.study.adjustment)
    groups = {} if by is None else _subgroups(table, place_of(by, table), rows)
    contrasts = contrasts_of(estimator, are_simultaneous=is_arm_chosen)
    interval = _simultaneous(answer, len(estimator.answers) if is_arm_chosen else 1)
    effect = estimator.with_details(
        replace(
            effect,
            assumption=estimator.assumption,
            estimate=answer.estimate.value,
            interval_as_asked=interval,
            interval=interval,
            adjustment=adjusted,
            do_not_adjust=[name for name in effect.do_not_adjust if name not in adjusted],
            method=_method(estimator),
            estimator=type(estimator).__name__,
            rows=len(rows),
            rows_lost=rows.lost,
            rows_with_holes=estimator.study.rows_with_holes,
            risks=estimator.risks(answer.parts),
            contrasts=contrasts,
            groups={label: _subgroup(estimator, is_member) for label, is_member in groups.items()},
        )
    )
    if (mean := effect.restricted_mean) and interval != answer.interval:
        margin = (mean.interval[1] - mean.estimate) * (interval[1] - interval[0]) / (2 * answer.estimate.margin)
        effect = replace(
            effect, restricted_mean=replace(mean, interval=(mean.estimate - margin, mean.estimate + margin))
        )
    warnings = [check.text for check in effect.checks if not check.passed] + cautions.of_rows(estimator.contrast, rows)
    if dropped := len(set(estimator.estimand.adjustment).intersection(table.variables).difference(adjusted)):
        limit = f"at most {_MOST_FEATURES} terms, and one for every {_ROWS_PER_FEATURE} rows"
        warnings.append(f"The {dropped} weakest covariates are left out, because a fit takes {limit}.")
    return replace(effect, warnings=[*effect.warnings, *warnings])
