"""The searches for columns that were computed from others, from the simplest to the most general."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import compress

import numpy as np

from ...text import in_a_row, in_name_order
from ..tables.formulas import Formula, last_decimal, ratios, rough_products, shares_of_a_sum, totals, weighted_sums
from ..tables.numbers import are_whole
from ..tables.scaling import rounded_z_scores
from ..tables.screening import redundant_columns
from .classes import cuts, groupings, interactions
from .equations import RATIO, TOTAL
from .glance import Glance
from .names import has_word, words
from .transforms import transforms

FEWEST_SCORES = 5  # values of a number; with fewer, a flag merely groups them
_TOGETHER, _MOST_SETS = 0.97, 6
_MOST_SHARES = 10


def _is_flag(glance: Glance, name: str) -> bool:
    return len(glance.columns[name].categories) == 2


def _looks_computed(glance: Glance, name: str, source: str) -> tuple[bool | str, ...]:
    """Of two columns that say the same, the one that is greater by this is taken as the copy."""
    column = glance.columns[name]
    is_ragged = not column.categories and last_decimal(column.values[~np.isnan(column.values)]) < 1e-4
    has_fractions = not are_whole(column.values)
    has_its_name = "".join(words(source)) in "".join(words(name))
    is_code = len(column.numbers) > 2 and not glance.columns[source].numbers
    is_free = name not in (*glance.spoken_for, *glance.found("survival", "shares"))
    signs = bool(column.parts), has_its_name, is_ragged, has_fractions, is_code
    return glance.may_cause([source], name), is_free, *signs, name


def _one_way(glance: Glance, formulas: list[Formula]) -> list[Formula]:
    """Of the formulas of one term, those that are not better read the other way round."""
    pairs = {(formula.name, formula.terms[0]) for formula in formulas}

    def is_forward(name: str, source: str) -> bool:
        is_copy = _looks_computed(glance, name, source) > _looks_computed(glance, source, name)
        return is_copy or (source, name) not in pairs

    return [formula for formula in formulas if is_forward(formula.name, formula.terms[0])]


def _transforms(glance: Glance) -> Iterator[Formula]:
    numeric = glance.numbers(also_derived=True)
    yield from _one_way(
        glance, list(transforms({name: numeric[name] for name in numeric if not _is_flag(glance, name)}))
    )
    for name, flag, other in interactions(glance.variables()):
        yield Formula(name, (flag, other), f"{flag} * {other}")


def _groupings(glance: Glance) -> Iterator[Formula]:
    variables = glance.variables() | {name: glance.columns[name] for name in glance.found("survival")}
    settings = glance.found("factorial")
    grouped = []
    settings_in: dict[str, list[str]] = defaultdict(list)
    for name, source in groupings(glance, variables):
        is_recoding = len(variables[name].categories) == len(variables[source].categories)
        if name in settings and not is_recoding:
            settings_in[source].append(name)
        elif len(variables[name].categories) > 2 or is_recoding or not _is_a_cutoff(glance, name, source):
            grouped.append(Formula(name, (source,), f"a {'recoding' if is_recoding else 'grouping'} of {source}"))
    for name, terms in settings_in.items():
        if len(terms) > 1 and name not in settings:
            yield Formula(name, tuple(terms), f"a code for the settings of {in_a_row(terms)}")
    yield from _one_way(glance, grouped)


def _is_a_cutoff(glance: Glance, name: str, source: str) -> bool:
    column = glance.columns[source]
    if len(column.numbers) < FEWEST_SCORES:
        return False
    return any(cuts(glance, {name: glance.columns[name]}, {source: glance.numbers(also_derived=True)[source]}))


def _observed_together(numeric: Mapping[str, np.ndarray]) -> Iterator[dict[str, np.ndarray]]:
    """All columns, and then sets of them that are seldom missing where one is not. The search needs complete rows."""
    yield dict(numeric)
    is_known = np.array([~np.isnan(values) for values in numeric.values()], np.float32, ndmin=2)
    shared = is_known @ is_known.T  # columns x columns: the rows that have both
    seen = [np.ones(len(numeric), bool)]
    for place in np.argsort(-shared.diagonal(), kind="stable") if numeric else ():
        is_together = shared[place] > _TOGETHER * shared[place, place]
        if len(seen) <= _MOST_SETS and not any(np.array_equal(is_together, other) for other in seen):
            seen.append(is_together)
            yield {name: numeric[name][is_known[place] > 0] for name in compress(numeric, is_together)}


def _with_follow_ups(glance: Glance) -> dict[str, np.ndarray]:
    """An age at exit may be that at entry plus the follow-up time."""
    outcomes = glance.found("survival")
    return glance.numbers() | {
        name: values for name, values in glance.numbers(also_derived=True).items() if name in outcomes
    }


def _sums(glance: Glance) -> Iterator[Formula]:
    for numeric in _observed_together(_with_follow_ups(glance)):
        yield from totals(numeric)


def _weighted_sums(glance: Glance) -> Iterator[Formula]:
    for numeric in _observed_together(_with_follow_ups(glance)):
        for formula in weighted_sums(numeric):
            columns = (formula.name, *formula.terms)
            if set(columns) <= _with_follow_ups(glance).keys() and not all(_is_flag(glance, name) for name in columns):
                yield formula


def _ratios(glance: Glance) -> Iterator[Formula]:
    """A total may be a term, but a transform would only hide its source."""
    pairs = [finding.columns for finding in glance.structure.used if len(finding.columns) == 2 and finding.stand_ins]
    transformed = [name for name, source in pairs if glance.columns[source].as_numbers is not None]
    positive = {
        name: np.where(values > 0, values, np.nan)
        for name, values in glance.numbers(also_derived=True).items()
        if name not in transformed and not _is_flag(glance, name) and np.mean(values > 0) > 0.3
    }
    for numeric in _observed_together(positive):
        yield from ratios(numeric)


def _shares(glance: Glance) -> Iterator[Formula]:
    numeric = {name: values for name, values in glance.numbers().items() if not _is_flag(glance, name)}
    for name in [name for name in numeric if has_word(name, RATIO)][:_MOST_SHARES]:
        yield from shares_of_a_sum(numeric, name)


def _rough_products(glance: Glance) -> Iterator[Formula]:
    """A bill is a price times a quantity only roughly, and an index may have slips. So their names must say so."""
    numeric = {name: values for name, values in glance.numbers().items() if not _is_flag(glance, name)}
    for some in _observed_together(numeric) if any(has_word(name, f"{TOTAL}|{RATIO}") for name in numeric) else ():
        for formula in rough_products(some):
            if has_word(formula.name, TOTAL if min(formula.weights) > 0 else RATIO):
                yield formula._replace(weights=())


def _classes(glance: Glance) -> Iterator[Formula]:
    """Classes are named, or numbered evenly. Doses are not, though they may part their effects just as cleanly."""
    targets = {
        name: column
        for name, column in glance.variables().items()
        if len(column.categories) > 2 and name not in glance.found("factorial")
        if len(set(np.diff(sorted(column.numbers)).round(9))) <= 1
    }
    for name, source in cuts(glance, targets, glance.numbers(also_derived=True)):
        yield Formula(name, (source,), f"a class of {source}")


def _left_over(glance: Glance) -> Iterator[Formula]:
    """Whatever else the reader would have to set aside, as the experts cannot take it."""
    columns = glance.variables()
    if names := in_name_order(columns):
        levels = np.array([len(columns[name].categories) for name in names])
        values = [
            columns[name].values if count else rounded_z_scores(columns[name].values)[0]
            for name, count in zip(names, levels)
        ]
        yield from redundant_columns(names, np.array(values, np.float32), levels).values()


SEARCHES = (_transforms, _groupings, _sums, _weighted_sums, _ratios, _shares, _rough_products, _classes, _left_over)
