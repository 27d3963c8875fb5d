"""Correlation and covariance matrices, which are summaries of a table and cannot stand for it."""

import numpy as np
import pandas as pd

from ...errors import InputError


def refuse_matrix(frame: pd.DataFrame) -> None:
    """Refuse a square of numbers that is symmetric or triangular. A column of names may stand before it."""
    size = len(frame)
    if size < 3 or frame.shape[1] not in (size, size + 1):
        return
    square = frame.iloc[:, -size:].astype(str).map(lambda cell: str(cell).replace(",", "."))
    values = square.apply(pd.to_numeric, errors="coerce").to_numpy(float)
    is_mirrored = np.isclose(values, values.T, rtol=0.01, atol=0.002) | np.isnan(values) | np.isnan(values.T)
    if is_mirrored.all() and (values.diagonal() > 0).all():
        kind = "correlation" if np.allclose(values.diagonal(), 1) else "covariance"
        raise InputError(f"this is a {kind} matrix; give the table that it was made from, with a row per observation")
