"""Table columns as network inputs, learned from the training rows alone."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data.tables.columns import KEPT_LEVELS
from ..data.tables.frames import in_memory
from ..errors import InputError, require_known


@dataclass(frozen=True)
class Encoding:
    """A numeric column becomes its z-score, and a categorical one becomes indicators with a total variance of 1.

    A missing value or an unseen category becomes the training mean.
    """

    names: list[str]
    levels: list[list[str]]  # empty for a numeric column
    centres: list[list[float]]
    scales: list[float]

    @classmethod
    def learn(cls, frame: pd.DataFrame) -> Encoding:
        levels: list[list[str]] = [
            [] if column.dtype.kind in "iufb" else column.astype("str").value_counts().index[:KEPT_LEVELS].tolist()
            for _, column in frame.items()
        ]
        blocks = [pd.DataFrame(_raw(frame[name], categories)) for name, categories in zip(frame.columns, levels)]
        centres = [block.mean().fillna(0.0).tolist() for block in blocks]
        scales = [float(block.var(ddof=0).sum()) ** 0.5 or 1.0 for block in blocks]
        return cls(list(frame.columns), levels, centres, scales)

    @property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.names)), [len(centre) for centre in self.centres])

    def apply(self, frame: pd.DataFrame) -> np.ndarray:
        require_known("column", self.names, frame.columns, "the model needs a column that the table lacks: ")
        parts = zip(self.names, self.levels, self.centres, self.scales)
        blocks = [(_raw(frame[name], levels) - centre) / scale for name, levels, centre, scale in parts]
        return np.nan_to_num(np.hstack(blocks))


def _raw(column: pd.Series, levels: list[str]) -> np.ndarray:
    if levels:
        codes = pd.Index(levels).get_indexer(column.astype("str"))
        return np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.arange(len(levels)))
    try:
        values = column.to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"column {column.name!r} must hold numbers: {error}") from error
    if np.isinf(values).any():
        raise InputError(f"column {column.name!r} has an infinite value")
    return values[:, None]


def named_frame(features: Any) -> pd.DataFrame:
    return in_memory(features).rename(columns=str)
