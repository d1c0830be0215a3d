"""Corpora kept as tables: Parquet or JSON Lines, a document to a row."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from scd_ray.documents.document import Breaks, Document
from scd_ray.documents.formats import ending_of
from scd_ray.documents.plain import decode, split_text
from scd_ray.errors import DocumentError
from scd_ray.storage import Folder

TABLE_ENDINGS = {"parquet", "jsonl", "ndjson"}


class Columns(NamedTuple):
    id: str = "id"
    text: str = "text"
    author: str = "author"


class Row(NamedTuple):
    id: Any
    text: Any  # a string or a list of paragraphs, if the row is sound
    author: Any = None
    error: str | None = None

    @property
    def version(self) -> str:
        text = self.text if isinstance(self.text, str) else f"\0{self.text!r}"
        return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


def rows_of(folder: Folder, name: str, columns: Columns) -> Iterator[Row]:
    """Streamed, so that a table of any size fits in memory."""
    with folder.open(name) as stream:
        yield from (_parquet if ending_of(name) == "parquet" else _json_lines)(stream, columns)


def document_in(text: Any, breaks: Breaks) -> Document:
    if isinstance(text, str | bytes):
        return split_text(text if isinstance(text, str) else decode(text), breaks)
    if isinstance(text, list) and all(isinstance(paragraph, str) for paragraph in text):
        return Document(text)
    raise DocumentError(
        "the text is missing" if text is None else "the text is not a string or a list of strings"
    )


def _parquet(stream: Any, columns: Columns) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        table = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        names = table.schema_arrow.names
        _require(columns, names)
        wanted = [column for column in columns if column in names]
        for batch in table.iter_batches(
            500, columns=list(dict.fromkeys(wanted)), use_threads=False
        ):
            yield from map(Row, *(batch[column].to_pylist() for column in wanted))
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise DocumentError("the Parquet file is cut off or damaged") from error


def _json_lines(stream: Any, columns: Columns) -> Iterator[Row]:
    """A line at a time, so that a bad one fails alone."""
    names: set[str] = set()
    for line in filter(bytes.strip, stream):
        try:
            record = json.loads(line)
            names.update(record.keys())
        except (ValueError, AttributeError, RecursionError):
            yield Row(None, line, error="the line is not a JSON object in UTF-8")
        else:
            yield Row(record.get(columns.id), record.get(columns.text), record.get(columns.author))
    if not names:
        raise DocumentError("the file holds no JSON objects in UTF-8")
    _require(columns, sorted(names))


def _require(columns: Columns, names: list[str]) -> None:
    for option, column in (("--id-column", columns.id), ("--text-column", columns.text)):
        if column not in names:
            raise DocumentError(
                f"the table has no column {column!r}; name one of {names[:12]} with {option}"
            )
