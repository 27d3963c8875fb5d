"""Writing a folder whole or not at all, and never over someone else's files."""

import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from .errors import InputError, RunError
from .files import Location, absolute, is_url

_LITTER = (".DS_Store", "Thumbs.db")


def json_text(content: Any) -> str:
    return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def check_destination(folder: Location, marker: str, own_files: Collection[str]) -> None:
    """Refuse a folder, unless it is new, empty, or earlier output of ours: `marker` and only `own_files`."""
    import fsspec

    try:
        filesystem, path = fsspec.url_to_fs(absolute(folder))
        if filesystem.isfile(path):
            raise InputError(f"{folder} is a file; name a folder for the output")
        listed = filesystem.ls(path, detail=False) if filesystem.exists(path) else []
        names = {PurePosixPath(entry).name for entry in listed}.difference(_LITTER)
        is_ours = marker in names and b'"format_version"' in filesystem.cat_file(f"{path}/{marker}", 0, 100)
    except InputError:
        raise
    except (OSError, ImportError, ValueError) as error:
        raise InputError(f"cannot write to {folder}: {error}") from error
    if foreign := sorted(names.difference(own_files) if is_ours else names):
        raise InputError(f"{folder} holds files that are not this command's, such as {foreign[0]!r}; name another")
    if not is_url(folder):
        nearest = next(parent for parent in Path(path).resolve().parents if parent.exists())
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(f"cannot write to {folder}: {nearest} is not a writable folder")
        if Path(path).resolve() == Path.cwd():
            raise InputError("the output folder is replaced whole, so it cannot be the current folder")


@contextmanager
def writing_folder(folder: Location, marker: str, own_files: Collection[str]) -> Iterator[Path]:
    """Yields an empty folder, which takes the place of `folder` once the block has ended well."""
    check_destination(folder, marker, own_files)
    local = str(folder).removeprefix("file://")
    target = None if is_url(local) else Path(local).expanduser().resolve()
    draft = (target.parent if target else Path(tempfile.gettempdir())) / f".draft-{uuid.uuid4().hex}"
    try:
        draft.mkdir(parents=True)
        yield draft
        check_destination(folder, marker, own_files)
        if target:
            _swap(draft, target)
        else:
            _upload(draft, str(folder), marker, own_files)
    except OSError as error:
        raise RunError(f"cannot write {folder}: {error.strerror or error}. Nothing there was changed") from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def write_texts(folder: Location, marker: str, texts: Mapping[str, str]) -> None:
    with writing_folder(folder, marker, texts) as draft:
        put_texts(draft, texts)


def put_texts(draft: Path, texts: Mapping[str, str]) -> None:
    for name, text in texts.items():
        (draft / name).write_bytes(text.encode())


def _swap(draft: Path, target: Path) -> None:
    earlier = draft.with_suffix(".earlier")
    with suppress(FileNotFoundError):
        target.rename(earlier)
    try:
        draft.rename(target)
    except BaseException:
        with suppress(FileNotFoundError):
            earlier.rename(target)
        raise
    shutil.rmtree(earlier, ignore_errors=True)


def _upload(draft: Path, url: str, marker: str, own_files: Collection[str]) -> None:
    """Object stores cannot rename, so the marker goes last: a folder without it is not yet output."""
    import fsspec

    filesystem, path = fsspec.url_to_fs(url)
    try:
        filesystem.makedirs(path, exist_ok=True)
        for name in sorted(own_files, key=lambda name: name != marker):
            if filesystem.exists(f"{path}/{name}"):
                filesystem.rm_file(f"{path}/{name}")
        for file in sorted(draft.iterdir(), key=lambda file: file.name == marker):
            filesystem.put_file(str(file), f"{path}/{file.name}")
    except OSError as error:
        raise RunError(f"cannot write {url}: {error}. It has no {marker}, so it will not be read as whole") from error
