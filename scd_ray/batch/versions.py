"""Compute a version of the analysis that changes by itself whenever the answers might."""

import hashlib
from functools import cache
from importlib import metadata
from pathlib import Path

_PACKAGES = ("documents", "features", "models", "papers")
# These libraries decide what text a file holds, or where a long text is divided.
_LIBRARIES = "lxml markdown-it-py mdit-py-plugins odfdo pypdfium2 ruptures striprtf trafilatura"


@cache
def analysis_version() -> str:
    """Digest the code between a file's bytes and its answer, and the libraries that it uses."""
    root = Path(__file__).parent.parent
    version = hashlib.sha256()
    code = [path for package in _PACKAGES for path in (root / package).rglob("*.py")]
    for path in sorted([*code, *root.glob("models/shipped/*.npz")]):
        version.update(path.read_bytes())
    version.update(" ".join(map(metadata.version, _LIBRARIES.split())).encode())
    return version.hexdigest()[:12]
