"""What the text of a column stands for: numbers, categories, or something that is no variable."""

import re
import shlex
from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np
import pandas as pd

from ...errors import InputError
from .frames import FIRST_ROW
from .measurements import Measurements, measurements
from .numbers import are_whole, plain_numbers, written_numbers
from .options import MAX_CODES, MAX_LEVELS, TableOptions

MISSING_MARKS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "?", "#N/A", "<NA>", "#DIV/0!", "#VALUE!")
# These could be categories, so they mark a missing value only in a numeric column.
_MISSING_AMONG_NUMBERS = (
    *("none", "-", "--", "\u2013", "\u2014", ".", "na", "n/a", "n.a.", "nan", "null", "missing"),
    *("..", "...", "…", ":", "(x)", "[x]", "#ref!", "#num!"),  # of statistical offices and spreadsheets
)
_MANY_LABELS = 20_000
DATES = "it holds dates or times"

_DATE = (
    r"(?:\d{4}[-/.]\d{1,2}[-/.]\d{1,2}|\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}|\d{4}-(?:0\d|1[0-2])"
    r"|\d{1,2}[- ][^\W\d_]{3,9}\.?[- ]\d{2,4}|[^\W\d_]{3,9}\.? \d{1,2},? \d{4})(?:[T ,].*)?"
    r"|\d{1,2}:\d{2}(?::\d{2}(?:\.\d+)?)?(?: ?[APap][Mm])?"
)
_TIME_OF_DAY = r"(?:[01]?\d|2[0-4]):\d\d(?::\d\d(?:[.,]\d+)?)?"
_COMPOUND = re.compile(r"\W{0,3}\d[\d.,]*[\W x]+\d[\d.,]*\W*[^\W\d]*")  # as in 120/80, 3.1 ± 0.2 or 5'11"
_DURATION_NAME = re.compile(r"(?i)dur|elapsed|lap|pace|finish|split|length|spent|result|run|race")
_CODE_NAME = re.compile(r"(?i)(^|[\W_])(code|no|nr|ref|sku|zip|ticket|invoice|serial)$|[a-z](?-i:Code|No)$")
IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid))$|^(?i:index|key)$|[a-z](Id|ID)$|^(?i:id)[\W_]")


def is_missing_mark(cell: str, options: TableOptions) -> bool:
    """In a column of any type."""
    return cell in MISSING_MARKS or cell in options.missing or cell.lower() in _MISSING_AMONG_NUMBERS


def is_clock(name: str, values: np.ndarray, options: TableOptions) -> bool:
    """Times that advance from row to row order the rows. Any others are measurements, such as durations."""
    if name in (*options.continuous, *options.ordinal) or _DURATION_NAME.search(name):
        return False
    moves = np.sign(np.diff(values[~np.isnan(values)]))
    return bool(abs(moves.sum()) > 0.8 * np.count_nonzero(moves))


def coded(text: pd.Series, marks: set[str]) -> tuple[np.ndarray, list[str]]:
    """Each cell's place among the distinct labels, or -1 if it is missing."""
    codes, spellings = pd.factorize(text)
    places: dict[str, int] = {}
    labels: list[str] = []
    merged = []
    for label in map(str.strip, spellings.tolist()):
        # Kinds and runs of white space look alike, so they make no new label.
        merged.append(-1 if label in marks else places.setdefault(" ".join(label.split()), len(places)))
        if len(places) > len(labels):
            labels.append(label)
    return np.array([*merged, -1])[codes], labels


def where(index: pd.Index, place: int) -> str:
    return f"{index.name or 'row'} {index[place]}"


def _has_digits(labels: Iterable[str]) -> bool:
    """A quick check that spares most columns of text the regular expressions for numbers."""
    return any(letter.isdigit() for label in labels for letter in label)


