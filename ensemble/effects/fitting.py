"""Given a question and its adjustment set, selects the rows and the strategy, and estimates the effect."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ..data.tables.table import Role, Source, Table
from ..errors import InputError
from .contrast import Contrast, in_units
from .estimation import Answer, Diagnostics, Strategy, estimate
from .obstacles import require_rows
from .question import Question, place_of
from .rows import Rows, by_association, rows_for

MOST_FEATURES, ROWS_PER_FEATURE = 80, 6
_MOST_GROUPS = 12  # a numeric variable with more values is split at its tertiles


@dataclass(frozen=True)
class Route:
    """How the effect is identified. It holds names, since a panel's rows have other columns than its graph."""

    cause: str
    outcome: str
    adjustment: Collection[str]
    on_path: Collection[str]
    is_randomised: bool
    mediators: Collection[str] = ()  # of a front door


@dataclass(frozen=True, eq=False)
class Fit:
    contrast: Contrast
    rows: Rows
    strategy: Strategy
    dropped: int  # the number of weak covariates that did not fit in the limit on features
    groups: dict[str, np.ndarray]  # each subgroup's rows
    overall: Answer
    by_group: dict[str, Answer]
    diagnostics: Diagnostics


def select_covariates(table: Table, places: Collection[int], ends: list[int]) -> list[int]:
    """Contexts, and then the covariates most correlated with the cause or the outcome, up to the limit on features."""
    ranked = list(by_association(table, places, ends)) if places else []
    ranked.sort(key=lambda place: table.columns[place].role is not Role.CONTEXT)
    used = np.cumsum(
        [max(table.levels[place] - 1, 1) * (table.columns[place].role is not Role.CONTEXT) for place in ranked]
    )
    return ranked[: np.searchsorted(used, min(MOST_FEATURES, table.rows / ROWS_PER_FEATURE), side="right")]


def _subgroups(table: Table, place: int, rows: Rows) -> dict[str, np.ndarray]:
    column, values = table.columns[place], table.values[place, rows.places]
    if column.categories:
        labels = column.levels_in_order if column.numbers else sorted(column.categories)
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


def _instrument(contrast: Contrast, name: str) -> int:
    table = contrast.table
    instrument = place_of(name, table)
    for place in (instrument, contrast.cause):
        if table.levels[place] > 2:
            raise InputError(
                f"an instrument and its cause must be numeric or binary, but {table.variables[place]!r} "
                f"has {table.levels[place]} categories"
            )
    return instrument


def fit_route(
    source: Source, question: Question, route: Route, rng: np.random.Generator, progress: Callable[[str], None]
) -> Fit:
    """Raises `NotEstimable`."""
    table = source.table

    def places(names: Collection[str]) -> list[int]:
        return [place for place, name in enumerate(table.variables) if name in names]

    cause, outcome = (place_of(name, table) for name in (route.cause, route.outcome))
    contrast = Contrast(table, cause, outcome, question.between, question.level)
    is_on_treated = question.population == "treated"
    if is_on_treated and not contrast.has_arms:
        raise InputError(f"{route.cause!r} is numeric, so it has no treated group; compare two values with between")
    instrument = None if question.instrument is None else _instrument(contrast, question.instrument)
    by = [] if question.by is None else [place_of(question.by, table)]
    wanted = set(places(route.adjustment)) - {instrument, *by}
    adjusted = select_covariates(contrast.table, wanted, [cause, outcome])
    if question.adjust is not None:  # the user's set is kept whole
        adjusted += sorted(wanted.difference(adjusted))
    strategy = Strategy([*by, *adjusted], route.is_randomised, is_on_treated, instrument, places(route.mediators))
    rows = rows_for(contrast, places([*route.on_path, route.outcome]), source.periods)
    require_rows(rows, table.structure)
    if instrument is not None and rows.is_within and source.periods is None:
        rows = replace(rows, is_within=rows.varies_within(contrast.table.values[instrument]))
    groups = _subgroups(table, by[0], rows) if by else {}
    overall, by_group, diagnostics = estimate(contrast, rows, strategy, groups, rng, progress)
    return Fit(contrast, rows, strategy, len(wanted) - len(adjusted), groups, overall, by_group, diagnostics)
