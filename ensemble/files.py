"""Reading users' files, local or remote, with errors that name them."""

import zlib
from pathlib import Path
from zipfile import BadZipFile

from .errors import InputError

Location = str | Path
MAX_BYTES = 2 * 1024**3
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")


def is_url(location: Location) -> bool:
    return "://" in str(location)


def absolute(location: Location) -> str:
    return str(location) if is_url(location) else str(Path(location).expanduser().absolute())


def is_within(inner: Location, outer: Location) -> bool:
    """Whether `inner` is `outer`, or lies in it."""
    inside, around = (Path(absolute(place).removeprefix("file://")).resolve() for place in (inner, outer))
    return inside.is_relative_to(around)


def exists(location: Location) -> bool:
    import fsspec

    try:
        filesystem, path = fsspec.url_to_fs(absolute(location))
        return bool(filesystem.exists(path))
    except (OSError, ImportError, ValueError) as error:
        raise InputError(f"cannot read {location}: {error}") from error


def read_bytes(location: Location) -> bytes:
    """The content of a path or fsspec URL, decompressed if its name says so."""
    import fsspec

    try:
        filesystem, path = fsspec.url_to_fs(absolute(location))
        if (filesystem.size(path) or 0) > MAX_BYTES:
            content = None
        else:
            with filesystem.open(path, "rb", compression="infer") as stream:
                content = stream.read(MAX_BYTES + 1)
    except FileNotFoundError as error:
        raise InputError(f"{location} does not exist") from error
    except (OSError, EOFError, ImportError, ValueError, zlib.error, BadZipFile) as error:
        raise InputError(f"cannot read {location}: {getattr(error, 'strerror', None) or error}") from error
    if content is None or len(content) > MAX_BYTES:
        raise InputError(f"{location} is larger than the limit of {MAX_BYTES // 1024**3} GiB")
    return content


def decode(content: bytes, location: Location, encoding: str | None = None) -> str:
    import chardet

    encoding = encoding or chardet.detect(content, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"]
    try:
        return content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise InputError(f"cannot read {location} as text ({error}); name its encoding with --encoding") from error


def read_text(location: Location) -> str:
    return decode(read_bytes(location), location)
