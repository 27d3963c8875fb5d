"""Values that are not measurements: missing-value codes and data-entry errors. One can outweigh all other rows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from ...errors import InputError
from ...notices import Notice, Severity, Topic
from ...text import listed
from .labels import where

_USUAL_CODE = re.compile(r"-?(9+(\.9+)?|9+[78]|7{2,}|8{2,})")
# An outlier is _FAR spreads from the median, and _GAP times as far as the next value. A long tail has no such gap.
_FAR, _GAP = 20, 10
_FAR_IN_LOGS = 5  # standard deviations
_RAREST = 0.01
_LISTED_ROWS = 3

Incidents = Callable[[np.ndarray], np.ndarray]  # marks those of a column's outlying rows that the design explains


def _text(value: float) -> str:
    return f"{value:.12g}"


def _is_code(value: float, count: int, rest: np.ndarray) -> bool:
    """`value` is the lowest or highest of a column, and `rest` are its other distinct values, in order."""
    gap = min(abs(value - rest[0]), abs(value - rest[-1]))
    span = rest[-1] - rest[0]
    is_usual = bool(_USUAL_CODE.fullmatch(_text(value))) and abs(value) >= 9
    if len(rest) < 3:
        return is_usual and gap > _FAR * span
    if gap < 3 * np.diff(rest).max():
        return False
    is_only_negative = value < 0 <= rest[0]
    if is_usual and (count > 1 or abs(value) > 90):
        least_gap = span / 2 if count > 1 and abs(value) > 9 else 2 * span
        return gap > least_gap or is_only_negative
    return count >= 3 and value % 1 == 0 and (is_only_negative or (value < 0 and gap > 3 * span))


def _codes(values: np.ndarray) -> Iterator[float]:
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    for end, inwards in ((0, 1), (-1, -1)):
        # Surveys use neighbouring codes, such as 98 for "don't know" and 99 for "refused", or -1 and -2.
        for width in range(1, min(4, len(distinct) - 1)):
            outer = distinct[::inwards][:width]
            rest = np.sort(distinct[::inwards][width:])
            are_negative = (outer < 0).all() and not (outer % 1).any()
            are_alike = width == 1 or are_negative or all(_USUAL_CODE.fullmatch(_text(value)) for value in outer)
            if are_alike and _is_code(outer[-1], int(counts[::inwards][:width].sum()), rest):
                yield from outer.tolist()
                inner = slice(width, None) if end == 0 else slice(-width)
                distinct, counts = distinct[inner], counts[inner]
                break


def _shares_code(values: np.ndarray, code: float, rows_elsewhere: Sequence[np.ndarray]) -> bool:
    """Whether a code that is evident in other columns, at those rows, is one here too."""
    is_code = values == code
    if not is_code.any():
        return False
    rest = np.unique(values[~is_code & ~np.isnan(values)])
    if code < -1 and not (rest < 0).any():
        return True
    if len(rest) > 2 and abs(code) > 9 and max(rest[0] - code, code - rest[-1]) > 3 * np.diff(rest).max():
        return True
    # It lies among real values, but one outage or one absent respondent blanks the same rows of several columns.
    return is_code.sum() >= 3 and any(rows.mean() < 0.2 and rows[is_code].mean() > 0.9 for rows in rows_elsewhere)


def beyond_a_gap(values: np.ndarray, far: float = _FAR, gap: float = _GAP) -> np.ndarray:
    """The rows of the few values that lie beyond a wide gap."""
    rows = np.flatnonzero(~np.isnan(values))
    distance = np.abs(values[rows] / 2 - np.median(values[rows]) / 2)  # halved, against overflow
    most = min(max(2, int(_RAREST * len(rows))), len(rows) // 10)
    farthest = np.argpartition(-distance, most)[: most + 1]
    farthest = farthest[np.argsort(-distance[farthest])]
    spread = np.quantile(distance, 0.9)
    ranked = distance[farthest]
    gaps = np.flatnonzero((ranked[:-1] / gap > ranked[1:]) & (ranked[:-1] / far > spread))
    found = rows[farthest[: gaps[-1] + 1]] if spread and len(gaps) else rows[:0]
    if len(found) and values[rows].min() > 0:  # the top of a very long tail may stand alone too, but not in logarithms
        low, middle, high = np.log(np.quantile(values[rows], [0.16, 0.5, 0.84]))
        return found[np.abs(np.log(values[found]) - middle) > _FAR_IN_LOGS * (high - low) / 2]
    return found


def refuse_row_of_totals(numeric: Mapping[str, np.ndarray], index: pd.Index) -> None:
    """A first or last row may sum up the others, whatever its label says."""
    for place in (0, len(index) - 1):
        summed = [
            name
            for name, values in numeric.items()
            if values[place] > 0 and abs(np.nansum(values) / values[place] - 2) < 0.002
            if np.nanmin(values) >= 0 and np.count_nonzero(values > 0) > 10
        ]
        if len(summed) > 1:
            raise InputError(f"{where(index, place)} is the sum of the other rows in {listed(summed)}; remove it")


def _outlier_notices(errors: Mapping[int, dict[str, float]], index: pd.Index) -> Iterator[Notice]:
    for row, cells in sorted(errors.items())[:_LISTED_ROWS]:
        value = _text(next(iter(cells.values())))
        names = tuple(cells)
        what = f"{names[0]!r} is {value}" if len(names) == 1 else f"{listed(names)} are {value} or similarly extreme"
        message = f"{where(index, row)}: {what}, which is far from all other rows and is treated as missing"
        remedy = f"correct it, or keep it with --not-missing={value}"
        yield Notice(Topic.OUTLIERS, Severity.WARNING, message, names, remedy)
    if more := sorted(errors)[_LISTED_ROWS:]:
        names = tuple(dict.fromkeys(name for row in more for name in errors[row]))
        message = f"{len(more)} more rows have outliers, in {listed(names)}, which are also treated as missing"
        yield Notice(Topic.OUTLIERS, Severity.WARNING, message, names)


def blank_outliers(
    numeric: Mapping[str, np.ndarray], index: pd.Index, genuine: Sequence[str], incidents: Incidents | None = None
) -> tuple[dict[str, np.ndarray], list[Notice]]:
    """The columns that had outliers or missing-value codes, with NaN in their place. `genuine` values stay."""
    kept = []
    for mark in genuine:
        with suppress(ValueError):
            kept.append(float(mark))
    evident = {name: set(_codes(values)).difference(kept) for name, values in numeric.items()}
    rows_of: dict[float, list[np.ndarray]] = defaultdict(list)
    for name, codes in evident.items():
        for code in codes:
            rows_of[code].append(numeric[name] == code)
    cleaned: dict[str, np.ndarray] = {}
    coded: dict[float, dict[str, np.ndarray]] = defaultdict(dict)
    errors: dict[int, dict[str, float]] = defaultdict(dict)
    for name, values in numeric.items():
        is_blanked = np.zeros(len(values), bool)
        shared = {code for code in rows_of.keys() - evident[name] if _shares_code(values, code, rows_of[code])}
        for code in sorted(evident[name] | shared):
            if (found := values == code).any():
                coded[code][name] = np.flatnonzero(found)
                is_blanked |= found
        if (~is_blanked & ~np.isnan(values)).any():
            outliers = beyond_a_gap(np.where(is_blanked, np.nan, values))
            for row in (outliers[~incidents(outliers)] if incidents and len(outliers) else outliers).tolist():
                if float(_text(values[row])) not in kept:
                    errors[row][name] = values[row]
                    is_blanked[row] = True
        if is_blanked.any():
            cleaned[name] = np.where(is_blanked, np.nan, values)
    notices = []
    for code, places in sorted(coded.items()):
        rows = np.concatenate(list(places.values()))
        names = tuple(places)
        text = _text(code)
        extent = f"{where(index, int(rows[0]))}: " if len(set(rows)) == 1 else ""
        message = f"{extent}{text} looks like a code for a missing value in {listed(names)} ({len(rows):,} cells)"
        message += ", and is treated as missing"
        remedy = f"confirm that with --missing={text}, or keep it with --not-missing={text}"
        notices.append(Notice(Topic.MISSING_CODE, Severity.WARNING, message, names, remedy))
    return cleaned, [*notices, *_outlier_notices(errors, index)]
