"""The results table."""

from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from scd_ray.models.analysis import Analysis

ANALYSIS = pa.schema(
    {
        "verdict": pa.string(),
        "reason": pa.string(),
        "multi_author_probability": pa.float64(),
        "changes": pa.list_(pa.int8()),
        "change_probabilities": pa.list_(pa.float64()),
        "paragraph_authors": pa.list_(pa.int32()),
        "evidence": pa.list_(pa.string()),
        "paragraph_roles": pa.list_(pa.string()),
        "paragraph_spans": pa.list_(pa.list_(pa.int32())),
        "unjudged_share": pa.float64(),
        "notices": pa.list_(pa.string()),
    }
)
OUTCOME = pa.schema(
    [("status", pa.string()), ("error", pa.string()), ("model", pa.string()), *ANALYSIS]
)
SCHEMA = pa.schema(
    [
        ("document", pa.string()),
        *OUTCOME,
        ("solution", pa.string()),
        # What the next run needs, to tell whether the row still holds.
        ("file", pa.string()),
        ("document_version", pa.string()),
        ("settings_version", pa.string()),
        ("will_retry", pa.bool_()),
        ("run", pa.string()),
    ]
)


def outcome_row(outcome: Analysis | Exception, model: str) -> dict[str, Any]:
    if isinstance(outcome, Exception):
        return {
            "status": "failed",
            "error": str(outcome).encode(errors="backslashreplace").decode(),
            "model": model,
        }
    return {"status": "scored", "model": model} | {name: getattr(outcome, name) for name in _FIELDS}


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """Give the table these columns. One that an earlier release did not write is left empty."""
    columns = [
        table[name] if name in table.column_names else pa.nulls(len(table)) for name in schema.names
    ]
    return pa.table(columns, schema.names).cast(schema)


def to_parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd", row_group_size=100_000)
    return bytes(sink.getvalue())


def from_parquet(data: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)


_FIELDS = ANALYSIS.names
