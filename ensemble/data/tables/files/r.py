"""R's own files: one object in .rds, or several in .RData."""

import bz2
import gzip
import io
import lzma
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ....errors import InputError, as_input_error
from ....files import Location, read_within_limits
from ..frames import DESCRIPTIONS, in_memory
from ..options import TableOptions, refuse_oversize
from ..value_labels import VALUE_LABELS, ValueLabels

R_ENDINGS = (".rds", ".rda", ".rdata")
_COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip, b"BZ": bz2, b"\xfd7": lzma}  # by their first bytes

Attributes = Mapping[str, Any]
Convert = Callable[[Any], Any]  # from rdata's tree of an R object to arrays and lists


def _parsed(content: bytes, ending: str, location: Location) -> Any:
    import rdata

    def within_limits(expand: Convert, state: Any) -> Any:
        refuse_oversize(int(state.value[0]), 0)  # R stores 1:n as three numbers
        return expand(state)

    if (compression := _COMPRESSIONS.get(content[:2])) is not None:
        packed = content
        content = read_within_limits(lambda: compression.open(io.BytesIO(packed)), location)
    constructors = {
        name: partial(within_limits, expand) if name.startswith(b"compact_") else expand
        for name, expand in rdata.parser.DEFAULT_ALTREP_MAP.items()
    }
    return rdata.parser.parse_data(content, extension=ending, altrep_constructor_dict=constructors).object


def _entries(pairs: Any, convert: Convert) -> Iterator[tuple[str, Any]]:
    """The names and objects of a pair list, which holds an object's attributes or an RData file's objects."""
    while pairs is not None and pairs.info.type.name == "LIST":
        yield str(convert(pairs.tag)), pairs.value[0]
        pairs = pairs.value[1]


def _attributes(item: Any, convert: Convert, *names: str) -> Attributes:
    """Only those named, since others may hold functions or pointers."""
    return {name: convert(value) for name, value in _entries(item.attributes, convert) if name in names}


def _is_frame(item: Any, convert: Convert) -> bool:
    return item.info.type.name == "VEC" and "data.frame" in _attributes(item, convert, "class").get("class", ())


def _as_floats(values: np.ndarray) -> np.ndarray:
    return np.ma.filled(values.astype(float), np.nan)


def _values(values: np.ndarray, attributes: Attributes) -> Any:
    """A vector, in the type that its class stands for. Other classes, such as ts, add nothing to its values."""
    classes = set(attributes.get("class", ()))
    if "factor" in classes:
        levels = [None, *attributes["levels"]]  # addNA makes a level of the missing values
        labels = np.array(levels, object)[np.ma.filled(values, 0)]
        return pd.Categorical(labels, pd.Index(levels).dropna().unique(), ordered="ordered" in classes)
    if "integer64" in classes:  # the bits of a double hold the integer, and the lowest one means NA
        integers = values.view(np.int64)
        return pd.arrays.IntegerArray(integers, integers == np.iinfo(np.int64).min)
    if "Date" in classes:
        return pd.to_datetime(_as_floats(values), unit="D").array
    if "POSIXct" in classes:
        zone = str(attributes.get("tzone", [""])[0]) or "UTC"
        return pd.to_datetime(_as_floats(values), unit="s", utc=True).tz_convert(zone).array
    if values.dtype.kind == "b":
        return pd.arrays.BooleanArray(np.ma.getdata(values), np.ma.getmaskarray(values))
    # haven keeps the codes that SPSS declares as missing.
    is_missing = np.isin(values, attributes.get("na_values", ()))
    if values.dtype.kind not in "iuf":
        return pd.Series(values).mask(is_missing).array
    low, high = attributes.get("na_range", (np.inf, np.inf))
    numbers = _as_floats(values)
    return np.where(is_missing | ((low <= numbers) & (numbers < np.nextafter(high, np.inf))), np.nan, numbers)


def _columns(frame: Any, convert: Convert, prefix: str = "") -> Iterator[tuple[str, Any, Attributes]]:
    """Each column's name, values and attributes. A matrix or a data frame inside gives several, named as R shows."""
    wanted = ("class", "levels", "tzone", "na_values", "na_range", "label", "labels", "dim", "dimnames")
    for name, item in zip(_attributes(frame, convert, "names")["names"], frame.value):
        name = prefix + (name or "")
        if _is_frame(item, convert):
            yield from _columns(item, convert, f"{name}.")
            continue
        if item.info.type.name == "VEC":  # a list in each cell is no variable
            continue
        attributes = _attributes(item, convert, *wanted)
        cells = np.array(list(map(convert, item.value)), object) if item.info.type.name == "STR" else item.value
        parts = np.split(cells, attributes["dim"][-1] if len(attributes.get("dim", ())) == 2 else 1)
        titles = (list(attributes.get("dimnames", ())) or [None])[-1]
        for title, part in zip(range(1, len(parts) + 1) if titles is None else titles, parts):
            yield f"{name}.{title}" if len(parts) > 1 else name, _values(part, attributes), attributes


def _data_frame(item: Any, convert: Convert, options: TableOptions) -> pd.DataFrame:
    options.refuse_file(min((len(column.value) for column in item.value), default=0), len(item.value))
    columns = list(_columns(item, convert))
    frame = pd.DataFrame({place: values for place, (_, values, _) in enumerate(columns)})
    frame = in_memory(frame.set_axis([name for name, _, _ in columns], axis=1).set_axis(frame.index + 1))
    labelled = {name: own["labels"] for name, _, own in columns if hasattr(own.get("labels"), "coords")}
    labels = {
        name: dict(zip(codes.values.tolist(), codes.coords["dim_0"].values.tolist()))
        for name, codes in labelled.items()
    }
    frame.attrs[VALUE_LABELS] = ValueLabels(labels, {})
    frame.attrs[DESCRIPTIONS] = {name: str(own["label"][0]) for name, _, own in columns if len(own.get("label", ()))}
    return frame


def read_r(content: bytes, ending: str, location: Location, options: TableOptions) -> pd.DataFrame:
    """Read a data frame. The option `sheet` chooses among several, and other objects are passed over."""
    import rdata

    convert = rdata.conversion.SimpleConverter({}, default_encoding=options.encoding or "utf-8").convert
    with as_input_error(f"{location} cannot be read as an R file"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about each class that it leaves to us
        root = _parsed(content, ending, location)
        objects = dict(_entries(root, convert)) or {"": root}
        if root.info.type.name == "VEC" and not _is_frame(root, convert):  # a named list, such as of tables
            objects = dict(zip(map(str, _attributes(root, convert, "names").get("names", ())), root.value))
        frames = {name: item for name, item in objects.items() if _is_frame(item, convert)}
        if not frames:
            raise InputError(f"{location} is an R file, but holds no data frame; save as.data.frame() of the table")
        name = options.chosen_table(list(frames), f"{location} holds the data frames")
        return _data_frame(frames[name], convert, options)
