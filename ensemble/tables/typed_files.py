"""Files whose columns have types: Parquet, Feather, and those of Stata, SPSS and SAS."""

import io

import pandas as pd
import pyarrow as pa

from ..errors import InputError
from ..files import Location, ending, is_folder, opened, read_bytes
from .frames import from_arrow
from .options import TableOptions, refuse_oversize

DESCRIPTIONS = "column descriptions"  # the key of a frame's attrs that holds those of its file
_PARQUET = (".parquet", ".pq")
_FEATHER = (".feather", ".arrow", ".ipc")
_STATISTICAL = {".dta": "dta", ".sav": "sav", ".zsav": "sav", ".sas7bdat": "sas7bdat", ".xpt": "xport"}


def is_typed(location: Location) -> bool:
    return ending(location) in (*_PARQUET, *_FEATHER, *_STATISTICAL) or is_folder(location)


def _read_parquet(location: Location, options: TableOptions) -> pa.Table:
    from pyarrow import dataset, parquet

    if not is_folder(location):
        source = parquet.ParquetFile(pa.BufferReader(read_bytes(location)))
        refuse_oversize(source.metadata.num_rows, len(options.columns) or source.metadata.num_columns)
        return source.read()
    with opened(location, "read a Parquet table from the folder") as (filesystem, path):
        parts = dataset.dataset(path, filesystem=filesystem, partitioning="hive")
        refuse_oversize(parts.count_rows(), len(options.columns) or len(parts.schema))
        return parts.to_table()


def _with_labels(codes: pd.Series, labels: dict[float, str], is_ordered: bool) -> pd.Series:
    """Codes stay numbers unless each has a label of its own, as on a scale whose two ends alone are named."""
    used = sorted(codes.dropna().unique())
    if len({labels[code] for code in used if code in labels}) < len(used):
        return codes
    return codes.map(labels).astype(pd.CategoricalDtype([labels[code] for code in used], is_ordered))


def _read_statistical(location: Location, options: TableOptions) -> pd.DataFrame:
    """The library makes holes of the codes that the file declares as missing."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{_STATISTICAL[ending(location)]}")
    content = read_bytes(location)
    try:
        _, head = read(io.BytesIO(content), metadataonly=True, encoding=options.encoding)
        refuse_oversize(head.number_rows or 0, len(options.columns) or head.number_columns)
        frame, meta = read(io.BytesIO(content), encoding=options.encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(f"{location} is not a {ending(location)} file: {error}") from error
    for name, labels in meta.variable_value_labels.items():
        if name in frame and name not in options.continuous:
            is_ordered = meta.variable_measure.get(name) == "ordinal" or name in options.ordinal
            frame[name] = _with_labels(frame[name], labels, is_ordered)
    frame.attrs[DESCRIPTIONS] = {name: label for name, label in meta.column_names_to_labels.items() if label}
    return frame


def read_typed(location: Location, options: TableOptions) -> pd.DataFrame:
    from pyarrow import feather

    if ending(location) in _STATISTICAL:
        return _read_statistical(location, options)
    is_feather = ending(location) in _FEATHER
    try:
        if is_feather:
            table = feather.read_table(pa.BufferReader(read_bytes(location)))
        else:
            table = _read_parquet(location, options)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{location} is not a {'Feather' if is_feather else 'Parquet'} file: {error}") from error
    return from_arrow(table)
