"""Which code is installed. Cached results and remote workers must match it."""

import hashlib
from functools import cache
from pathlib import Path

import causal_ensemble


@cache
def code_version() -> str:
    """The release, and a digest of the science's source, which also tells apart builds between releases."""
    root, digest = Path(causal_ensemble.__file__).parent, hashlib.sha256()
    for path in sorted([*root.rglob("*.py"), *root.rglob("*.json")]):
        if path.relative_to(root).parts[0] not in ("flows", "tasks", "report"):
            digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return f"{causal_ensemble.__version__}+{digest.hexdigest()[:12]}"
