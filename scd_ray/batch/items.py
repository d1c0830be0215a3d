"""Represent a corpus's documents as items: files or table rows that are not yet parsed."""

import hashlib
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from typing import NamedTuple

from scd_ray.batch.names import file_stem, printable, row_stem
from scd_ray.batch.shards import solution_folder
from scd_ray.documents.corpus import Corpus
from scd_ray.documents.document import Document
from scd_ray.documents.formats import parse
from scd_ray.documents.rows import Row, document_in
from scd_ray.documents.tables import rows_of
from scd_ray.errors import DocumentError
from scd_ray.storage import Entry


class Content(NamedTuple):
    """An item's content is fetched but not yet parsed, since an unchanged one need not be."""

    version: str  # a digest of the content
    parse: Callable[[], Document]


class FileItem(NamedTuple):
    """A file item is a document that is a whole file."""

    entry: Entry

    @property
    def name(self) -> str:
        """Return the name that the document has in the results."""
        return printable(self.entry.name)

    @property
    def stem(self) -> str:
        """Return the path of the document's solution, without its ending."""
        return file_stem(self.name)

    @property
    def size(self) -> int:
        """Return the file's size in bytes."""
        return self.entry.size

    def content(self, corpus: Corpus) -> Content:
        """Read the file's bytes, and return them as content to parse."""
        data = corpus.read(self.entry)
        return Content(
            _digest(data), lambda: parse(corpus.address_of(self.entry.name), data, corpus.breaks)
        )


class RowItem(NamedTuple):
    """A row item is a document that is one row of a table."""

    name: str  # its id, or else its table and number
    stem: str  # of its solution
    number: int  # from 0
    row: Row

    @property
    def size(self) -> int:
        """Return roughly how many bytes the row's text has."""
        text = self.row.text
        return len(text) if isinstance(text, str | bytes) else len(str(text))

    @property
    def author(self) -> str | None:
        """Return the value in the column of authors, or None if it is empty."""
        return None if self.row.author in (None, "") else printable(str(self.row.author))

    @property
    def version(self) -> str:
        """Return a digest of everything in the row that its answer depends on."""
        text = self.row.text
        content = text if isinstance(text, str) else f"\0{text!r}"
        return _digest(f"{self.row.error}{self.author}\0{content}".encode(errors="surrogatepass"))

    def content(self, corpus: Corpus) -> Content:
        """Return the row's text as content to parse."""

        def document() -> Document:
            if self.row.error:
                raise DocumentError(self.row.error)
            return document_in(self.row.text, corpus.breaks)

        return Content(self.version, document)


Item = FileItem | RowItem


def writer_of(corpus: Corpus, item: Item) -> str | None:
    """Return the supposed writer: a row's author, or a file's first folder within its input."""
    if isinstance(item, RowItem):
        return item.author
    _, path = corpus.locate(item.entry.name)
    folder, slash, _ = path.partition("/")
    return printable(folder) if slash else None


def row_items(
    corpus: Corpus,
    table: str,
    is_wanted: Callable[[str], bool] = lambda stem: True,
    numbers: Collection[int] = (),
) -> Iterator[RowItem]:
    """Yield a table's rows as items. A row that repeats an id gets an error and a new name.

    `is_wanted` selects rows by the stems of their solutions. If `numbers` are given, only those
    rows are considered, and reading stops after the last.
    """
    folder = solution_folder(corpus, table)
    table_name = printable(table)
    seen = set()
    rows: Iterator[tuple[int, Row]] = enumerate(rows_of(*corpus.locate(table), corpus.columns))
    if numbers:
        up_to_last = islice(rows, max(numbers) + 1)
        rows = ((number, row) for number, row in up_to_last if number in numbers)
    for number, row in rows:
        name = f"{table_name}[{number}]" if row.id in (None, "") else printable(str(row.id))
        if is_wanted(stem := row_stem(folder, name)):
            if name in seen:
                row = row._replace(error=row.error or "another row of the table has the same id")
                name = f"{name} ({table_name}[{number}])"
            seen.add(name)
            yield RowItem(name, stem, number, row)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]
