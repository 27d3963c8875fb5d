"""Every column that could be a cause of one outcome, ranked, and the columns that are only associated with it."""

import math
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd

from ..data.samples.views import with_numeric_columns
from ..data.tables.table import Table
from ..runs.results.findings import Findings
from .answer import Effect, holds_zero
from .contrast import FROM, TO, Contrast
from .draws import draws_of
from .inquiry import Inquiry
from .learners import QUICK_LEARNERS
from .question import Question, place_of_outcome
from .rows import GLANCED_ROWS, by_association
from .timing import own_record, reachable
from .total import estimated

ROLES = ("direct cause", "indirect cause", "possible cause", "no clear effect", "only goes along")
DIRECT, INDIRECT, POSSIBLE, UNCLEAR, ALONG = ROLES
_COLUMNS = [
    *("variable", "role", "effect", "low", "high", "p_cause", "p_reverse"),
    *("estimate", "estimate_low", "estimate_high", "change", "note"),
]
_MOST_ESTIMATED = 100
_SURELY_AN_EFFECT = 0.8
_ASSOCIATED = 3.0  # standard errors of a correlation


def _deviation(contrast: Contrast) -> float:
    """The cause's standard deviation, in units of the change."""
    values = contrast.cause_values(contrast.table.values[contrast.cause])
    if not contrast.has_arms:
        return float(np.nanstd(values))
    before, after = (np.mean(values == arm) for arm in (FROM, TO))
    return math.sqrt(before * after / (before + after))


def _role_by_estimate(effect: Effect, *, is_associated: bool) -> str:
    """Of a column from which the DAG has no path to the outcome."""
    if effect.p_reverse > _SURELY_AN_EFFECT:
        return ALONG
    if math.isnan(effect.estimate) or holds_zero(effect.interval_as_asked):
        return ALONG if is_associated else UNCLEAR
    return POSSIBLE


def _row(effect: Effect, deviation: float, measure: str) -> dict[str, Any]:
    notes = [] if effect.measure == measure else [f"Its effect is on {effect.measure}."]
    if effect.p_reverse > _SURELY_AN_EFFECT:
        notes.append(f"It is probably an effect of {effect.outcome}, and the estimate assumes the opposite.")
    elif effect.crux:
        notes.append(f"It is uncertain {effect.crux}.")
    return {
        "effect": effect.estimate * deviation,
        "low": effect.interval[0] * deviation,
        "high": effect.interval[1] * deviation,
        "p_cause": effect.p_cause,
        "p_reverse": effect.p_reverse,
        "estimate": effect.estimate,
        "estimate_low": effect.interval_as_asked[0],
        "estimate_high": effect.interval_as_asked[1],
        "change": effect.change,
        "note": " ".join([*notes, *effect.warnings]),
    }


def driver_frame(
    found: Findings,
    table: Table,
    outcome: str,
    level: Any,
    progress: Callable[[str, int, int], None],
    among: Collection[str] = (),
) -> pd.DataFrame:
    """Unless `among` names the columns to rank, derived ones and the outcome's own record are left out.

    `attrs["measure"]` says what the effects are on.
    """
    design = found.run.design
    target = place_of_outcome(outcome, table)
    origins = np.array([design.origin(name)[0] for name in table.variables])
    links = np.equal.outer(origins, table.variables).T @ (found.decision.dag > 0)  # over all lags
    is_cause = reachable(links.T, target)
    listed = set(among) or set(table.variables) - {outcome, *own_record(found, table, outcome), *design.derived}
    others = [place for place, column in enumerate(table.columns) if not column.lag and column.name in listed]
    strengths = by_association(with_numeric_columns(table, also_codes=False), others, [target])
    # As its own cause, a worded rating would be taken for categories.
    on_outcome = Contrast(
        table if level is not None else with_numeric_columns(table, also_codes=False), target, target, None, level
    )
    measure = on_outcome.measure
    draws = draws_of(found)
    rows = []
    for number, place in enumerate(sorted(strengths, key=lambda place: not is_cause[place])):
        progress("estimating effects", number, min(len(strengths), _MOST_ESTIMATED))
        name = table.variables[place]
        is_associated = strengths[place] > _ASSOCIATED / math.sqrt(min(table.rows, GLANCED_ROWS))
        role = DIRECT if links[place, target] else INDIRECT if is_cause[place] else None
        if number >= _MOST_ESTIMATED:
            note = "It is not among the strongest, so ask for its effect separately."
            rows.append({"variable": name, "role": role or (ALONG if is_associated else UNCLEAR), "note": note})
            continue
        question = Question(name, outcome, level=level)
        inquiry = Inquiry(found, table, draws, question, lambda _: None, QUICK_LEARNERS)
        if not inquiry.is_ruled_out:
            effect = estimated(inquiry)
            role = role or _role_by_estimate(effect, is_associated=is_associated)
            rows.append({"variable": name, "role": role} | _row(effect, _deviation(inquiry.contrast), measure))
        elif is_associated:
            note = "Your knowledge or the design rules it out as a cause."
            rows.append({"variable": name, "role": ALONG, "note": note})
    frame = pd.DataFrame(rows, columns=_COLUMNS)
    rank = frame.role.map({UNCLEAR: 1, ALONG: 2}).fillna(0).astype(int)
    order = np.lexsort((-frame.effect.astype(float).abs().fillna(0) * (frame.role != ALONG), rank))
    frame = frame.iloc[order].reset_index(drop=True)
    frame.attrs |= {"measure": measure, "is_probability": on_outcome.is_probability}
    return frame
