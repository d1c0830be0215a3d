"""List a corpus and its output, in memory that does not grow with the number of files.

The names go into a temporary database on disk, and come back one shard at a time.
"""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from scd_ray.batch.names import OWN_FILE, STATE_FOLDER, bucket_of, file_stem
from scd_ray.documents.corpus import Corpus, printable
from scd_ray.documents.formats import ENDINGS, ending_of, table_format
from scd_ray.errors import UsageError
from scd_ray.storage import Entry, Folder

_MARKER = f"/{STATE_FOLDER}/"
_PDF_COST = 20_000  # bytes of plain text that take as long as opening one


class Survey:
    """The documents of a corpus: its single files, and its tables."""

    def __init__(self, corpus: Corpus, output: Folder | None = None) -> None:
        self.tables: dict[str, Entry] = {}
        self.unread = Counter[str]()  # files, by their endings
        self.file_count = self.file_cost = 0
        self.database = sqlite3.connect("")
        self.database.executescript(
            """PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000;
            CREATE TABLE listed (name BLOB, size, version);
            CREATE TABLE files (bucket, name BLOB, size, version);
            CREATE TABLE unread (name BLOB, size, version);"""
        )
        self._corpus, self._outputs = corpus, set[str]()
        self._own = _inside(corpus, output) if output else None
        self.database.executemany("INSERT INTO listed VALUES (?, ?, ?)", self._listed())
        self.database.executemany("INSERT INTO files VALUES (?, ?, ?, ?)", self._files())
        if not (self.file_count or self.tables):
            raise self.no_documents()

    def no_documents(self) -> UsageError:
        others = f" (only {', '.join(sorted(self.unread))})" if self.unread else ""
        return UsageError(f"the input {self._corpus.address} holds no documents{others}")

    def files(self, shard_count: int = 1) -> Iterator[tuple[int, Iterator[Entry]]]:
        """Yield each shard's number with its files, by name. Empty shards are left out."""
        query = "SELECT bucket % ? AS shard, name, size, version FROM files ORDER BY shard, name"
        for number, rows in groupby(self.database.execute(query, [shard_count]), itemgetter(0)):
            yield number, (Entry(from_blob(name), size, version) for _, name, size, version in rows)

    def repacked(self, table: str) -> Entry | None:
        """Find an unread file that may be a vanished table, such as a.zip in place of a.jsonl."""
        folder, slash, name = table.rpartition("/")
        stem = f"{folder}{slash}{name.partition('.')[0]}"
        query = "SELECT * FROM unread WHERE name > ? AND name < ? ORDER BY name"
        found = self.database.execute(query, [to_blob(f"{stem}."), to_blob(f"{stem}/")])
        entries = (Entry(from_blob(name), size, version) for name, size, version in found)
        packed = ("zip", "7z", "xz", "lz4", "br", "rar", "tar", "tgz", "gz", "zst", "gpg", "snappy")
        return next((entry for entry in entries if ending_of(entry.name) in packed), None)

    def _listed(self) -> Iterator[tuple[bytes, int, str]]:
        for name, size, version in self._corpus.entries():
            if _MARKER in f"/{name}":
                self._outputs.add(name[: f"/{name}".index(_MARKER)])
            if not self._corpus.is_passed_over(name):
                yield to_blob(name), size, version

    def _files(self) -> Iterator[tuple[int, bytes, int, str]]:
        """Sort what was listed, now that the outputs among it are known."""
        for blob, size, version in self.database.execute("SELECT * FROM listed"):
            name = from_blob(blob)
            ending = ending_of(name)
            if (self._outputs or self._own) and self._is_output(name, ending):
                continue
            if table_format(name):
                self.tables[name] = Entry(name, size, version)
            elif ending in ENDINGS or name.endswith("/") or self._corpus.is_named_alone(name):
                self.file_count += 1
                self.file_cost += cost_of(name, size)
                yield bucket_of(file_stem(printable(name))), blob, size, version
            else:
                self.unread[f".{printable(ending)[:20]}" if ending else "no ending"] += 1
                self.database.execute("INSERT INTO unread VALUES (?, ?, ?)", [blob, size, version])

    def _is_output(self, name: str, ending: str) -> bool:
        """Tell whether a file is in this run's output, or was written by another run."""
        if self._own and name.startswith(self._own):
            if ending in ENDINGS and self._own not in self._outputs:
                raise UsageError(
                    f"the output {self._own} holds documents of the input; choose another"
                )
            return True
        within = (name.removeprefix(folder) for folder in self._outputs if name.startswith(folder))
        return any(map(OWN_FILE.search, within))


def cost_of(name: str, size: int) -> int:
    """Estimate the bytes of plain text that would take as long as a file does."""
    ending = ending_of(name)
    if ending in ("txt", "jsonl", "ndjson", "json", "csv", "tsv"):
        return size + 300
    if table_format(name):
        return 3 * size
    return min(size, 1_000_000) + _PDF_COST * (ending == "pdf")  # the rest is mostly pictures


def to_blob(name: str) -> bytes:
    return name.encode(errors="surrogatepass")


def from_blob(blob: bytes) -> str:
    return blob.decode(errors="surrogatepass")


def _inside(corpus: Corpus, output: Folder) -> str | None:
    """Give the output's name among the corpus's files, if it lies inside an input."""
    for source in corpus.inputs:
        root = source.folder.address_of("")
        if not source.file and output.address.startswith(root):
            return f"{source.prefix}{output.address.removeprefix(root)}/"
    return None
