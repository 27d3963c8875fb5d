"""A label whose rows belong to one subject, firm or other unit."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....text import in_a_row, number
from ...designs.cells import labels_of, numbers_of
from ...designs.contexts import is_context
from ...designs.repeats import completing_columns
from ...tables.columns import KEPT_LEVELS, Column
from ...tables.numbers import are_whole
from ...tables.options import MIN_ROWS
from ..clocks import (
    avoids_repeats,
    clocks,
    coarseness,
    crosses,
    moments,
    own_moments,
    readable,
    repeated_share,
    rises_within,
    whole_units,
)
from ..glance import ROWS, Glance, Recogniser
from ..likeness import has_a_fixed_trait, is_arbitrary, resembling
from ..names import any_of, has_word, is_named
from ..structure import Finding

NUMBERED = any_of("id no nr num number code name key")
_WORDS_IN_ID = r"\w*(?:[aeiou]id|[aeiou][cdlpmbrgv]id|brid|grid|kid)"  # paid, lipid, covid
_ID = rf"(?:\w+ )*(?:ids?|uuid)(?: \d+)?|id \w+|(?!{_WORDS_IN_ID}$)\w+id|id(?:code|no|nr|num)|row ?names?"
_SUBJECT = any_of(
    "subjects? subj sub patient pat participant person individual indiv respondent customer client user employee "
    "worker student pupil volunteer animal rat mouse dog cow chick rabbit pig horse mare baby infant household hh "
    "firm litter herd cluster pair judge rater nr unit"
)
# These may also be counts, such as years of school, or causes, such as a country.
_GROUPING = any_of(
    "school classroom teacher doctor family mother child company employer bank store shop plant tree plot team "
    "player country state county city town village commune community district dist province prov municipality region "
    "site cent(?:er|re) clinic hospital batch block farm station device machine sensor server account product item sku "
    "ticker symbol case sample event study fips? iso inst institution tray wafer cage tank pen nest colony subplot "
    "lot psu stratum bird fish sheep"
)
_CODE = r"[\w-]*\d\d[\w-]*"
_MOST_LABELS = 0.85  # for each row
_MOST_COUNTED = 30  # years of school, or members of a family
_DENSE = 0.7
_HEAPED = 8  # times the median number of rows
_FEWEST_TIMES = 5
_FEWEST_IN_RUNS = 8
_MOST_CANDIDATES = 8
_COUNTED_ROWS = 200_000


def _is_an_id(name: str) -> bool:
    return is_named(name, _ID) or is_named(name, rf"(?:\w+ )?{_SUBJECT} ?{NUMBERED}")


def is_identifier(name: str) -> bool:
    """As `patient` is, and `weight_patient` is not. A bare noun may still be a count, as of workers."""
    return _is_an_id(name) or is_named(name, _SUBJECT)


def _is_grouping(name: str) -> bool:
    return is_named(name, rf"(?:\w+ )?(?:{_GROUPING}|{_SUBJECT})(?: (?:{NUMBERED}|txt|abbr?))?")


def _is_numbered(name: str) -> bool:
    return is_named(name, rf"\w+ {NUMBERED}|\w*code|{_GROUPING}{NUMBERED}")


def _is_in_runs(codes: np.ndarray) -> bool:
    return bool(np.count_nonzero(np.diff(codes)) <= 1.1 * codes.max())


class _Label(NamedTuple):
    name: str
    is_crossed: bool  # with the time
    is_identifier: bool
    units: int
    evidence: str


def _is_text(glance: Glance, name: str) -> bool:
    column = glance.columns.get(name)
    if column and (not column.categories or column.numbers):
        return False
    labels = labels_of(glance.sample[name].iloc[:100], glance.reading)
    return not labels.str.fullmatch(r"-?[\d.,]*").all()


def _is_worth_a_look(glance: Glance, name: str, times: list[np.ndarray]) -> bool:
    cells = glance.sample[name]
    column = glance.columns.get(name)
    if column and not column.categories and not are_whole(column.values):
        return False
    if cells.dtype.kind in "Mmb" or coarseness(glance, name) is not None or not glance.is_nearly_complete(name):
        return False
    if is_identifier(name) or _is_grouping(name) or _is_numbered(name) or (not column and _is_text(glance, name)):
        return True
    codes = moments(glance, [name], glance.rows)
    if not 0 < codes.max() < _MOST_LABELS * len(codes):
        return False
    has_own_times = any(repeated_share(codes, of_rows) <= 0.1 for of_rows in times)
    is_label_like = _is_in_runs(codes) or _is_text(glance, name) or _counts_up(glance, name)
    return has_own_times or (codes.max() + 1 >= _FEWEST_IN_RUNS and is_label_like)


def _is_crossed(glance: Glance, rows: np.ndarray, units: np.ndarray) -> bool:
    times = (moments(glance, names, rows) for names in own_moments(glance, rows, units))
    return any(avoids_repeats(units, of_rows) and crosses(units, of_rows) for of_rows in times)


def _restarts_the_time(glance: Glance, rows: np.ndarray, units: np.ndarray) -> bool:
    """Whether the time rises through the rows of each label, and then begins again."""
    for name in clocks(glance, has_units=False) if units.max() > 1 and _is_in_runs(units) else ():
        if (clock := readable(glance, [name], rows, units)) and rises_within(units, clock):
            moves, is_border = np.diff(clock.positions), np.diff(units) != 0
            if np.mean(moves[is_border] < 0) > 0.8 and np.mean(moves[~is_border] > 0) > 0.9:
                return True
    return False


def _counts_up(glance: Glance, name: str) -> bool:
    """Whether its values run from 1 with few gaps, and none is heaped, as the numbers of units do."""
    column = glance.columns.get(name)
    if column is None or column.categories:
        return False
    values, sizes = np.unique(column.values[~np.isnan(column.values)], return_counts=True)
    is_dense = values[0] in (0, 1) and len(values) > _DENSE * values[-1]
    is_heaped = sizes.max() >= _HEAPED * np.median(sizes)
    return bool(is_dense and not is_heaped and len(values) >= MIN_ROWS and np.median(sizes) > 2)


def _counts_rows_anew(glance: Glance, name: str) -> bool:
    """Whether it numbers the rows of blocks of unequal sizes, as a survey does with each year's new respondents."""
    if _is_text(glance, name):
        return False
    numbers = numbers_of(glance.frame[name].iloc[:_COUNTED_ROWS], glance.reading)
    starts = np.flatnonzero(np.diff(numbers, prepend=np.inf) < 0)
    sizes = np.diff(starts, append=len(numbers))
    is_gapless = (numbers[starts] <= 1) & (numbers[starts + sizes - 1] - numbers[starts] + 1 == sizes)
    are_unequal = len(set(sizes)) > (len(sizes) + 1) / 2
    return bool(are_unequal and np.median(sizes) >= MIN_ROWS and is_gapless.mean() > 0.5)


