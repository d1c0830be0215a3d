"""Read corpora kept as tables, a document to a row. They are streamed, so any size will do."""

import io
from collections.abc import Iterator

import pyarrow as pa

from scd_ray.documents.formats import COMPRESSIONS, ending_of, table_format
from scd_ray.documents.parquet_rows import parquet_rows
from scd_ray.documents.rows import TABLE_DAMAGED, Columns, Row
from scd_ray.documents.text_rows import delimited_rows, json_rows
from scd_ray.errors import DocumentError
from scd_ray.storage import Folder

_BUFFER_BYTES = 1 << 20


def rows_of(folder: Folder, name: str, columns: Columns) -> Iterator[Row]:
    """Yield the rows of a table in any supported format.

    A damaged table yields its rows up to the damage, and then raises a DocumentError.
    """
    kind = table_format(name)
    if kind is None:
        raise DocumentError("the table is packed in a way that cannot be read; use gzip or zstd")
    with folder.open(name) as stream:
        try:
            if kind == "parquet":
                yield from parquet_rows(stream, columns)
                return
            if codec := COMPRESSIONS.get(ending_of(name)):
                stream = io.BufferedReader(pa.CompressedInputStream(stream, codec), _BUFFER_BYTES)
            read = delimited_rows if kind in ("csv", "tsv") else json_rows
            yield from read(stream, columns)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise DocumentError(TABLE_DAMAGED) from error
