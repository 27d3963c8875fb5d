"""Other libraries' tables and arrays, as a DataFrame."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from ...errors import InputError

DESCRIPTIONS = "column descriptions"  # the key of a frame's attrs that holds those of its file
FIRST_ROW = "first row"  # and of the line of its first data, with that row's number as --header-rows counts


def _with_inferred_type(column: pd.Series) -> pd.Series:
    """A column of Python objects, in the type that they have in common."""
    kind = infer_dtype(column)
    if kind == "bytes":  # older Parquet writers store text so
        with suppress(UnicodeDecodeError):
            return column.str.decode("utf-8").astype("str")
    if kind == "decimal":
        return column.astype(float)
    return column.astype("str") if kind in ("string", "mixed", "mixed-integer") else column.infer_objects()


def in_memory(data: Any, names: Sequence[str] = ()) -> pd.DataFrame:
    """pandas, Polars, Arrow, or an array with or without a mask."""
    if isinstance(data, pd.DataFrame):
        frame = data.copy(deep=False)
    elif hasattr(data, "__arrow_c_stream__") and not isinstance(data, pd.Series):
        frame = pa.table(data).to_pandas()
    else:
        array = np.asanyarray(data)
        if array.ndim != 2:
            raise InputError(f"data must be a path, a DataFrame or a 2-dimensional array; got shape {array.shape}")
        if names and len(names) != array.shape[1]:
            raise InputError(f"names gives {len(names)} names for {array.shape[1]} columns")
        frame = pd.DataFrame(array, columns=names or [f"x{i + 1}" for i in range(array.shape[1])])
    object_columns = [place for place, dtype in enumerate(frame.dtypes.tolist()) if dtype == np.object_]
    for place in object_columns:
        frame.isetitem(place, _with_inferred_type(frame.iloc[:, place]).array)
    return frame