def _names_units(
    glance: Glance, name: str, rows: np.ndarray, units: np.ndarray, others: dict[str, Column], are_alike: bool
) -> bool:
    """The less its name says, the more its values must look like labels, and its rows alike."""
    count = int(glance.codes(name).max()) + 1
    is_text, is_in_runs = _is_text(glance, name), _is_in_runs(units)
    is_even = not np.ptp(np.bincount(units))

    def has_arbitrary_numbers() -> bool:
        numbers = numbers_of(glance.frame[name].iloc[rows], glance.reading)
        return are_alike and not is_text and count > _MOST_COUNTED and is_arbitrary(numbers, others)

    if is_identifier(name):
        is_plain = has_word(name, f"id|{_SUBJECT}")  # a short name such as PID may mean something else
        if count < MIN_ROWS:
            return count > 2 and (is_in_runs or is_even or (is_plain and (are_alike or is_text)))
        return (
            _is_an_id(name) or is_text or is_in_runs or is_even or _counts_up(glance, name) or has_arbitrary_numbers()
        )
    if _is_grouping(name) or _is_numbered(name):
        is_a_block = is_in_runs and is_even
        is_a_category = is_context(pd.Series(units)) and not is_a_block
        is_label = is_text or is_in_runs or _is_numbered(name) or has_arbitrary_numbers()
        return count >= (MIN_ROWS if is_a_category else _FEWEST_IN_RUNS) and is_label and (are_alike or is_a_block)
    if count < MIN_ROWS:
        return False
    # Codes such as E11 may also be categories, unless they come in runs or are too many for that.
    if is_text and glance.sample[name].iloc[:50].astype("str").str.fullmatch(_CODE).all():
        return is_in_runs or (are_alike and count > KEPT_LEVELS)
    is_repeated = is_in_runs and 2 * count <= len(glance.frame) and (is_even or has_a_fixed_trait(others, units))
    return (is_repeated and are_alike) or (_counts_up(glance, name) and has_arbitrary_numbers())


