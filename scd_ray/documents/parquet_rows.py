"""Read the rows of a Parquet file in bounded memory, however much text it unpacks to."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from scd_ray.documents.rows import MOST_ROW_BYTES, Columns, Row, too_large
from scd_ray.errors import DocumentError

_BATCH_BYTES = 8_000_000  # of text that is turned into rows at a time
_MOST_BATCH_ROWS = 2000
_DICTIONARY_BATCH_ROWS = 65_536  # of a dictionary, whose rows are only numbers
_BUFFER_BYTES = 1 << 20
# A column chunk is one column of one row group. These are its unpacked size in bytes, and the
# ratio of that to its packed size.
_SMALL_CHUNK_BYTES = 128_000_000
_ORDINARY_TEXT_RATIO = 20
_SUSPECT_CHUNK_BYTES = 500_000_000
_SUSPECT_RATIO = 500


def parquet_rows(stream: BinaryIO, columns: Columns) -> Iterator[Row]:
    """Yield the rows of a Parquet file, reading only the columns that are needed."""
    file = pq.ParquetFile(stream)
    paths = [_field_path(name, file.schema_arrow) for name in columns.names]
    columns.require([bool(path) for path in paths], file.schema_arrow.names)
    present = [name for name, path in zip(columns.names, paths, strict=True) if path]
    wanted = list(dict.fromkeys(present))
    for number in range(file.num_row_groups):
        for batch in _batches(stream, file.metadata, number, wanted, columns.text):
            yield from _rows(batch, paths)


def _batches(
    stream: BinaryIO, metadata: pq.FileMetaData, number: int, wanted: list[str], text_column: str
) -> Iterator[pa.RecordBatch]:
    """Yield one row group in small batches, or refuse it if its text unpacks to far too much."""
    group = metadata.row_group(number)
    chunks = [group.column(at) for at in range(group.num_columns)]
    text_chunks = [c for c in chunks if f"{c.path_in_schema}.".startswith(f"{text_column}.")]
    size = sum(chunk.total_uncompressed_size for chunk in text_chunks)
    packed = sum(chunk.total_compressed_size for chunk in text_chunks)
    if size > max(_SUSPECT_CHUNK_BYTES, _SUSPECT_RATIO * packed):
        raise DocumentError(f"too large: {packed:,} bytes of the table unpack to {size:,}")
    batch_rows = min(_MOST_BATCH_ROWS, _BATCH_BYTES * group.num_rows // (size + 1) + 1)
    # Read as a dictionary, a text that many rows repeat is held once. Only a large chunk that
    # is packed like ordinary text is sure to repeat little.
    if size <= _SMALL_CHUNK_BYTES or size > _ORDINARY_TEXT_RATIO * packed:
        dictionaries = [chunk.path_in_schema for chunk in text_chunks if chunk.has_dictionary_page]
        rows_per_read = _DICTIONARY_BATCH_ROWS
    else:
        dictionaries = []
        rows_per_read = batch_rows
    reader = pq.ParquetFile(
        stream,
        metadata=metadata,
        read_dictionary=dictionaries,
        buffer_size=_BUFFER_BYTES,
        pre_buffer=False,
    )
    for batch in reader.iter_batches(rows_per_read, [number], wanted, use_threads=False):
        for start in range(0, len(batch), batch_rows):
            yield batch.slice(start, batch_rows)


def _field_path(name: str, schema: pa.Schema) -> list[str]:
    """Return the names of the nested fields that lead to a column, or none if it is missing."""
    if name in schema.names:
        return [name]
    kind: Any = pa.struct(schema)
    for part in name.split("."):
        if not pa.types.is_struct(kind) or kind.get_field_index(part) < 0:
            return []
        kind = kind.field(part).type
    return name.split(".")


def _rows(batch: pa.RecordBatch, paths: list[list[str]]) -> Iterator[Row]:
    """Yield a batch's rows. A text that is over the limit is never copied out of the batch."""

    def column(path: list[str]) -> pa.Array:
        if not path:
            return pa.nulls(len(batch))
        name, *fields = path
        return pc.struct_field(batch[name], fields) if fields else batch[name]

    ids, texts, *others = map(column, paths)
    values = (array.to_pylist() for array in (ids, *others))
    for scalar, size, id_, author, *kept in zip(texts, _sizes(texts), *values, strict=False):
        if size > MOST_ROW_BYTES:
            yield Row(id_, None, author, tuple(kept), too_large(size))
        else:
            yield Row(id_, scalar.as_py(), author, tuple(kept))


def _sizes(texts: pa.Array) -> list[int]:
    """Measure each row's text in bytes, without copying it."""
    if pa.types.is_dictionary(texts.type):
        return list(pc.binary_length(texts.dictionary).take(texts.indices).fill_null(0).to_pylist())
    if pa.types.is_list(texts.type) or pa.types.is_large_list(texts.type):
        sizes = [0] * len(texts)
        row_of_paragraph = pc.list_parent_indices(texts).to_pylist()
        for row, size in zip(row_of_paragraph, _sizes(texts.flatten()), strict=False):
            sizes[row] += size
        return sizes
    try:
        return list(pc.binary_length(texts).fill_null(0).to_pylist())
    except pa.ArrowNotImplementedError:  # the column is not text, so each row will fail later
        return [0] * len(texts)
