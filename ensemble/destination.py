"""Writing a folder whole or not at all, and never over someone else's files."""

import json
import shutil
import stat
import tempfile
import uuid
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .errors import InputError, RunError
from .files import Location, is_refusal, is_url, names_in, opened, require_writable, without_file_scheme

_SYSTEM_FILES = (".DS_Store", "Thumbs.db")
_UNFINISHED = ".unfinished"  # marks a folder as ours while it is being uploaded
_BUCKETED = ("s3://", "s3a://", "gs://", "gcs://")


def json_text(content: Any) -> str:
    return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def check_destination(folder: Location, marker: str, own_files: Collection[str]) -> None:
    """Refuse a folder, unless it is new, empty, or earlier output of ours: `marker` and only `own_files`."""
    with opened(folder, "write to") as (filesystem, path):
        if str(folder).startswith(_BUCKETED):
            bucket = path.split("/")[0]
            try:
                filesystem.ls(bucket)
            except FileNotFoundError:
                raise InputError(f"cannot write to {folder}: there is no bucket {bucket!r}") from None
            except Exception as error:
                if not is_refusal(error):  # the keys may be good for one folder only
                    raise
        if filesystem.isfile(path):
            raise InputError(f"{folder} is a file; name a folder for the output")
        names = set(names_in(folder)).difference(_SYSTEM_FILES)
        head = filesystem.cat_file(f"{path}/{marker}", start=0, end=100) if marker in names else b""
    is_ours = _UNFINISHED in names or b'"format_version"' in head
    foreign = sorted(names.difference(own_files, [_UNFINISHED]) if is_ours else names)
    if foreign:
        raise InputError(f"{folder} holds files that are not this command's, such as {foreign[0]!r}; name another")
    if not is_url(folder):
        require_writable(Path(path).resolve().parent, "name another folder for the output")
        if Path(path).resolve() == Path.cwd():
            raise InputError("the output folder is replaced whole, so it cannot be the current folder")


@contextmanager
def writing_folder(folder: Location, marker: str, own_files: Collection[str]) -> Iterator[Path]:
    """Yields an empty folder, which takes the place of `folder` once the block has ended well."""
    check_destination(folder, marker, own_files)
    local = without_file_scheme(folder)
    target = None if is_url(local) else Path(local).expanduser().resolve()
    draft = (target.parent if target else Path(tempfile.gettempdir())) / f".draft-{uuid.uuid4().hex}"
    try:
        draft.mkdir(0o777 if target else 0o700, parents=True)
        if target and target.exists():  # a private folder stays private
            draft.chmod(target.stat().st_mode | stat.S_IRWXU)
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


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yields a draft, which takes the place of `path` once the block has ended well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".draft-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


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
    try:
        with opened(url, "write") as (filesystem, path):
            if not url.startswith(_BUCKETED):
                filesystem.makedirs(path, exist_ok=True)
            filesystem.pipe_file(f"{path}/{_UNFINISHED}", b"an upload was begun here")
            for name in sorted(set(own_files) & set(names_in(url)), key=lambda name: name != marker):
                filesystem.rm_file(f"{path}/{name}")
            for file in sorted(draft.iterdir(), key=lambda file: file.name == marker):
                filesystem.put_file(str(file), f"{path}/{file.name}")
            filesystem.rm_file(f"{path}/{_UNFINISHED}")
    except InputError as error:
        raise RunError(f"{error}. The folder may be incomplete; the same command writes it again") from None
