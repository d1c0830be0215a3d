"""List a corpus, in memory that does not grow with the number of files.

The names go into a temporary database on disk, and come back one shard at a time.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from scd_ray.batch.names import OUTPUT_FILE_PATTERN, STATE_FOLDER, bucket_of, file_stem, printable
from scd_ray.documents.corpus import Corpus
from scd_ray.documents.formats import ENDINGS, ending_of, table_format
from scd_ray.errors import UsageError
from scd_ray.storage import Entry, Folder

_OUTPUT_MARKER = f"/{STATE_FOLDER}/"
# Costs are in bytes of plain text that would take as long to score.
_TEXT_FILE_COST = 300  # of opening one
_PDF_COST = 20_000  # of opening one
_COMPRESSION_RATIO = 3  # of a table that is not plain text
_MOST_DOCUMENT_COST = 1_000_000  # the rest of a larger file is mostly pictures
_TEXT_ENDINGS = ("txt", "jsonl", "ndjson", "json", "csv", "tsv")
_ARCHIVE_ENDINGS = "zip 7z xz lz4 br rar tar tgz gz zst gpg snappy".split()
_LONGEST_ENDING_SHOWN = 20


class CorpusListing:
    """A corpus's listing holds its single files and its tables, without any run's output."""

    def __init__(self, corpus: Corpus, output: Folder | None = None) -> None:
        self.tables: dict[str, Entry] = {}
        self.unread_endings = Counter[str]()  # counts the files of kinds that are not read
        self.file_count = self.file_cost = 0
        self.database = sqlite3.connect("")  # a temporary file
        self.database.executescript(
            """PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000;
            CREATE TABLE listed (name BLOB, size, version);
            CREATE TABLE files (bucket, name BLOB, size, version);
            CREATE TABLE unread (name BLOB, size, version);"""
        )
        self._corpus = corpus
        self._output_folders = set[str]()  # of any runs, found among the corpus's files
        self._own_output = _name_within_corpus(corpus, output) if output else None
        self.database.executemany("INSERT INTO listed VALUES (?, ?, ?)", self._list_corpus())
        self.database.executemany("INSERT INTO files VALUES (?, ?, ?, ?)", self._classify_files())
        if not (self.file_count or self.tables):
            raise self.no_documents_error()

    def no_documents_error(self) -> UsageError:
        """Return the error for a corpus without documents, naming the kinds of file it has."""
        others = f" (only {', '.join(sorted(self.unread_endings))})" if self.unread_endings else ""
        return UsageError(f"the input {self._corpus.address} holds no documents{others}")

    def files(self, shard_count: int = 1) -> Iterator[tuple[int, Iterator[Entry]]]:
        """Yield each shard's number with its files in order of name, omitting empty shards."""
        query = "SELECT bucket % ? AS shard, name, size, version FROM files ORDER BY shard, name"
        for number, rows in groupby(self.database.execute(query, [shard_count]), itemgetter(0)):
            yield number, (Entry(from_blob(name), size, version) for _, name, size, version in rows)

    def find_repacked(self, table: str) -> Entry | None:
        """Return an archive that may hold a vanished table, such as a.zip for a.jsonl."""
        folder, slash, name = table.rpartition("/")
        stem = f"{folder}{slash}{name.partition('.')[0]}"
        # "/" follows "." in ASCII, so this range holds the names that are the stem and an ending.
        query = "SELECT * FROM unread WHERE name > ? AND name < ? ORDER BY name"
        found = self.database.execute(query, [to_blob(f"{stem}."), to_blob(f"{stem}/")])
        entries = (Entry(from_blob(name), size, version) for name, size, version in found)
        return next((entry for entry in entries if ending_of(entry.name) in _ARCHIVE_ENDINGS), None)

    def _list_corpus(self) -> Iterator[tuple[bytes, int, str]]:
        """Yield the rows of the `listed` table, and note which folders are outputs."""
        for name, size, version in self._corpus.entries():
            if _OUTPUT_MARKER in f"/{name}":
                self._output_folders.add(name[: f"/{name}".index(_OUTPUT_MARKER)])
            if not self._corpus.is_passed_over(name):
                yield to_blob(name), size, version

    def _classify_files(self) -> Iterator[tuple[int, bytes, int, str]]:
        """Yield the rows of the `files` table, and set tables and unread files aside.

        This is a second pass, because the outputs in a corpus are known only once all is listed.
        """
        for blob, size, version in self.database.execute("SELECT * FROM listed"):
            name = from_blob(blob)
            ending = ending_of(name)
            if (self._output_folders or self._own_output) and self._is_output(name, ending):
                continue
            if table_format(name):
                self.tables[name] = Entry(name, size, version)
            elif ending in ENDINGS or name.endswith("/") or self._corpus.is_named_alone(name):
                self.file_count += 1
                self.file_cost += estimated_cost(name, size)
                yield bucket_of(file_stem(printable(name))), blob, size, version
            else:
                kind = f".{printable(ending)[:_LONGEST_ENDING_SHOWN]}" if ending else "no ending"
                self.unread_endings[kind] += 1
                self.database.execute("INSERT INTO unread VALUES (?, ?, ?)", [blob, size, version])

    def _is_output(self, name: str, ending: str) -> bool:
        """Tell whether a file is in this run's output, or was written by another run."""
        if self._own_output and name.startswith(self._own_output):
            if ending in ENDINGS and self._own_output not in self._output_folders:
                raise UsageError(
                    f"the output {self._own_output} holds documents of the input; choose another"
                )
            return True
        within = (
            name.removeprefix(folder) for folder in self._output_folders if name.startswith(folder)
        )
        return any(map(OUTPUT_FILE_PATTERN.search, within))


def estimated_cost(name: str, size: int) -> int:
    """Estimate a file's cost, as the bytes of plain text that would take as long to score."""
    ending = ending_of(name)
    if ending in _TEXT_ENDINGS:
        return size + _TEXT_FILE_COST
    if table_format(name):
        return _COMPRESSION_RATIO * size
    cost = min(size, _MOST_DOCUMENT_COST)
    return cost + _PDF_COST if ending == "pdf" else cost


def to_blob(name: str) -> bytes:
    """Encode a file's name for SQLite, whose text cannot hold a name that is not UTF-8."""
    return name.encode(errors="surrogatepass")


def from_blob(blob: bytes) -> str:
    """Decode a name that `to_blob` encoded."""
    return blob.decode(errors="surrogatepass")


def _name_within_corpus(corpus: Corpus, output: Folder) -> str | None:
    """Return the output's name among the corpus's files, if it lies inside an input."""
    for source in corpus.inputs:
        root = source.folder.address_of("")
        if not source.file and output.address.startswith(root):
            return f"{source.prefix}{output.address.removeprefix(root)}/"
    return None
