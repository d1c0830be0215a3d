"""The rows of a Parquet file, whose few bytes may stand for any amount of text."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from scd_ray.documents.rows import MOST_ROW_BYTES, Columns, Row, too_large
from scd_ray.errors import DocumentError

_BATCH_BYTES, _MOST_BATCH_ROWS = 8_000_000, 2000
_SMALL_CHUNK = 128_000_000  # bytes of a column in one row group, unpacked
_SUSPECT_CHUNK, _SUSPECT_RATIO = 500_000_000, 500


def parquet_rows(stream: BinaryIO, columns: Columns) -> Iterator[Row]:
    file = pq.ParquetFile(stream)
    paths = [_path(name, file.schema_arrow) for name in columns.names]
    columns.require([bool(path) for path in paths], file.schema_arrow.names)
    wanted = list(
        dict.fromkeys(name for name, path in zip(columns.names, paths, strict=True) if path)
    )
    for number in range(file.num_row_groups):
        group = file.metadata.row_group(number)
        chunks = [group.column(at) for at in range(group.num_columns)]
        chunks = [c for c in chunks if f"{c.path_in_schema}.".startswith(f"{columns.text}.")]
        size = sum(chunk.total_uncompressed_size for chunk in chunks)
        packed = sum(chunk.total_compressed_size for chunk in chunks)
        if size > max(_SUSPECT_CHUNK, _SUSPECT_RATIO * packed):
            raise DocumentError(f"too large: {packed:,} bytes of the table unpack to {size:,}")
        # Read as a dictionary, a text that many rows repeat is held once. Only a large chunk that
        # is packed like ordinary text is sure to repeat little.
        as_dictionary = size <= _SMALL_CHUNK or size > 20 * packed
        reader = pq.ParquetFile(
            stream,
            metadata=file.metadata,
            read_dictionary=[
                c.path_in_schema for c in chunks if as_dictionary and c.has_dictionary_page
            ],
            buffer_size=1 << 20,
            pre_buffer=False,
        )
        rows = min(_MOST_BATCH_ROWS, _BATCH_BYTES * group.num_rows // (size + 1) + 1)
        for batch in reader.iter_batches(
            65_536 if as_dictionary else rows, [number], wanted, use_threads=False
        ):
            for start in range(0, len(batch), rows):
                yield from _rows(batch.slice(start, rows), paths)


def _path(name: str, schema: pa.Schema) -> list[str]:
    """Give the fields that lead to a column, or none if it is missing."""
    if name in schema.names:
        return [name]
    kind: Any = pa.struct(schema)
    for part in name.split("."):
        if not pa.types.is_struct(kind) or kind.get_field_index(part) < 0:
            return []
        kind = kind.field(part).type
    return name.split(".")


def _rows(batch: pa.RecordBatch, paths: list[list[str]]) -> Iterator[Row]:
    def column(path: list[str]) -> pa.Array:
        if not path:
            return pa.nulls(len(batch))
        return pc.struct_field(batch[path[0]], path[1:]) if path[1:] else batch[path[0]]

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
        for row, size in zip(
            pc.list_parent_indices(texts).to_pylist(), _sizes(texts.flatten()), strict=False
        ):
            sizes[row] += size
        return sizes
    try:
        return list(pc.binary_length(texts).fill_null(0).to_pylist())
    except pa.ArrowNotImplementedError:  # no text at all, which each row will say
        return [0] * len(texts)
