"""Files whose columns have types: Parquet, Feather, and those of Stata, SPSS and SAS."""

import io
import re
from collections.abc import Callable
from functools import partial

import pandas as pd
import pyarrow as pa

from ....errors import InputError
from ....files import Location, exists, inside, opened
from ..frames import DESCRIPTIONS, in_memory
from ..options import MAX_ROWS, TableOptions
from ..value_labels import VALUE_LABELS, ValueLabels

_FEATHER = (".feather", ".arrow", ".ipc")
ARROW_ENDINGS = (".parquet", ".pq", *_FEATHER)
STATISTICAL_ENDINGS = {".dta": "dta", ".sav": "sav", ".zsav": "sav", ".sas7bdat": "sas7bdat", ".xpt": "xport"}
_TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata": "Iceberg"}


def _refuse_versioned(folder: Location) -> None:
    """Refuse a versioned table. Its folder keeps deleted rows too, and only its log tells which files count."""
    for log, kind in _TABLE_LOGS.items():
        if exists(inside(folder, log)):
            raise InputError(
                f"{folder} is a table of {kind}, whose files include deleted rows; "
                "export its current version as Parquet, or pass that as a DataFrame"
            )


def _parquet_folder(location: Location, options: TableOptions) -> pa.Table:
    from pyarrow import dataset

    with opened(location, "read a Parquet table from the folder") as (filesystem, path):
        _refuse_versioned(location)
        parts = dataset.dataset(path, filesystem=filesystem, partitioning="hive")
        schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
        schema = pa.unify_schemas(schemas, promote_options="permissive")  # later files may add columns
        parts = dataset.dataset(path, schema, filesystem=filesystem, partitioning="hive")
        options.refuse_file(parts.count_rows(), len(parts.schema))
        return parts.to_table()


def _parquet(content: bytes, options: TableOptions) -> pa.Table:
    from pyarrow import parquet

    source = parquet.ParquetFile(pa.BufferReader(content))
    options.refuse_file(source.metadata.num_rows, source.metadata.num_columns)
    return source.read()


def _feather(content: bytes, options: TableOptions) -> pa.Table:
    from pyarrow import dataset, feather

    if content.startswith(b"ARROW1"):  # version 1 has no compression, so it is as small as its file
        source = dataset.IpcFileFormat().make_fragment(pa.py_buffer(content))
        options.refuse_file(source.count_rows(), len(source.physical_schema))
    return feather.read_table(pa.BufferReader(content))


def _from_arrow(read: Callable[[], pa.Table], location: Location, kind: str) -> pd.DataFrame:
    try:
        table = read()
        table.validate(full=True)  # pandas would crash on damaged offsets
        return in_memory(table.to_pandas())
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:  # the last are of pandas' metadata
        raise InputError(f"{location} is not a {kind} file: {error}") from error


def read_parquet_folder(location: Location, options: TableOptions) -> pd.DataFrame:
    return _from_arrow(partial(_parquet_folder, location, options), location, "Parquet")


def read_arrow(content: bytes, ending: str, location: Location, options: TableOptions) -> pd.DataFrame:
    read, kind = (_feather, "Feather") if ending in _FEATHER else (_parquet, "Parquet")
    return _from_arrow(partial(read, content, options), location, kind)


def read_statistical(content: bytes, ending: str, location: Location, options: TableOptions) -> pd.DataFrame:
    """Read a Stata, SPSS or SAS file. The codes that it declares as missing become NaN."""
    import pyreadstat

    read = partial(getattr(pyreadstat, f"read_{STATISTICAL_ENDINGS[ending]}"), encoding=options.encoding)
    try:
        _, head = read(io.BytesIO(content), metadataonly=True)
        options.refuse_file(head.number_rows or 0, head.number_columns)
        # Some files do not state their length.
        frame, meta = read(io.BytesIO(content), row_limit=0 if head.number_rows else MAX_ROWS + 1)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # besides its own errors, the library lets those of its conversions through
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            raise InputError(
                f"cannot read the text in {location} ({error}); name its encoding with --encoding"
            ) from error
        raise InputError(f"{location} is not a {ending} file: {error}") from error
    frame.attrs[VALUE_LABELS] = ValueLabels(meta.variable_value_labels, meta.variable_measure)
    frame.attrs[DESCRIPTIONS] = {name: label for name, label in meta.column_names_to_labels.items() if label}
    return frame
