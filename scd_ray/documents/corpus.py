"""A corpus: a folder of files and tables, or a single one."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from scd_ray.documents.document import MOST_BYTES, Breaks, Document, within_limit
from scd_ray.documents.formats import ENDINGS, ending_of, parse
from scd_ray.documents.own_files import OWN_FILE, STATE_FOLDER
from scd_ray.documents.tables import TABLE_ENDINGS, Columns, Row, document_in, rows_of
from scd_ray.errors import DocumentError, StorageError, UsageError
from scd_ray.storage import Address, Entry, Folder, file_at, folder_at

_PASSED_OVER = re.compile(
    r"(?:^|/)(?:\.(?!\.?/)|~\$|__MACOSX/|(?:Thumbs\.db|desktop\.ini|_SUCCESS|truth-[^/]*\.json)$)",
    re.I,
)


class Item(NamedTuple):
    """One document, not yet read."""

    name: str  # its relative path or id, unique in the corpus
    version: str
    file: str
    size: int
    row: int | None = None  # its place, if it is in a table
    error: str | None = None  # what is already known to be wrong with it


@dataclass(frozen=True)
class Corpus:
    folder: Folder
    only: Entry | None = None  # the file, if the corpus is just one
    columns: Columns = Columns()  # noqa: RUF009
    breaks: Breaks = Breaks.AUTO

    @classmethod
    def at(cls, address: Address, columns: Columns, breaks: Breaks) -> "Corpus":
        if str(address).removeprefix("s3://").count("/") or not str(address).startswith("s3://"):
            parent, name = file_at(address)
            if name and (entry := parent.entry(name)):
                return cls(parent, entry, columns, breaks)
        return cls(folder_at(address), None, columns, breaks)

    @property
    def address(self) -> str:
        return self.folder.address_of(self.only.name) if self.only else self.folder.address

    def survey(self, output: Folder | None = None) -> tuple[list[Item], Counter[str]]:
        """Every document, and how many files of each other ending were not read."""
        entries = [self.only] if self.only else self._entries_outside(output)
        items, tables, unread = [], [], Counter[str]()
        for name, size, version in entries:
            if name.endswith("/"):
                items.append(
                    Item(printable(name), version, name, 0, None, "the folder cannot be listed")
                )
                continue
            if (ending := ending_of(name)) in TABLE_ENDINGS:
                tables.append(Entry(name, size, version))
            elif ending in ENDINGS or self.only:
                items.append(Item(printable(name), version, name, size))
            else:
                unread[f".{printable(ending)}" if ending else "no ending"] += 1
        taken = {item.name for item in items} | {table.name for table in tables}
        for table in tables:
            items += self._rows_as_items(table, taken)
        if not items:
            others = f" (only {', '.join(sorted(unread))})" if unread else ""
            state = f"holds no documents{others}" if entries else "is missing or empty"
            raise UsageError(f"the input {self.address} {state}")
        return items, unread

    def with_rows(self, items: Iterable[Item]) -> Iterator[tuple[Item, Row | None]]:
        """Give each item of a table its row. The items must be in the survey's order."""
        for file, group in groupby(items, lambda item: item.file):
            rows = enumerate(rows_of(self.folder, file, self.columns))
            for item in group:
                is_row = item.row is not None and not item.error
                yield (
                    item,
                    next((row for at, row in rows if at == item.row), None) if is_row else None,
                )

    def read(self, item: Item, row: Row | None) -> Document:
        """DocumentError is for good; StorageError may pass."""
        if item.error:
            raise DocumentError(item.error)
        if item.row is not None:
            if row is None or row.version != item.version:
                raise StorageError("the table changed while it was being read")
            return document_in(row.text, self.breaks)
        within_limit(item.size, MOST_BYTES, "bytes")
        try:
            return parse(
                self.folder.address_of(item.file), self.folder.read(item.file), self.breaks
            )
        except FileNotFoundError:
            raise StorageError("the file has gone, or is a broken link") from None

    def _entries_outside(self, output: Folder | None) -> list[Entry]:
        """Without system files, this run's output, and what other runs wrote."""
        entries, marker = sorted(self.folder.entries()), f"/{STATE_FOLDER}/"
        outputs = {f"/{e.name}".partition(marker)[0] for e in entries if marker in f"/{e.name}"}

        def is_written(name: str) -> bool:
            inside = any(f"/{name}".startswith(f"{folder}/") for folder in outputs)
            return inside and bool(OWN_FILE.search(name))

        entries = [e for e in entries if not (_PASSED_OVER.search(e.name) or is_written(e.name))]
        if output and output.address.startswith(root := self.folder.address_of("")):
            inside = output.address.removeprefix(root)
            covered = {e for e in entries if e.name.startswith(f"{inside}/")}
            if f"/{inside}" not in outputs and any(ending_of(e.name) in ENDINGS for e in covered):
                raise UsageError(
                    f"the output {output.address} holds documents of the input; choose another"
                )
            entries = [entry for entry in entries if entry not in covered]
        return entries

    def _rows_as_items(self, table: Entry, taken: set[str]) -> list[Item]:
        items, file = [], printable(table.name)
        try:
            for at, row in enumerate(rows_of(self.folder, table.name, self.columns)):
                name, error = printable("" if row.id is None else str(row.id)), row.error
                if not name or name in taken:
                    error = error or (
                        "another document has the same id" if name else "the id is missing"
                    )
                    name = f"{name} ({file}, row {at + 1})".lstrip()
                taken.add(name)
                size = len(row.text) if isinstance(row.text, str) else 2000
                items.append(Item(name, row.version, table.name, size, at, error))
        except (DocumentError, StorageError, FileNotFoundError) as error:
            if self.only and not isinstance(error, DocumentError):
                raise
            if self.only:
                raise UsageError(f"{self.address}: {error}") from error
            return [Item(file, f"{table.version} {self.columns}", table.name, 0, None, str(error))]
        return items


def printable(name: str) -> str:
    """A name that is not UTF-8 gets escapes, as no table could hold it."""
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()
