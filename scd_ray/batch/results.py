"""Define the columns of the results table, and convert its parts to and from Parquet."""

import base64
import json
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

STATUS_SCHEMA = pa.schema({"status": pa.string(), "error": pa.string(), "model": pa.string()})
_BOOKKEEPING = pa.schema(
    {
        "solution": pa.string(),
        "file": pa.string(),
        "row": pa.int64(),
        "unreadable": pa.string(),  # why the row is an earlier run's, kept as it was
        # What the next run needs, to tell whether the row can be reused.
        "solution_size": pa.int64(),
        "file_version": pa.string(),
        "document_version": pa.string(),
        "settings_version": pa.string(),
        "will_retry": pa.bool_(),
        "run": pa.string(),
    }
)
_INTEGER = re.compile(r"0|-?[1-9]\d{0,17}")
# This excludes 1.10, which as a number would be the same as 1.1.
_DECIMAL = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.(?:0|\d*[1-9]))?")
_ROW_GROUP_ROWS = 100_000


def results_schema(answer: pa.Schema) -> pa.Schema:
    """Return the columns that every part has, given those of one command's answer."""
    return pa.schema([("document", pa.string()), *STATUS_SCHEMA, *answer, *_BOOKKEEPING])


def status_columns(outcome: object, model: str) -> dict[str, Any]:
    """Return a row's `status`, `error` and `model`, given an answer or an exception."""
    if isinstance(outcome, Exception):
        error = str(outcome).encode(errors="backslashreplace").decode()
        return {"status": "failed", "error": error, "model": model}
    return {"status": "scored", "model": model}


def typed_column(values: Sequence[Any], are_cells: bool) -> pa.Array:
    """Return an input's values as a column of their own type, to join back without a cast.

    `are_cells` says that the values are untyped text, as in a CSV file. Those become numbers only
    if all of them would be written back the same.
    """
    if are_cells:
        given = [value for value in values if value is not None]
        if all(map(_INTEGER.fullmatch, given)):
            return pa.array([None if value is None else int(value) for value in values])
        if all(map(_is_exact_as_float, given)):
            return pa.array([None if value is None else float(value) for value in values])
    try:
        array = pa.array(values)
        to_parquet(pa.table([array[:1]], ["writable"]))  # Parquet cannot store every Arrow type
    except (pa.ArrowException, OverflowError, UnicodeError):
        return pa.array(map(_as_text, values), pa.string())
    return array


def unify_schemas(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Return a schema with the columns of all these. One whose types conflict becomes text."""
    fields: dict[str, pa.Field] = {}
    for field in chain.from_iterable(schemas):
        both = [pa.schema([fields.get(field.name, field)]), pa.schema([field])]
        try:
            fields[field.name] = pa.unify_schemas(both, promote_options="permissive")[0]
        except pa.ArrowException:
            fields[field.name] = field.with_type(pa.string())
    return pa.schema(fields.values())


def conform_to_schema(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """Cast a table to a schema. A column that it lacks, as an old release's may, is null."""
    columns = []
    for field in schema:
        column = table[field.name] if field.name in table.column_names else pa.nulls(len(table))
        try:
            columns.append(column.cast(field.type, safe=False))
        except pa.ArrowException:
            columns.append(pa.array(map(_as_text, column.to_pylist()), pa.string()))
    return pa.table(columns, schema=schema)


def schema_to_text(schema: pa.Schema) -> str:
    """Encode a schema as text that a JSON file can hold."""
    return base64.b64encode(schema.serialize()).decode()


def schema_from_text(text: str) -> pa.Schema:
    """Decode a schema that `schema_to_text` encoded."""
    return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(text)))


def to_parquet(table: pa.Table) -> bytes:
    """Return a table as the bytes of a Parquet file."""
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", row_group_size=_ROW_GROUP_ROWS)
    return bytes(sink.getvalue())


def from_parquet(data: bytes) -> pa.Table:
    """Return the table in the bytes of a Parquet file."""
    return pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)


def _is_exact_as_float(cell: str) -> bool:
    """Tell whether a cell is a decimal number that loses no digit as a float."""
    return bool(_DECIMAL.fullmatch(cell)) and Decimal(repr(float(cell))) == Decimal(cell)


def _as_text(value: Any) -> str | None:
    """Return a value as valid UTF-8 text, using JSON for one that is not a string."""
    if value is None:
        return None
    text = value if isinstance(value, str) else json.dumps(value, default=str)
    return text.encode(errors="backslashreplace").decode()
