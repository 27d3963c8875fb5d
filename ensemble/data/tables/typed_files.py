"""Files whose columns have types: Parquet, Feather, and those of R, Stata, SPSS and SAS."""

import io
import re

import pandas as pd
import pyarrow as pa

from ...errors import InputError
from ...files import Location, ending, exists, inside, is_folder, opened, read_bytes
from .frames import in_memory
from .options import TableOptions, refuse_oversize
from .r_files import R_ENDINGS, read_r
from .value_labels import VALUE_LABELS, ValueLabels

DESCRIPTIONS = "column descriptions"  # the key of a frame's attrs that holds those of its file
_PARQUET = (".parquet", ".pq")
_FEATHER = (".feather", ".arrow", ".ipc")
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata": "Iceberg"}
_STATISTICAL = {".dta": "dta", ".sav": "sav", ".zsav": "sav", ".sas7bdat": "sas7bdat", ".xpt": "xport"}


def is_typed(location: Location) -> bool:
    return ending(location) in (*_PARQUET, *_FEATHER, *_STATISTICAL, *R_ENDINGS) or is_folder(location)


def _refuse_versioned(folder: Location) -> None:
    """Refuse a versioned table. Its folder keeps deleted rows too, and only its log tells which files count."""
    for log, kind in _TABLE_LOGS.items():
        if exists(inside(folder, log)):
            raise InputError(
                f"{folder} is a table of {kind}, whose files include deleted rows; "
                "export its current version as Parquet, or pass that as a DataFrame"
            )


def _read_parquet(location: Location, options: TableOptions) -> pa.Table:
    from pyarrow import dataset, parquet

    if not is_folder(location):
        source = parquet.ParquetFile(pa.BufferReader(read_bytes(location)))
        refuse_oversize(source.metadata.num_rows, len(options.columns) or source.metadata.num_columns)
        return source.read()
    with opened(location, "read a Parquet table from the folder") as (filesystem, path):
        _refuse_versioned(location)
        parts = dataset.dataset(path, filesystem=filesystem, partitioning="hive")
        schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
        schema = pa.unify_schemas(schemas, promote_options="permissive")  # later files may add columns
        parts = dataset.dataset(path, schema, filesystem=filesystem, partitioning="hive")
        refuse_oversize(parts.count_rows(), len(options.columns) or len(parts.schema))
        return parts.to_table()


def _read_statistical(location: Location, options: TableOptions) -> pd.DataFrame:
    """Read a Stata, SPSS or SAS file. The codes that it declares as missing become NaN."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{_STATISTICAL[ending(location)]}")
    content = read_bytes(location)
    try:
        _, head = read(io.BytesIO(content), metadataonly=True, encoding=options.encoding)
        refuse_oversize(head.number_rows or 0, len(options.columns) or head.number_columns)
        frame, meta = read(io.BytesIO(content), encoding=options.encoding)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # besides its own errors, the library lets those of its conversions through
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            raise InputError(
                f"cannot read the text in {location} ({error}); name its encoding with --encoding"
            ) from error
        raise InputError(f"{location} is not a {ending(location)} file: {error}") from error
    frame.attrs[VALUE_LABELS] = ValueLabels(meta.variable_value_labels, meta.variable_measure)
    frame.attrs[DESCRIPTIONS] = {name: label for name, label in meta.column_names_to_labels.items() if label}
    return frame


def read_typed(location: Location, options: TableOptions) -> pd.DataFrame:
    from pyarrow import feather

    if ending(location) in _STATISTICAL:
        return _read_statistical(location, options)
    if ending(location) in R_ENDINGS:
        return read_r(location, options.sheet, options.encoding)
    is_feather = ending(location) in _FEATHER
    try:
        if is_feather:
            table = feather.read_table(pa.BufferReader(read_bytes(location)))
        else:
            table = _read_parquet(location, options)
        table.validate(full=True)  # pandas would crash on damaged offsets
        return in_memory(table.to_pandas())
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:  # the last are of pandas' metadata
        raise InputError(f"{location} is not a {'Feather' if is_feather else 'Parquet'} file: {error}") from error
