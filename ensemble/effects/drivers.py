"""The causes of one outcome, ranked, and the columns that are only associated with it."""

import math
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from ..data.samples.views import with_numeric_columns
from ..data.tables.table import Table
from ..runs.results.findings import Findings
from .answer import Effect, p_reversed, size_of
from .contrast import FROM, TO, Contrast
from .question import Question, place_of_outcome
from .rows import GLANCED_ROWS, by_association
from .timing import is_ruled_out, reachable
from .total import draws_of, total_effect

DIRECT, INDIRECT, POSSIBLE, ALONG = ("direct cause", "indirect cause", "possible cause", "only goes along")
_COLUMNS = ["variable", "role", "effect", "low", "high", "p_cause", "estimate", "change", "note"]
_MOST_ESTIMATED = 30
_SURELY_AN_EFFECT = 0.8
_ASSOCIATED = 3.0  # standard errors of a correlation
_COMMON = 0.05  # the least share of rows in a level that is compared


def _contrast(table: Table, cause: int, outcome: int, between: list[str] | None, level: Any) -> Contrast:
    """In the rows that say how much the cause varies."""
    if table.columns[cause].is_untimed or table.columns[outcome].is_untimed:
        names = table.variables[cause], table.variables[outcome]
        table = table.structure.sources(table, cause, outcome)[0].table
        cause, outcome = map(table.variables.index, names)
    return Contrast(table, cause, outcome, between, level)


def _extreme_levels(contrast: Contrast) -> list[str] | None:
    """Of many categories, the common ones with the lowest and the highest outcome."""
    table = contrast.table
    if table.levels[contrast.cause] < 3:
        return None
    by_level = pd.Series(contrast.outcome_values(table.values[contrast.outcome])).groupby(table.values[contrast.cause])
    means = by_level.mean()[by_level.count() >= _COMMON * table.rows]
    if means.nunique() < 2:
        return None
    return [table.categories[contrast.cause][int(code)] for code in (means.idxmin(), means.idxmax())]


def _deviation(contrast: Contrast) -> float:
    """The cause's standard deviation, in units of the change."""
    values = contrast.cause_values(contrast.table.values[contrast.cause])
    if not contrast.has_arms:
        return float(np.nanstd(values))
    before, after = (np.mean(values == arm) for arm in (FROM, TO))
    return math.sqrt(before * after / (before + after))


def _row(effect: Effect, role: str, deviation: float) -> dict[str, Any]:
    low, high = effect.interval
    if role == ALONG and p_reversed(effect) > _SURELY_AN_EFFECT:
        return {"role": role, "p_cause": effect.p_cause, "note": f"It is probably an effect of {effect.outcome}."}
    if role == ALONG and (low >= 0 or high <= 0) and low < high:
        role = POSSIBLE
    row = {"role": role, "p_cause": effect.p_cause, "estimate": effect.estimate, "change": effect.change}
    notes = [] if effect.reference is None else [f"{effect.change} changes {effect.measure} by {size_of(effect)}."]
    notes += [f"It is uncertain {effect.crux}."] if effect.crux else []
    notes += effect.warnings
    return row | {
        "effect": effect.estimate * deviation,
        "low": low * deviation,
        "high": high * deviation,
        "note": " ".join(notes),
    }


def driver_frame(
    found: Findings,
    table: Table,
    outcome: str,
    level: Any,
    progress: Callable[[str], None],
    among: Collection[str] = (),
) -> pd.DataFrame:
    """Unless `among` names the columns to rank, derived ones and the outcome's own terms are left out."""
    target = place_of_outcome(outcome, table)
    origins = np.array([found.run.design.origin(name)[0] for name in table.variables])
    is_origin = np.equal.outer(origins, table.variables)
    links = is_origin.T @ (found.decision.dag > 0)  # over all lags
    is_cause = reachable(links.T, target)
    design = found.run.design
    listed = set(among) or set(table.variables) - {outcome, *design.terms_of(outcome), *design.derived}
    others = [place for place, column in enumerate(table.columns) if not column.lag and column.name in listed]
    strengths = by_association(with_numeric_columns(table, also_codes=False), others, [target])
    least = _ASSOCIATED / math.sqrt(min(table.rows, GLANCED_ROWS))
    chosen = sorted(
        (place for place in strengths if is_cause[place] or strengths[place] > least),
        key=lambda place: not is_cause[place],
    )
    draws = draws_of(found)
    rows = []
    for number, place in enumerate(chosen):
        name = table.variables[place]
        role = DIRECT if links[place, target] else INDIRECT if is_cause[place] else ALONG
        if role == ALONG and not found.run.design.past and is_ruled_out(found, place, target):
            row = {"role": role, "note": "Your knowledge or the design rules it out as a cause."}
        elif number >= _MOST_ESTIMATED:
            row = {"role": role, "note": "It is not among the strongest, so ask for its effect separately."}
        else:
            progress(f"estimating the effect of {name}")
            between = _extreme_levels(_contrast(table, place, target, None, level))
            effect = total_effect(found, table, draws, Question(name, outcome, between, level), lambda _: None)
            row = _row(effect, role, _deviation(_contrast(table, place, target, between, level)))
        rows.append({"variable": name} | row)
    frame = pd.DataFrame(rows, columns=_COLUMNS)
    is_along = frame.role == ALONG
    order = np.lexsort((-frame.effect.astype(float).abs().fillna(0) * ~is_along, is_along))
    return frame.iloc[order].reset_index(drop=True)
