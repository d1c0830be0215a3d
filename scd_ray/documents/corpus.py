"""A corpus: the files and tables under one or more folders, paths or globs."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import permutations

from scd_ray.documents.document import MOST_BYTES, Breaks, within_limit
from scd_ray.documents.rows import Columns
from scd_ray.errors import StorageError, UsageError
from scd_ray.storage import Address, Entry, Folder, file_at, folder_at

# Hidden files, what programs leave beside documents, and the files of PAN that are no problems.
_PASSED_OVER = re.compile(
    r"(?:^|/)(?:\.(?!\.?/)|~\$|__MACOSX/"
    r"|(?:Thumbs\.db|desktop\.ini|_SUCCESS|(?:truth|solution)-[^/]*\.json)$)",
    re.I,
)
_WILDCARD = re.compile(r"[*?\[]")


@dataclass(frozen=True)
class Input:
    """One thing that the user named: a folder, a single file, or a glob."""

    folder: Folder
    file: str | None = None  # if it is just one
    glob: str | None = None
    prefix: str = ""  # of its names, which keeps them apart from another input's

    @classmethod
    def at(cls, address: Address) -> "Input":
        """Find out what an address names."""
        address = os.fspath(address)
        if address.removeprefix("s3://").count("/") or not address.startswith("s3://"):
            parent, name = file_at(address)
            if name and parent.holds_file(name):
                return cls(parent, file=name)
        wildcard = _WILDCARD.search(address)
        # A folder's own name may hold brackets.
        if not wildcard or next(folder_at(address).entries(), None):
            return cls(folder_at(address))
        start = address.rfind("/", 0, wildcard.start()) + 1
        return cls(folder_at(address[:start] or "."), glob=address[start:].rstrip("/"))

    @property
    def address(self) -> str:
        within = self.file or self.glob
        return self.folder.address_of(within) if within else self.folder.address

    def entries(self) -> Iterator[Entry]:
        """Yield its files, under the names that they have in the corpus."""
        found = filter(None, [self.folder.entry(self.file)]) if self.file else self.folder.entries()
        for entry in found:
            if not self.glob or _matches(entry.name.split("/"), self.glob.split("/")):
                yield entry._replace(name=self.prefix + entry.name) if self.prefix else entry


@dataclass(frozen=True)
class Corpus:
    """All the inputs of a run, and how their files are to be read."""

    inputs: tuple[Input, ...]
    columns: Columns = field(default_factory=Columns)
    breaks: Breaks = Breaks.AUTO

    @classmethod
    def at(
        cls, addresses: Sequence[Address], columns: Columns, breaks: Breaks = Breaks.AUTO
    ) -> "Corpus":
        """Gather the inputs at these addresses, and refuse one that lies inside another."""
        inputs = {found.address: found for found in map(Input.at, addresses)}
        for address in inputs:
            if outer := next((o for o in inputs if address.startswith(f"{o}/")), None):
                raise UsageError(f"the input {address} lies inside {outer}; name only one of them")
        return cls(_kept_apart([inputs[address] for address in sorted(inputs)]), columns, breaks)

    @property
    def address(self) -> str:
        return " and ".join(source.address for source in self.inputs)

    @property
    def only_file(self) -> str | None:
        """The name of the file, if the corpus is just one."""
        return self.inputs[0].file if len(self.inputs) == 1 else None

    def is_named_alone(self, name: str) -> bool:
        """Tell whether the user named this very file, which is then never passed over."""
        return any(source.file and source.prefix + source.file == name for source in self.inputs)

    def is_passed_over(self, name: str) -> bool:
        """Tell whether a file is of a kind that is never a document."""
        return bool(_PASSED_OVER.search(name)) and not self.is_named_alone(name)

    def entries(self) -> Iterator[Entry]:
        """Yield every file. An empty input is refused, since its mount may be missing."""
        for source in self.inputs:
            is_empty = True
            for entry in source.entries():
                is_empty = False
                yield entry
            if is_empty:
                raise UsageError(f"the input {source.address} is missing or empty")

    def locate(self, name: str) -> tuple[Folder, str]:
        """Return the folder that holds a file, and the file's name there."""
        for source in self.inputs:
            within = name.removeprefix(source.prefix)
            if name.startswith(source.prefix) and source.file in (None, within):
                return source.folder, within
        raise FileNotFoundError(name)

    def read(self, entry: Entry) -> bytes:
        """Return a file's bytes.

        A DocumentError is permanent. A StorageError may not recur.
        """
        if entry.name.endswith("/"):
            raise StorageError("the folder cannot be listed")
        within_limit(entry.size, MOST_BYTES, "bytes")
        try:
            folder, name = self.locate(entry.name)
            return folder.read(name)
        except FileNotFoundError:
            raise StorageError("the file has gone, or is a broken link") from None

    def address_of(self, name: str) -> str:
        """Return the full address of one of the corpus's files."""
        folder, within = self.locate(name)
        return folder.address_of(within)

    def why_unreachable(self, name: str) -> str | None:
        """Say why a file that is not listed may still exist, as under a mount that is missing."""
        try:
            folder, within = self.locate(name)
        except FileNotFoundError:
            return None
        return folder.why_unreachable(within)


def _matches(parts: list[str], pattern: list[str]) -> bool:
    """Match a path against a glob. A folder that matches brings all that it holds."""
    if not pattern or parts == [""]:  # the latter is a folder that cannot be listed
        return True
    if pattern[0] == "**":
        return any(_matches(parts[at:], pattern[1:]) for at in range(len(parts)))
    return bool(parts) and fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])


def _kept_apart(inputs: list[Input]) -> tuple[Input, ...]:
    """Start each input's names with as much of its path as tells it from the others."""
    if len(inputs) == 1:
        return tuple(inputs)
    paths = [
        [part for part in (*re.split("[/:]", source.folder.address), source.file) if part]
        for source in inputs
    ]
    for depth in range(1, max(map(len, paths)) + 1):
        labels = ["/".join(path[-depth:]) + "/" for path in paths]
        if not any(one.startswith(other) for one, other in permutations(labels, 2)):
            return tuple(map(_with_prefix, inputs, labels))
    raise UsageError("two inputs draw on the same folder; name the folder, or use one glob")


def _with_prefix(source: Input, label: str) -> Input:
    return replace(source, prefix=label.removesuffix(f"{source.file}/") if source.file else label)
