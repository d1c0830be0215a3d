"""Where each document's solution goes: always inside the output, and never where another's does."""

import hashlib
import re
from collections import Counter

from scd_ray.documents.corpus import Item
from scd_ray.documents.own_files import RESULTS, SUMMARY

_LONGEST = 200  # bytes; file systems allow 255
_UNSAFE = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]')


def solution_names(items: list[Item]) -> list[str]:
    names = [_plain_name(item) for item in items]
    # Some file systems do not tell capitals apart.
    uses = Counter(map(str.casefold, names))
    return [
        f"{name}.json" if uses[name.casefold()] == 1 else f"{name}~{_digest(item.name)}.json"
        for name, item in zip(names, items, strict=True)
    ]


def _plain_name(item: Item) -> str:
    if item.row is not None:
        return f"solution-{_safe(item.name)}"
    *folders, name = item.name.split("/")
    stem = name[:-4] if name.lower().endswith(".txt") else name
    # An S3 key may hold "..", and a folder may be named like one of the output's own files.
    folders = [f"_{f}" if f in ("", ".", "..", RESULTS, SUMMARY) else _safe(f) for f in folders]
    return "/".join([*folders, f"solution-{_safe(stem)}"])


def _safe(part: str) -> str:
    safe = _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", part)
    if len(encoded := safe.encode()) > _LONGEST:
        return f"{encoded[: _LONGEST - 20].decode(errors='ignore')}~{_digest(part)}"
    return safe


def _digest(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:12]
