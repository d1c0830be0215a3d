"""The documents of a corpus as items of work: named, but not yet read."""

import hashlib
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import NamedTuple

from scd_ray.batch.names import file_stem, row_stem
from scd_ray.batch.shards import solution_folder
from scd_ray.documents.corpus import Corpus, printable
from scd_ray.documents.document import Document
from scd_ray.documents.formats import parse
from scd_ray.documents.rows import Row, document_in
from scd_ray.documents.tables import rows_of
from scd_ray.errors import DocumentError
from scd_ray.storage import Entry


class FileItem(NamedTuple):
    entry: Entry

    @property
    def name(self) -> str:
        return printable(self.entry.name)

    @property
    def stem(self) -> str:
        return file_stem(self.name)

    @property
    def size(self) -> int:
        return self.entry.size

    def content(self, corpus: Corpus) -> tuple[str, Callable[[], Document]]:
        """Fetch it. Give a digest of its bytes, and the way to make a document of them."""
        data = corpus.read(self.entry)
        return _digest(data), lambda: parse(corpus.address_of(self.entry.name), data, corpus.breaks)


class RowItem(NamedTuple):
    name: str  # its id, or else its table and number
    stem: str
    number: int  # from 0
    row: Row

    @property
    def size(self) -> int:
        text = self.row.text
        return len(text) if isinstance(text, str | bytes) else len(str(text))

    @property
    def author(self) -> str | None:
        return None if self.row.author in (None, "") else printable(str(self.row.author))

    @property
    def version(self) -> str:
        text = self.row.text
        content = text if isinstance(text, str) else f"\0{text!r}"
        return _digest(f"{self.row.error}{self.author}\0{content}".encode(errors="surrogatepass"))

    def content(self, corpus: Corpus) -> tuple[str, Callable[[], Document]]:
        def document() -> Document:
            if self.row.error:
                raise DocumentError(self.row.error)
            return document_in(self.row.text, corpus.breaks)

        return self.version, document


Item = FileItem | RowItem


def writer_of(corpus: Corpus, item: Item) -> str | None:
    """Give the supposed writer: a row's author, or a file's first folder within its own input."""
    if isinstance(item, RowItem):
        return item.author
    folder, slash, _ = corpus.locate(item.entry.name)[1].partition("/")
    return printable(folder) if slash else None


def row_items(
    corpus: Corpus, table: str, is_wanted: Callable[[str], bool], numbers: Collection[int] = ()
) -> Iterator[RowItem]:
    """Yield the rows whose solutions' stems are wanted, among all or those of some numbers."""
    folder, shown, seen = solution_folder(corpus, table), printable(table), set()
    rows: Iterator[tuple[int, Row]] = enumerate(rows_of(*corpus.locate(table), corpus.columns))
    if numbers:
        rows = (pair for pair in islice(rows, max(numbers) + 1) if pair[0] in numbers)
    for number, row in rows:
        name = f"{shown}[{number}]" if row.id in (None, "") else printable(str(row.id))
        if is_wanted(stem := row_stem(folder, name)):
            if name in seen:
                row = row._replace(error=row.error or "another row of the table has the same id")
                name = f"{name} ({shown}[{number}])"
            seen.add(name)
            yield RowItem(name, stem, number, row)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
