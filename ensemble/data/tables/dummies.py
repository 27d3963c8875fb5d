"""Sets of dummies, which are read as one categorical column."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ...notices import Notice, Severity, Topic
from ...text import listed
from .columns import Column, categorical_column


def _flags(columns: Mapping[str, Column]) -> dict[str, np.ndarray]:
    """The columns of 0 and 1, or of false and true."""
    found = {}
    for name, column in columns.items():
        labels = [label.casefold() for label in column.categories]
        if sorted(labels) in (["0", "1"], ["false", "true"]):
            true_code = labels.index(max(labels))
            found[name] = np.where(np.isnan(column.values), np.nan, column.values == true_code)
    return found


def _stem(name: str) -> str:
    return name[: max(map(name.find, "_.=: ")) + 1]


def _dummy_sets(flags: Mapping[str, np.ndarray]) -> Iterator[list[str]]:
    """Sets of mutually exclusive flags. They cover every row, or share a stem and would overlap if independent."""
    names = list(flags)
    marks = np.nan_to_num(np.array(list(flags.values()), np.float32))  # flags x rows
    overlap = marks @ marks.T
    left = set(range(len(flags)))
    by_stem = [list(group) for stem, group in groupby(range(len(names)), lambda k: _stem(names[k])) if stem]
    for members in by_stem:
        counts = overlap.diagonal()[members]
        # Independent flags would overlap this often: the sum over pairs of count_i * count_j / rows.
        by_chance = (counts.sum() ** 2 - counts @ counts) / 2 / marks.shape[1]
        if by_chance >= 7 and overlap[np.ix_(members, members)].sum() == counts.sum():
            left -= set(members)
            yield [names[k] for k in members]
    for first in sorted(left):
        if first not in left:
            continue
        members = [first]
        for other in sorted(left):
            if not overlap[other, members].any():
                members.append(other)
        if len(members) > 2 and (marks[members].any(axis=0) | np.isnan(flags[names[first]])).all():
            left -= set(members)
            yield [names[k] for k in members]


def factors(columns: Mapping[str, Column], taken: Sequence[str]) -> dict[str, Column]:
    """One categorical column for each set of dummies, under a name that is not `taken`."""
    flags = _flags(columns)
    if len(flags) < 2:
        return {}
    found = {}
    for members in _dummy_sets(flags):
        prefix = os.path.commonprefix(members)  # noqa: RUF071 (names, not paths)
        prefix = prefix[: max(map(prefix.rfind, "_.=: ")) + 1]
        name = prefix.rstrip("_.=: ")
        if not name or name in taken or name in found:
            name = "/".join(members)
        marks = np.array([flags[member] for member in members])
        codes = np.where((marks == 1).any(axis=0), (marks == 1).argmax(axis=0), len(members))
        codes[(codes == len(members)) & np.isnan(marks).any(axis=0)] = -1
        column = categorical_column(name, codes, [*(member.removeprefix(prefix) for member in members), "(none)"])
        message = f"{listed(members)} are the dummies of one factor, so they are read as the one variable {name!r}"
        remedy = "name them in --categorical to keep them separate"
        notice = Notice(Topic.DUMMIES, Severity.NOTE, message, tuple(members), remedy)
        found[name] = replace(column, notice=notice, parts=tuple(members))
    return found
