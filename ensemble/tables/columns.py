"""What kind of thing each column holds."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

import numpy as np
import pandas as pd

from ..errors import InputError, loose_spelling
from ..notices import Notice, Severity, Topic
from .numbers import plain_numbers, written_numbers
from .options import MAX_LEVELS, TableOptions

MISSING_MARKS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "#N/A", "<NA>", "#DIV/0!", "#VALUE!")
# These could be categories, so they are holes only among numbers.
_NUMERIC_HOLES = ("none", "-", "--", "\u2013", "\u2014", ".", "na", "n/a", "n.a.", "nan", "null", "missing")
MAX_CODES = 10
KEPT_LEVELS = 50
POOLED = "(other)"

_DATE = (
    r"(?:\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}|\d{4}-(?:0\d|1[0-2])"
    r"|\d{1,2}[- ][^\W\d_]{3,9}\.?[- ]\d{2,4}|[^\W\d_]{3,9}\.? \d{1,2},? \d{4})(?:[T ,].*)?"
    r"|\d{1,2}:\d{2}(?::\d{2}(?:\.\d+)?)?(?: ?[APap][Mm])?"
)
_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|index|key|uuid))$|[a-z](Id|ID)$|^(?i:id)[\W_]")


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers, or codes into `categories`; NaN where missing."""

    values: np.ndarray
    categories: tuple[str, ...] = ()
    notice: Notice | None = None

    def to_series(self) -> pd.Series:
        if not self.categories:
            return pd.Series(self.values)
        return pd.Series(pd.Categorical.from_codes(np.nan_to_num(self.values, nan=-1).astype(int), self.categories))


def read_column(name: str, cells: pd.Series, options: TableOptions, decimal: str) -> Column | str:
    """The typed column, or the reason for setting it aside."""
    kind = cells.dtype.kind
    if kind in "mM" or isinstance(cells.dtype, pd.PeriodDtype):
        return "it holds dates or times"
    if kind in "iuf":
        return _from_numbers(name, np.ascontiguousarray(cells.to_numpy(np.float64)), cells.index, options, decimal)
    declared = isinstance(cells.dtype, pd.CategoricalDtype) and name not in options.continuous
    text, is_declared = cells.astype("str"), declared or name in options.categorical
    numbers = plain_numbers(text) if decimal == "." and not is_declared else None
    if numbers is None:
        # A DataFrame has its own way to say "missing", so its declared categories are taken as they are.
        marks = {*(() if declared else MISSING_MARKS), *options.missing} - set(options.not_missing)
        codes, labels = _coded(text, marks)
        numbers = None if is_declared else _mostly_numbers(name, codes, labels, cells.index, options, decimal)
        if numbers is None:
            return _from_text(name, codes, labels, options)
    return _from_numbers(name, numbers, cells.index, options, decimal)


def _coded(text: pd.Series, marks: set[str]) -> tuple[np.ndarray, list[str]]:
    """Each cell's place among the distinct labels, or -1 if it is missing."""
    codes, spellings = pd.factorize(text)
    places: dict[str, int] = {}
    stripped = map(str.strip, spellings.tolist())
    merged = [-1 if label in marks else places.setdefault(label, len(places)) for label in stripped]
    return np.array([*merged, -1])[codes], list(places)


def _where(index: pd.Index, place: int) -> str:
    return f"{index.name or 'row'} {index[place]}"


def _has_digits(labels: Iterable[str]) -> bool:
    """A quick way past the patterns for numbers."""
    return any(letter.isdigit() for label in labels for letter in label)


def _mostly_numbers(
    name: str, codes: np.ndarray, labels: list[str], index: pd.Index, options: TableOptions, decimal: str
) -> np.ndarray | None:
    """The numbers of a numeric column, or None for a textual one. A few stray words are an error."""
    is_forced = name in options.continuous
    if not is_forced and not _has_digits(labels):
        return None
    distinct = pd.Series(labels, dtype="str")
    parsed = plain_numbers(distinct) if decimal == "." else None
    if parsed is None:
        parsed = written_numbers(distinct, decimal)
    words = [i for i in np.flatnonzero(np.isnan(parsed)) if labels[i].lower() not in _NUMERIC_HOLES]
    if words and not is_forced:
        numeric = ~np.isnan(parsed)
        if len(labels) > MAX_CODES:
            numeric |= ~np.isnan(written_numbers(distinct, "," if decimal == "." else "."))
        if numeric.sum() <= MAX_CODES or numeric[codes[codes >= 0]].mean() < 0.5:
            return None
    if words:
        raise InputError(
            f"{_where(index, int((codes == words[0]).argmax()))}: column {name!r} holds numbers, but here has "
            f"{labels[words[0]]!r}. Correct it, name it with --missing, or use --decimal, --categorical or --drop"
        )
    if np.count_nonzero(~np.isnan(parsed)) < 2 and not is_forced:
        return None
    return np.append(parsed, np.nan)[codes]


