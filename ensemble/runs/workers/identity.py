"""Which code is installed. Cached results and remote workers must match it."""

import hashlib
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

_NUMERIC_LIBRARIES = ("numpy", "scipy", "pandas", "numba", "torch", "scikit-learn", "causal-learn", "lingam", "gadjid")


@cache
def code_version() -> str:
    """The release, and a digest of the science's source, which also tells apart builds between releases."""
    root = Path(sys.modules["causal_ensemble"].__path__[0])
    digest = hashlib.sha256()
    paths = [path for pattern in ("*.py", "*.json", "*.safetensors") for path in root.rglob(pattern)]
    for path in sorted(paths):
        if path.relative_to(root).parts[0] not in ("flows", "tasks", "report", "training"):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return f"{sys.modules['causal_ensemble'].__version__}+{digest.hexdigest()[:12]}"


@cache
def library_versions() -> dict[str, str]:
    """Of the installed libraries that can change a result."""
    found = {}
    for library in _NUMERIC_LIBRARIES:
        with suppress(PackageNotFoundError):
            found[library] = version(library)
    return found
