"""Whether the rows that share a label are alike, as those of one unit are."""

from collections.abc import Mapping
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from ..designs.levels import clustering
from ..tables.columns import Column

_ALPHA = 1e-4
_CLUSTERED = 1.5  # an F ratio
_ROUGH = 3.0  # times what chance gives
_MARGIN = 5.0
_MOST_COLUMNS = 60


def _quantities(columns: Mapping[str, Column]) -> dict[str, np.ndarray]:
    """A column without an order counts by its first category."""
    found = {}
    for name, column in islice(columns.items(), _MOST_COLUMNS):
        numbers = column.as_numbers
        found[name] = np.where(np.isnan(column.values), np.nan, column.values == 0) if numbers is None else numbers
    return found


def resembling(columns: Mapping[str, Column], units: np.ndarray) -> list[str]:
    """The columns in which the rows of a unit are alike, by a one-way analysis of variance."""
    count = units.max() + 1
    ratios = {name: clustering(values, units) for name, values in _quantities(columns).items()}
    return [
        name
        for name, ratio in ratios.items()
        if ratio > _CLUSTERED and fdtrc(count - 1, len(units) - count, ratio) < _ALPHA
    ]


def has_a_fixed_trait(columns: Mapping[str, Column], units: np.ndarray) -> bool:
    """A trait that merely follows the label's order is a class of a measurement that the table is sorted by."""
    by_unit = pd.DataFrame({name: column.values for name, column in islice(columns.items(), _MOST_COLUMNS)}).groupby(
        units
    )
    moves = np.sign(by_unit.first().loc[:, by_unit.nunique().max() == 1].diff())
    return bool(((moves > 0).sum().clip(upper=(moves < 0).sum()) >= 2).any())


def is_arbitrary(numbers: np.ndarray, columns: Mapping[str, Column]) -> bool:
    """Whether rows with neighbouring numbers differ in some column, far beyond chance.

    So they do where the numbers name units. With a measurement, such as a lab value, others change smoothly.
    """
    rows = pd.DataFrame(_quantities(columns)).set_index(numbers)
    ranks = rows[~rows.reset_index(allow_duplicates=True).duplicated().to_numpy()].rank()  # a copy is no new evidence
    by_number = ranks.groupby(level=0)
    within = (ranks - by_number.transform("mean")).pow(2).sum() / (ranks.count() - by_number.ngroups).clip(lower=1)
    # Second differences of the means, since a strong cause has large first differences too.
    bends = by_number.mean().diff().diff()
    inverse_sizes = 1 / by_number.count()
    variances = (inverse_sizes + 4 * inverse_sizes.shift() + inverse_sizes.shift(2)) * within
    squares = bends**2 / variances  # about chi-square with 1 degree of freedom, whose median is 0.455
    margin = 1 + _MARGIN / by_number.ngroups**0.5  # a median of few is uncertain
    return bool((squares.median()[within > 0] > 0.455 * _ROUGH * margin).any())
