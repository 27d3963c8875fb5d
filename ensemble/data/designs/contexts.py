"""Sites, batches and conditions as variables that have no cause (joint causal inference: Mooij et al. 2020)."""

from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from ...errors import InputError, require_known
from ...files import read_text
from ..tables.columns import KEPT_LEVELS
from ..tables.files.text import split_names
from ..tables.table import Kind, Role, Table, Variable

BASELINE = "(baseline)"
_FEWEST_ROWS = 5  # in a level, on average

Targets = dict[str, list[str]]


def read_targets(source: str | Path | Mapping[str, Sequence[str]]) -> Targets:
    if isinstance(source, Mapping):
        return {
            str(level): [names] if isinstance(names, str) else list(map(str, names)) for level, names in source.items()
        }
    grid = split_names(read_text(source), source)
    grid = grid[(grid != "").any(axis=1)]
    is_header = ["target" in map(str.casefold, row) for row in grid.itertuples(index=False)]
    grid = grid.iloc[is_header.index(True) if any(is_header) else 0 :]  # titles may stand above it
    header = [cell.casefold() for cell in grid.iloc[0]] if len(grid) else []
    if "target" not in header or sum(map(bool, header)) < 2:
        raise InputError(f"{source} must have the header regime,target and a row for each target of a condition")
    first_other_column = 1 if header[0] == "target" else 0
    place = header.index("regime") if "regime" in header else first_other_column
    targets: Targets = {}
    for level, target in grid.iloc[1:, [place, header.index("target")]].itertuples(index=False):
        targets.setdefault(level, []).extend([target] if target else [])
    return targets


def is_context(labels: pd.Series) -> bool:
    """Whether the labels are few enough to be one."""
    return 2 <= labels.nunique() <= min(KEPT_LEVELS, len(labels) / _FEWEST_ROWS)


def _levels(labels: pd.Series) -> tuple[np.ndarray, list[str]]:
    codes, levels = pd.factorize(labels.mask(labels == "", BASELINE))
    name = labels.name
    count = len(levels)
    if count < 2:
        raise InputError(f"the context {name!r} has the same value in every row, so it cannot affect any variable")
    if not is_context(pd.Series(codes)):
        raise InputError(
            f"the context {name!r} has {count:,} levels in {len(labels):,} rows; it may have at most {KEPT_LEVELS}, "
            f"with at least {_FEWEST_ROWS} rows each on average. For many small units, use --group"
        )
    return codes.astype(np.float32), list(levels)


def context_variables(labels: pd.Series, targets: Targets | None, table: Table) -> list[tuple[Variable, np.ndarray]]:
    """One categorical variable, or with targets an indicator for each condition, which helps to orient edges."""
    name = str(labels.name)
    codes, levels = _levels(labels)
    if targets is None:
        return [(Variable(name, Kind.CATEGORICAL, tuple(levels), role=Role.CONTEXT), codes)]
    targets = {level or BASELINE: names for level, names in targets.items()}
    require_known(f"level of {name!r},", targets, levels, "the targets do not fit the table: ")
    for target in chain.from_iterable(targets.values()):
        if target in table.set_aside:
            raise InputError(f"the target {target!r} was set aside: {table.set_aside[target]}")
        require_known("column", [target], table.variables, "the targets do not fit the table: ")
    untouched = [level for level in levels if not targets.get(level)]
    baseline: str | None = BASELINE
    if BASELINE not in untouched:
        baseline = max(untouched, key=lambda level: (labels == level).sum(), default=None)
    conditions = []
    for code, level in enumerate(levels):
        if level != baseline:
            acted_on = tuple(dict.fromkeys(targets.get(level, ())))
            variable = Variable(f"{name}={level}", Kind.CATEGORICAL, ("no", "yes"), role=Role.CONTEXT, targets=acted_on)
            conditions.append((variable, (codes == code).astype(np.float32)))
    return conditions
