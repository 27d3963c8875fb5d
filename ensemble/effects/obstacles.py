"""When the table holds no comparison that could answer a question. No number is then made up from a singular fit."""

import numpy as np

from ..data.tables.options import MIN_ROWS
from ..data.tables.table import Role, Table
from .contrast import FROM, TO, Contrast
from .rows import Covariates, Rows

_FEWEST_IN_AN_ARM = 5
_FEWEST_UNITS = 4
_NOTHING_LEFT = 1e-7  # of the cause's variance


class NotEstimable(Exception):
    """The message names the cause, and then the remedy."""


def require_rows(rows: Rows) -> None:
    if len(rows) < MIN_ROWS / 2:
        raise NotEstimable(f"only {len(rows)} rows can be used. It needs more rows that have both values")
    if rows.clusters is not None and rows.clusters.max() + 1 < _FEWEST_UNITS:
        count = rows.clusters.max() + 1
        raise NotEstimable(
            f"{count} units are too few for an interval. Declare them with --context in place of --group"
        )


def require_arms(contrast: Contrast, arms: np.ndarray, rows: Rows) -> None:
    column = contrast.table.columns[contrast.cause]
    for arm, code in zip((FROM, TO), contrast.ends or ()):
        is_in_arm = arms == arm
        where = f"{column.name} is {column.categories[int(code)]}"
        if is_in_arm.sum() < _FEWEST_IN_AN_ARM:
            raise NotEstimable(f"{where} in only {is_in_arm.sum()} rows. Compare commoner values with --between")
        if rows.clusters is not None and not np.ptp(rows.clusters[is_in_arm]):
            raise NotEstimable(f"{where} in one unit only, so the two cannot be told apart. It needs more such units")


def _remedy(table: Table, changed: int, culprit: int | None) -> str:
    name = table.variables[changed]
    if culprit is None:
        return f"{name} follows exactly from the columns that must be held fixed. Choose fewer with --adjust"
    other = table.variables[culprit]
    if table.columns[culprit].role is Role.CONTEXT:
        return (
            f"{name} never varies within a {other}, so its effect cannot be told from that of {other}. If whole "
            f"{other}s were assigned, run again with --group {other} in place of --context"
        )
    return f"{name} follows exactly from {other}, which must be held fixed. If that is wrong, choose with --adjust"


def require_variation(table: Table, changed: int, values: np.ndarray, covariates: Covariates, rows: Rows) -> float:
    """The share of the variance of `values` that the covariates leave, beyond any units and periods."""
    name = table.variables[changed]
    if not np.ptp(values):
        raise NotEstimable(f"{name} is the same in all rows that can be used. It needs rows in which it differs")
    least = _NOTHING_LEFT * values.var()
    total = float((rows.deviations(values) if rows.is_within else values).var())
    if total < least:
        raise NotEstimable(
            f"{name} changes in all units at the same time, so its effect cannot be told from that of the period. "
            "It needs units in which it changes at other times, or never"
        )

    def left(is_used: np.ndarray | slice) -> float:
        return float(rows.residuals(values, covariates.values[:, is_used]).var())

    variance = left(slice(None))
    if variance < least:
        culprits = (
            place for place in dict.fromkeys(covariates.owners.tolist()) if left(covariates.owners == place) < least
        )
        raise NotEstimable(_remedy(table, changed, next(culprits, None)))
    return variance / total
