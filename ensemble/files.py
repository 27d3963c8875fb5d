"""Reading users' files, local or remote, with errors that name them."""

import io
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

from .errors import InputError, RunError, without_secrets

Location = str | Path
MAX_BYTES = 2 * 1024**3
_CHUNK_BYTES = 2**20
_UNMEASURED_BYTES = 2**28
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")


def is_url(location: Location) -> bool:
    return "://" in str(location)


def absolute(location: Location) -> str:
    return str(location) if is_url(location) else str(Path(location).expanduser().absolute())


def without_file_scheme(location: Location) -> str:
    """On Windows, a drive's letter follows a third slash that is no part of the path."""
    return re.sub(r"^file://(?:/(?=[A-Za-z]:))?", "", str(location))


def shown(location: Location) -> str:
    """As it may be stored or displayed."""
    return without_secrets(absolute(location))


def nearest_existing(path: Path) -> Path:
    return next(candidate for candidate in (path, *path.parents) if os.path.exists(candidate))


def require_writable(folder: Path, remedy: str) -> None:
    """It need not exist yet."""
    nearest = nearest_existing(folder)
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"cannot write to {folder}: {nearest} is not a writable folder; {remedy}")


def is_within(inner: Location, outer: Location) -> bool:
    """Whether `inner` is `outer`, or lies in it."""
    inside, around = (Path(without_file_scheme(absolute(place))).resolve() for place in (inner, outer))
    return inside.is_relative_to(around)


def _split_query(location: Location) -> tuple[str, str]:
    """Only the web has queries; elsewhere a question mark is part of a name."""
    text = str(location)
    if not text.lower().startswith(("http://", "https://")):
        return text, ""
    path, mark, query = text.partition("?")
    return path, mark + query


def inside(folder: Location, name: str) -> str:
    path, query = _split_query(folder)
    return f"{path.rstrip('/')}/{name}{query}"


def file_name(location: Location) -> str:
    return PurePath(_split_query(location)[0]).name


def ending(location: Location) -> str:
    return PurePath(file_name(location)).suffix.lower()


def is_refusal(error: BaseException | None) -> bool:
    """Whether storage said 401 or 403, as its driver tells it. The web's and Azure's wrap it in another error."""
    if error is None:
        return False
    # In the order of aiohttp, Azure and gcsfs. s3fs raises PermissionError, and gcsfs has words for a 403.
    status = next((getattr(error, name) for name in ("status", "status_code", "code") if hasattr(error, name)), None)
    is_forbidden = isinstance(error, OSError) and str(error).startswith("Forbidden")
    is_refused = isinstance(error, PermissionError) or is_forbidden or status in (401, 403)
    return is_refused or is_refusal(error.__cause__ or error.__context__)


@contextmanager
def opened(location: Location, doing: str = "read") -> Iterator[tuple[Any, str]]:
    """Its file system and its path there. Whatever goes wrong inside the block is an error that names it."""
    import fsspec

    try:
        filesystem, path = fsspec.url_to_fs(absolute(location))
        filesystem.invalidate_cache()  # another process may have written since the last look
        yield filesystem, path.rstrip("/") or path
    except (InputError, RunError, MemoryError):
        raise
    except Exception as error:  # each driver has errors of its own, whose text may hold the URL's secrets
        if is_url(location) and is_refusal(error):
            raise InputError(f"cannot {doing} {location}: permission denied; check the credentials ({error})") from None
        if isinstance(error, FileNotFoundError):
            raise InputError(f"{location} does not exist") from None
        raise InputError(f"cannot {doing} {location}: {getattr(error, 'strerror', None) or error}") from None


def exists(location: Location) -> bool:
    with opened(location) as (filesystem, path):
        return bool(filesystem.exists(path))


def is_folder(location: Location) -> bool:
    if str(location).lower().startswith(("http://", "https://")):  # there, every page passes for a folder
        return not ending(location) and exists(inside(location, "run.json"))
    with opened(location) as (filesystem, path):
        return bool(filesystem.isdir(path))


def names_in(folder: Location) -> list[str]:
    """Nothing for a folder that is not there. An object store may list a folder's own marker, which is left out."""
    with opened(folder) as (filesystem, path):
        entries = filesystem.ls(path, detail=False) if filesystem.exists(path) else []
    return sorted({PurePosixPath(entry).name for entry in entries if entry.strip("/") != path.strip("/")})


def _too_large(location: Location) -> InputError:
    return InputError(f"{location} is larger than the limit of {MAX_BYTES // 1024**3} GiB, uncompressed")


def read_within_limits(
    open_stream: Callable[[], IO[bytes]], location: Location, most_lines: int | None = None
) -> bytes:
    """A long stream is measured to its end before it is kept, so that refusing it takes little memory."""
    content = io.BytesIO()
    size = lines = 0
    with open_stream() as stream:
        while chunk := stream.read(_CHUNK_BYTES):
            size += len(chunk)
            if size > MAX_BYTES:
                raise _too_large(location)
            if most_lines and (lines := lines + chunk.count(b"\n")) > most_lines:
                raise InputError(f"{location} has more rows than the limit of {round(most_lines, -6):,}")
            if size <= _UNMEASURED_BYTES:
                content.write(chunk)
    if size <= _UNMEASURED_BYTES:
        return content.getvalue()
    with open_stream() as stream:
        return stream.read()


def read_bytes(location: Location, most_lines: int | None = None, *, decompress: bool = True) -> bytes:
    """The content of a path or fsspec URL, decompressed if its name says so."""
    from fsspec.utils import infer_compression

    compression = infer_compression(file_name(location)) if decompress else None
    with opened(location) as (filesystem, path):
        if (filesystem.size(path) or 0) > MAX_BYTES:
            raise _too_large(location)
        return read_within_limits(partial(filesystem.open, path, "rb", compression=compression), location, most_lines)


def refuse_large_archive(content: bytes, location: Location) -> None:
    """Workbooks and .npz files are zip archives, which state how large each part is."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if any(part.file_size > MAX_BYTES + _CHUNK_BYTES for part in archive.infolist()):  # an array has a header
            raise _too_large(location)


def decode(content: bytes, location: Location, encoding: str | None = None) -> str:
    import chardet

    encoding = encoding or chardet.detect(content, max_bytes=MAX_BYTES, include_encodings=_ENCODINGS)["encoding"]
    try:
        return content.decode(encoding or "utf-8").removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise InputError(f"cannot read {location} as text ({error}); name its encoding with --encoding") from error


def read_text(location: Location) -> str:
    return decode(read_bytes(location), location)