def _few_values(known: np.ndarray) -> np.ndarray | None:
    if len(set(known[:40].tolist())) > MAX_CODES:
        return None
    distinct = np.unique(known)
    return distinct if len(distinct) <= max(2, min(MAX_CODES, len(known) // 4)) else None


def _is_counter(name: str, known: np.ndarray) -> bool:
    if len(known) < 3 or known[0] % 1 or (known % 1).any():
        return False
    if np.mean(np.diff(known) == 1) > 0.9:
        return True
    distinct = len(np.unique(known))
    return (distinct == len(known) == np.ptp(known) + 1) or bool(_IDENTIFIER_NAME.search(name))


def _from_numbers(name: str, values: np.ndarray, index: pd.Index, options: TableOptions, decimal: str) -> Column | str:
    if options.missing:
        marks = written_numbers(pd.Series(options.missing, dtype="str"), decimal)
        marks = np.append(marks, [float(mark) for mark in options.missing if mark.lower().lstrip("-") == "inf"])
        values = np.where(np.isin(values, marks), np.nan, values)
    known = values
    if not np.isfinite(values).all():
        if np.isinf(values).any():
            place = int(np.isinf(values).argmax())
            raise InputError(
                f"{_where(index, place)}: column {name!r} is infinite. Correct it, or use --missing={values[place]}"
            )
        known = values[~np.isnan(values)]
    if len(known) == 0:
        return "it is empty"
    if known.min() == known.max():
        return "it is constant"
    if name in options.continuous:
        return Column(values)
    distinct = np.unique(known) if name in options.categorical else _few_values(known)
    if distinct is not None:
        codes = np.where(np.isnan(values), -1, np.searchsorted(distinct, values))
        return _categorical(name, codes, [f"{value:.12g}" for value in distinct])
    return "it is an identifier or a row counter" if _is_counter(name, known) else Column(values)


def _from_text(name: str, codes: np.ndarray, distinct: list[str], options: TableOptions) -> Column | str:
    known = int((codes >= 0).sum())
    if len(distinct) < 2:
        return "it is constant" if known else "it is empty"
    if name not in options.categorical:
        sample = distinct[:: max(1, len(distinct) // 500)]
        if fmean(bool(re.fullmatch(_DATE, label)) for label in sample) > 0.9:
            return "it holds dates or times"
        if len(distinct) > max(5, 0.15 * known) and fmean(len(label.split()) for label in sample) >= 4:
            return "it is free text"
        if len(distinct) > MAX_CODES and (len(distinct) > known / 2 or _IDENTIFIER_NAME.search(name)):
            return f"it is an identifier ({len(distinct):,} different values in {known:,} rows)"
    return _categorical(name, codes, distinct)


def _spelling_notice(name: str, labels: list[str]) -> Notice | None:
    first: dict[str, str] = {}
    for label in labels:
        if (other := first.setdefault(loose_spelling(label), label)) != label:
            message = f"{other!r} and {label!r} count as different categories of {name!r}"
            return Notice(Topic.SPELLING, Severity.WARNING, message, (name,))
    return None


def _categorical(name: str, codes: np.ndarray, labels: list[str]) -> Column:
    if len(labels) > MAX_LEVELS:
        raise InputError(
            f"column {name!r} has {len(labels):,} categories; the limit is {MAX_LEVELS:,}. Group them, or use --drop"
        )
    # Levels are numbered by first appearance, so that renaming one cannot change the result.
    seen = pd.unique(codes[codes >= 0])
    counts = np.bincount(codes[codes >= 0])[seen]
    notice, is_pooled = _spelling_notice(name, labels), len(seen) > KEPT_LEVELS
    if is_pooled:
        message = f"the {len(seen) - KEPT_LEVELS + 1} rarest categories of {name!r} are pooled into one"
        notice = Notice(Topic.POOLED_CATEGORIES, Severity.NOTE, message, (name,))
        seen = seen[np.sort(np.argsort(-counts, kind="stable")[: KEPT_LEVELS - 1])]
    renumbered = np.append(np.full(len(labels), float(len(seen))), np.nan)
    renumbered[seen] = np.arange(len(seen))
    return Column(renumbered[codes], (*(labels[code] for code in seen), *([POOLED] if is_pooled else [])), notice)
