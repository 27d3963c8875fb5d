"""Finished fits and stages on disk: one checksummed file each, written atomically, with no pickle."""

import hashlib
import json
import os
import re
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_cache_path

from ..errors import InputError, RunError
from ..files import Location, is_url, nearest_existing
from ..runs.workers.identity import code_version, library_versions

KINDS = ("fits", "stages")
_ENTRY = re.compile(r"[0-9a-f]{64}\.(npz|[0-9a-f]{32}\.part)")


class Cache:
    def __init__(self, folder: Location | None = None) -> None:
        chosen = folder or os.environ.get("CAUSAL_ENSEMBLE_CACHE") or user_cache_path("causal-ensemble")
        self.folder = Path(chosen).expanduser().absolute()
        if is_url(chosen) or not nearest_existing(self.folder).is_dir():
            raise InputError(f"the cache must be a local folder; got {chosen}")

    def _path(self, kind: str, inputs: Any) -> Path:
        identity = json.dumps([code_version(), library_versions(), inputs], sort_keys=True)
        key = hashlib.sha256(identity.encode()).hexdigest()
        return self.folder / kind / key[:2] / f"{key}.npz"

    def get(self, kind: str, inputs: Any) -> dict[str, Any] | None:
        """None if the entry is absent or damaged."""
        path = self._path(kind, inputs)
        try:
            with path.open("rb") as stream, np.load(stream, allow_pickle=False) as archive:
                arrays = dict(archive)
            key, names, plain = json.loads(arrays.pop("plain").tobytes())
        except Exception:  # damage shows as any of a dozen errors from zipfile, zlib and NumPy
            return None
        if key != path.stem or names != sorted(arrays):
            return None
        with suppress(OSError):
            os.utime(path)  # pruning goes by last use
        return {**plain, **arrays}

    def put(self, kind: str, inputs: Any, values: dict[str, Any]) -> None:
        path = self._path(kind, inputs)
        arrays: dict[str, Any] = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        plain = {name: value for name, value in values.items() if name not in arrays}
        arrays["plain"] = np.frombuffer(json.dumps([path.stem, sorted(arrays), plain]).encode(), np.uint8)
        draft = path.with_suffix(f".{uuid.uuid4().hex}.part")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as stream:
                np.savez_compressed(stream, **arrays)
            draft.replace(path)
        except FileNotFoundError:
            pass  # pruned while being written; it will be computed again
        except OSError as error:
            if isinstance(error, PermissionError) and path.exists():
                return  # Windows does not replace an entry that another run is reading
            raise RunError(
                f"cannot write to the cache in {self.folder}: {error.strerror or error}. "
                "Free some space, or choose another folder with --cache"
            ) from error
        finally:
            with suppress(OSError):
                draft.unlink()

    def _entries(self, kind: str) -> Iterator[tuple[Path, os.stat_result]]:
        for path in self.folder.glob(f"{kind}/??/*"):
            with suppress(FileNotFoundError):
                if _ENTRY.fullmatch(path.name):
                    yield path, path.stat()

    def usage(self) -> dict[str, Any]:
        sizes = {kind: [status.st_size for _, status in self._entries(kind)] for kind in KINDS}
        counted = {kind: {"entries": len(found), "bytes": sum(found)} for kind, found in sizes.items()}
        return {"folder": str(self.folder), **counted}

    def prune(self, max_days: float = np.inf, max_bytes: float = np.inf) -> int:
        """Remove entries unused for `max_days`, then the least recently used beyond `max_bytes`."""
        entries = [entry for kind in KINDS for entry in self._entries(kind)]
        entries.sort(key=lambda entry: -entry[1].st_mtime)
        total = removed = 0
        for path, status in entries:
            total += status.st_size
            if total > max_bytes or time.time() - status.st_mtime >= max_days * 86_400:
                path.unlink(missing_ok=True)
                removed += 1
        return removed
