"""Corpora kept as tables, a document to a row. They are streamed, so any size fits in memory."""

import io
from collections.abc import Iterator

import pyarrow as pa

from scd_ray.documents.formats import COMPRESSIONS, ending_of, table_format
from scd_ray.documents.parquet_rows import parquet_rows
from scd_ray.documents.rows import Columns, Row
from scd_ray.documents.text_rows import delimited_rows, json_rows
from scd_ray.errors import DocumentError
from scd_ray.storage import Folder


def rows_of(folder: Folder, name: str, columns: Columns) -> Iterator[Row]:
    """Yield the rows up to any damage, and then raise a DocumentError."""
    kind = table_format(name)
    if kind is None:
        raise DocumentError("the table is packed in a way that cannot be read; use gzip or zstd")
    with folder.open(name) as stream:
        try:
            if kind == "parquet":
                yield from parquet_rows(stream, columns)
                return
            if codec := COMPRESSIONS.get(ending_of(name)):
                stream = io.BufferedReader(pa.CompressedInputStream(stream, codec), 1 << 20)
            read = delimited_rows if kind in ("csv", "tsv") else json_rows
            yield from read(stream, columns)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise DocumentError("the table is cut off or damaged") from error