def _as_label(glance: Glance, name: str) -> _Label | None:
    count = int(glance.codes(name).max()) + 1
    if not 1 < count <= _MOST_LABELS * len(glance.frame):
        return None
    rows, units = whole_units(glance, name)
    others = {other: column for other, column in glance.columns_at(rows).items() if other != name}
    alike = resembling(others, units)
    if not alike and _counts_rows_anew(glance, name):
        return None
    is_crossed = _is_crossed(glance, rows, units) or _restarts_the_time(glance, rows, units)
    if not (is_crossed or _names_units(glance, name, rows, units, others, bool(alike))):
        return None
    evidence = f"{name} labels {count:,} units, with {number(len(glance.frame) / count)} rows each on average"
    if is_crossed:
        evidence += ", one for each time"
    if alike:
        evidence += f"; rows of a unit are alike in {in_a_row(alike, 3)}"
    return _Label(name, is_crossed, is_identifier(name), count, evidence)


def _one_of_several_keys(glance: Glance) -> _Label | None:
    """Dates repeat, and labels such as a state and a product together tell the series apart."""
    rows = np.arange(min(len(glance.frame), 4 * ROWS))
    labels = [
        name
        for name, column in glance.variables().items()
        if name in glance.may_describe_rows and coarseness(glance, name) is None
        if (column.categories and not column.numbers) or _is_grouping(name)
    ]
    for clock in clocks(glance, has_units=False)[:1] if len(labels) > 1 else ():
        times = moments(glance, [clock], rows)
        if times.max() >= _FEWEST_TIMES and (
            keys := completing_columns(glance.frame[labels].iloc[rows], 0 * rows, times)
        ):
            units = moments(glance, keys, rows)
            if avoids_repeats(units, times) and crosses(units, times):
                evidence = f"{in_a_row(keys)} label {units.max() + 1:,} series, with one row for each time"
                return _Label(keys[0], True, False, int(units.max()) + 1, evidence)
    return None


def _other_identifiers(glance: Glance, unit: str | None) -> Iterator[str]:
    """An identifier is never a cause, whether or not it repeats."""
    for name in glance.may_describe_rows:
        if name == unit or name not in glance.columns or name in glance.reading.categorical:
            continue
        numbers = glance.columns[name].values
        is_whole = are_whole(numbers)
        numbers_the_rows = _is_an_id(name) or (is_identifier(name) and (np.diff(numbers) >= 0).all())
        is_distinct = is_whole and numbers_the_rows and glance.sample[name].nunique() > _MOST_LABELS * len(numbers)
        if is_distinct or (is_identifier(name) and _counts_rows_anew(glance, name)):
            yield name
        elif unit and is_whole and glance.sample[name].nunique() >= MIN_ROWS / 2:
            labels = [pd.factorize(glance.sample[column])[0] for column in (name, unit)]
            is_a_name = _is_text(glance, name) or is_identifier(name) or _is_numbered(name)
            if is_a_name and np.array_equal(*labels):
                yield name


class Units(Recogniser):
    kind = "unit"

    def declared(self, glance: Glance) -> Iterator[Finding]:
        if group := glance.declared.group:
            yield self.as_declared("--group", group)

    def recognised(self, glance: Glance) -> Iterator[Finding]:
        if glance.design.group or glance.design.weights:
            return
        parts = clocks(glance, has_units=True)
        times = [moments(glance, names, glance.rows) for names in (*zip(parts), parts) if names]
        names = [name for name in glance.may_describe_rows if _is_worth_a_look(glance, name, times)]
        names.sort(key=lambda name: (not is_identifier(name), not _is_grouping(name), name))
        labels = [label for name in names[:_MOST_CANDIDATES] if (label := _as_label(glance, name))]
        # Of nested units, the coarser covers both, if there are enough of them to compare.
        best = min(
            labels,
            key=lambda label: (not label.is_crossed, label.units < MIN_ROWS, not label.is_identifier, label.units),
            default=None,
        ) or _one_of_several_keys(glance)
        identifiers = tuple(_other_identifiers(glance, best and best.name))
        if best:
            consequence = "they are compared within and between units"
            options = {"group": best.name}
            yield Finding(self.kind, (best.name,), best.evidence, consequence, options, identifiers=identifiers)
        elif identifiers:
            yield Finding(
                self.kind, identifiers, "each row is a unit of its own", identifiers=identifiers, is_used=False
            )
