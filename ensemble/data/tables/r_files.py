"""R's own files: one object in .rds, or several in .RData."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...errors import InputError
from ...files import Location, ending, read_bytes
from .frames import in_memory

R_ENDINGS = (".rds", ".rda", ".rdata")


def _dates(days: np.ndarray, attributes: Mapping[str, Any]) -> pd.DatetimeIndex:
    return pd.to_datetime(np.ma.filled(days.astype(float), np.nan), unit="D")


def _moments(seconds: np.ndarray, attributes: Mapping[str, Any]) -> pd.DatetimeIndex:
    zone = str(attributes.get("tzone", [""])[0]) or "UTC"
    return pd.to_datetime(np.ma.filled(seconds.astype(float), np.nan), unit="s", utc=True).tz_convert(zone)


def read_r(location: Location, name: str | None, encoding: str | None) -> pd.DataFrame:
    """Read a data frame. `name` chooses among several."""
    import rdata

    content = read_bytes(location)
    constructors = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": _dates, "POSIXct": _moments}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of each subclass that it reads as its base, such as a tibble
            parsed = rdata.parser.parse_data(content, extension=ending(location))
            found = rdata.conversion.convert(parsed, constructors, default_encoding=encoding or "utf-8")
    except Exception as error:  # the library raises whatever its decompressors and parser do
        raise InputError(f"{location} cannot be read as an R file: {error}") from error
    objects = found if isinstance(found, dict) else {"": found}
    frames = {str(key): value for key, value in objects.items() if isinstance(value, pd.DataFrame)}
    if not frames:
        raise InputError(f"{location} is an R file, but holds no data frame; save as.data.frame() of the table")
    if name not in frames and (name is not None or len(frames) > 1):
        raise InputError(f"{location} holds the data frames {', '.join(frames)}; choose one with --sheet")
    return in_memory(frames[name or next(iter(frames))])
