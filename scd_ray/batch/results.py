"""The results table: its columns, and its parts as Parquet files."""

import base64
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

STATUS = pa.schema({"status": pa.string(), "error": pa.string(), "model": pa.string()})
_BOOKKEEPING = pa.schema(
    {
        "solution": pa.string(),
        "file": pa.string(),
        "row": pa.int64(),
        "unreadable": pa.string(),  # why the row is an earlier run's, kept as it was
        # What the next run needs, to tell whether the row still holds.
        "solution_size": pa.int64(),
        "file_version": pa.string(),
        "document_version": pa.string(),
        "settings_version": pa.string(),
        "will_retry": pa.bool_(),
        "run": pa.string(),
    }
)
_INTEGER, _DECIMAL = (
    re.compile(r"0|-?[1-9]\d{0,17}"),
    re.compile(
        r"-?(?:0|[1-9]\d{0,14})(?:\.(?:0|\d*[1-9]))?"
    ),  # not 1.10, which 1.1 would stand for
)


def results_schema(answer: pa.Schema) -> pa.Schema:
    """Give the columns of every part, around those of one command's answer."""
    return pa.schema([("document", pa.string()), *STATUS, *answer, *_BOOKKEEPING])


def status_of(outcome: object, model: str) -> dict[str, Any]:
    if isinstance(outcome, Exception):
        error = str(outcome).encode(errors="backslashreplace").decode()
        return {"status": "failed", "error": error, "model": model}
    return {"status": "scored", "model": model}


def kept_column(values: Sequence[Any], are_cells: bool) -> pa.Array:
    """Give an input's values their own type, so that the results join back without a cast.

    Cells of a spreadsheet become numbers only if all of them would be written back the same.
    """
    given = [value for value in values if value is not None]
    for pattern, kind in ((_INTEGER, int), (_DECIMAL, float)) if are_cells else ():
        if all(pattern.fullmatch(value) for value in given):
            return pa.array([None if value is None else kind(value) for value in values])
    try:
        array = pa.array(values)
        to_parquet(pa.table([array[:1]], ["writable"]))
    except (pa.ArrowException, OverflowError, UnicodeError):
        return pa.array(map(_as_text, values), pa.string())
    return array


def unified(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Give each column a type that holds all its values: text, where they are of two kinds."""
    fields: dict[str, pa.Field] = {}
    for field in (field for schema in schemas for field in schema):
        both = [pa.schema([fields.get(field.name, field)]), pa.schema([field])]
        try:
            fields[field.name] = pa.unify_schemas(both, promote_options="permissive")[0]
        except pa.ArrowException:
            fields[field.name] = field.with_type(pa.string())
    return pa.schema(fields.values())


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """Give the table these columns. One that it lacks, as an earlier release's may, is empty."""
    columns = []
    for field in schema:
        column = table[field.name] if field.name in table.column_names else pa.nulls(len(table))
        try:
            columns.append(column.cast(field.type, safe=False))
        except pa.ArrowException:
            columns.append(pa.array(map(_as_text, column.to_pylist()), pa.string()))
    return pa.table(columns, schema=schema)


def schema_to_text(schema: pa.Schema) -> str:
    return base64.b64encode(schema.serialize()).decode()


def schema_from_text(text: str) -> pa.Schema:
    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(text)))


def to_parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", row_group_size=100_000)
    return bytes(sink.getvalue())


def from_parquet(data: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)


def _as_text(value: Any) -> str | None:
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, default=str)
    return text.encode(errors="backslashreplace").decode()