def _are_words(name: str, labels: pd.Series, decimal: str) -> bool:
    """A sample spares a long column of identifiers the work."""
    sample = labels[:: len(labels) // 1000].reset_index(drop=True)
    return bool(np.isnan([measurements(name, sample, decimal).values, _with_other_mark(sample, decimal)]).all())


def _are_grades(labels: list[str]) -> bool:
    """In 1, 1- and 2+, the marks are no signs."""
    return all(len(label) <= 2 for label in labels) and any(label[1:] == "-" for label in labels)


def _with_other_mark(labels: pd.Series, decimal: str) -> np.ndarray:
    return written_numbers(labels, "," if decimal == "." else ".")


def _is_mostly_numeric(codes: np.ndarray, labels: pd.Series, values: np.ndarray, has_words: bool, decimal: str) -> bool:
    is_number = ~np.isnan(values)
    if not has_words:
        return bool(is_number.sum() >= 2)
    if len(labels) > MAX_CODES:
        is_number |= ~np.isnan(_with_other_mark(labels, decimal))
    return bool(is_number.sum() > MAX_CODES and is_number[codes[codes >= 0]].mean() >= 0.5)


def _are_codes(name: str, values: np.ndarray, words: list[str]) -> bool:
    """Whether whole numbers and words both identify something, as 536379 and C536379 do."""
    numbered = sum(bool(re.match(r"[^\W\d_].*\d", word)) for word in words)
    is_named = bool(IDENTIFIER_NAME.search(name) or _CODE_NAME.search(name))
    return are_whole(values) and (is_named or numbered >= 5)


def _identifier(codes: np.ndarray, labels: list[str]) -> str:
    return f"it is an identifier ({len(labels):,} different values in {np.count_nonzero(codes >= 0):,} rows)"


def _stray_word(cells: pd.Series, place: int, words: list[str], decimal: str) -> InputError:
    """Each remedy can be pasted, and covers all such cells of the column."""
    name = shlex.quote(str(cells.name))
    more = f" and {len(words) - 1:,} other such values" * (len(words) > 1)
    remedies = []
    first_line, first_row = cells.attrs.get(FIRST_ROW, (None, None))
    if cells.index[place] == first_line:
        remedies.append(f"if this line belongs to the header, add --header-rows {first_row}")
    if not np.isnan(_with_other_mark(pd.Series(words, dtype="str"), decimal)).any():
        other = "," if decimal == "." else "."
        remedies.append(f"if {other!r} is the decimal mark of all columns, add --decimal {other!r}")
    elif len(words) <= 5 and not _has_digits(words):
        marks = " ".join(f"--missing={shlex.quote(word)}" for word in words)
        remedies += ["if it means below the detection limit, write BDL", f"if it means unknown, add {marks}"]
    elif cells.nunique() <= MAX_LEVELS:
        remedies.append(f"if the numbers are codes, add --categorical {name}")
    return InputError(
        f"{where(cells.index, place)}: column {cells.name!r} holds numbers, but here has {words[0]!r}{more}. "
        + "; ".join([f"Correct it, or leave the column out with --drop {name}", *remedies])
    )


def numbers_in(
    name: str, codes: np.ndarray, labels: list[str], cells: pd.Series, options: TableOptions, decimal: str
) -> Measurements | str | None:
    """Each label's number, a reason to set the column aside, or None if it is text. A few stray words are an error."""
    is_forced = name in options.continuous
    if not is_forced and (not _has_digits(labels) or _are_grades(labels)):
        return None
    distinct = pd.Series(labels, dtype="str")
    if not is_forced and len(labels) > _MANY_LABELS and _are_words(name, distinct, decimal):
        return None
    plain = plain_numbers(distinct) if decimal == "." else None
    found = measurements(name, distinct, decimal) if plain is None else Measurements(plain)
    is_number = ~np.isnan(found.values)
    words = [labels[i] for i in np.flatnonzero(~is_number) if labels[i].lower() not in _MISSING_AMONG_NUMBERS]
    if not (is_forced or _is_mostly_numeric(codes, distinct, found.values, bool(words), decimal)):
        return None
    if words and not is_forced and _are_codes(name, found.values, words):
        return _identifier(codes, labels)
    if words:
        raise _stray_word(cells, int((codes == labels.index(words[0])).argmax()), words, decimal)
    is_time_of_day = not found.is_bare and distinct[is_number].str.fullmatch(_TIME_OF_DAY).all()
    return DATES if is_time_of_day and is_clock(name, np.append(found.values, np.nan)[codes], options) else found


def are_dates(labels: Sequence[str]) -> bool:
    return fmean(bool(re.fullmatch(_DATE, label)) for label in labels) > 0.9


def why_no_categories(name: str, codes: np.ndarray, labels: list[str]) -> str | None:
    """The reason to set a column of text aside, if there is one."""
    known = np.count_nonzero(codes >= 0)
    sample = labels[:: max(1, len(labels) // 500)]
    if are_dates(sample):
        return DATES
    if len(labels) > max(5, 0.15 * known) and fmean(len(label.split()) for label in sample) >= 4:
        return "it is free text"
    is_named = bool(IDENTIFIER_NAME.search(name))
    if len(labels) <= MAX_CODES or not (is_named or len(labels) > known / 2):
        return None
    compounds = list(filter(_COMPOUND.fullmatch, sample))
    if not is_named and len(compounds) > len(sample) / 2:
        return "its cells hold more than one number each"
    return _identifier(codes, labels)
