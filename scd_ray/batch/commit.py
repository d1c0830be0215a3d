"""Put a shard's rows together, and commit them as its part of the results."""

from itertools import islice
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from scd_ray.batch.job import Job
from scd_ray.batch.journal import Journal
from scd_ray.batch.names import printable
from scd_ray.batch.plan import Plan
from scd_ray.batch.results import (
    conform_to_schema,
    schema_to_text,
    status_columns,
    typed_column,
    unify_schemas,
)
from scd_ray.batch.shard_rows import ShardRows
from scd_ray.batch.shards import ShardRecord, Task, solutions_digest
from scd_ray.documents.formats import is_surely_a_table, table_format
from scd_ray.documents.rows import MissingColumnError

FAILURES_SHOWN = 10


def commit(
    job: Job,
    task: Task,
    plan: Plan,
    rows: ShardRows,
    journal: Journal,
    table_error: Exception | None,
) -> ShardRecord:
    """Store a shard's part of the results, delete its stale solutions, and return its record.

    `table_error` is what stopped the reading of the shard's table, if anything did. The order of
    the writes makes a kill at any point safe: the record comes last.
    """
    shard, output = task.shard, job.output
    is_no_table = _is_no_table(job, task, plan, table_error)
    if is_no_table:
        table_error = None
    results = _assemble_part(job, task, plan, rows, table_error)

    in_use = set(results["solution"].drop_null().to_pylist())
    stale = plan.solutions_to_delete(in_use)
    part_size = output.write_part(shard, results)
    output.folder.each(output.folder.delete, stale)
    if in_use or stale:
        output.write_claims(shard, in_use)
    for solution in stale:
        plan.solution_sizes.pop(solution, None)
    record = _make_record(job, task, plan, rows, results, table_error)
    record.part_size = part_size
    record.is_no_table = is_no_table
    journal.clear()
    output.write_record(shard, record)
    return record


def _is_no_table(job: Job, task: Task, plan: Plan, table_error: Exception | None) -> bool:
    """Tell whether the shard's file is some other CSV or JSON file, and so is not a failure."""
    return (
        isinstance(table_error, MissingColumnError)
        and not is_surely_a_table(task.shard.table)
        and not job.corpus.is_named_alone(task.shard.table)
        and not any(row.status == "scored" for row in plan.stored_rows.values())
    )


def _assemble_part(
    job: Job, task: Task, plan: Plan, rows: ShardRows, table_error: Exception | None
) -> pa.Table:
    """Return all the rows that the shard's part is to hold."""
    tables = [_listed_rows(job, task, rows)]
    unlisted = _unlisted_rows(job, task, plan, rows, table_error)
    if len(unlisted):
        tables.append(unlisted)
    if table_error and task.shard.number == 0:  # every shard of the table meets the same error
        tables.append(_row_for_failed_table(job, task, plan, rows.schema, table_error))
    schema = unify_schemas(table.schema for table in tables)
    results = pa.concat_tables(conform_to_schema(table, schema) for table in tables)
    return _without_lost_solutions(results, plan, rows)


def _listed_rows(job: Job, task: Task, rows: ShardRows) -> pa.Table:
    """Return the rows of the listed documents, updated with where they now are in the input."""
    documents = list(rows.positions)
    results = rows.take(list(rows.positions.values()))
    reasons = [rows.unreadable.get(document) for document in documents]
    results = _with_column(results, "unreadable", reasons)
    if task.shard.table:
        files = [printable(task.shard.table)] * len(documents)
        results = _with_column(results, "row", [row.number for row in rows.input_rows])
    else:
        files = documents
        # An unreadable file gets no version, so that the next run reads it again.
        pairs = zip(rows.file_versions, reasons, strict=True)
        versions = [None if reason else version for version, reason in pairs]
        results = _with_column(results, "file_version", versions)
    results = _with_column(results, "file", files)
    for name, column in _input_columns(job, task, rows, files).items():
        is_taken = name in rows.schema.names
        results = results.append_column(f"input_{name}" if is_taken else name, column)
    return results


def _input_columns(job: Job, task: Task, rows: ShardRows, files: list[str]) -> dict[str, pa.Array]:
    """Return the columns that the results copy from the input: the id, and the kept columns."""
    columns = job.corpus.columns
    are_cells = table_format(printable(task.shard.table)) in ("csv", "tsv")
    copied = {}
    if task.shard.table:
        copied[columns.id_name] = typed_column([row.id for row in rows.input_rows], are_cells)
    for index, name in enumerate(columns.kept):
        values = [row.kept[index] if row.kept else None for row in rows.input_rows]
        if any(value is not None for value in values):
            copied[name] = typed_column(values, are_cells)
        else:
            values = [_partition_value(file, name) for file in files]
            copied[name] = typed_column(values, are_cells=True)
    return copied


def _unlisted_rows(
    job: Job, task: Task, plan: Plan, rows: ShardRows, table_error: Exception | None
) -> pa.Table:
    """Return the rows of documents that are not listed but may exist, and mark them unreadable."""

    def why_unreachable(document: str) -> str | None:
        if not task.shard.table:
            return job.corpus.why_unreachable(document)
        return str(table_error) if table_error else task.reason_to_keep

    reasons = plan.unlisted_to_keep(lambda document: document in rows.positions, why_unreachable)
    rows.unreadable |= reasons
    positions = [plan.stored_rows[document].position for document in reasons]
    results = _with_column(rows.take(positions), "unreadable", list(reasons.values()))
    files = [printable(task.shard.table) or document for document in reasons]
    results = _with_column(results, "file", files)
    # Only the part has the columns copied from the input. A row from the journal gets nulls.
    in_part = pa.array([at if at < len(rows.part) else None for at in positions], pa.int64())
    for name in rows.part.column_names:
        if name not in rows.schema.names:
            results = results.append_column(name, rows.part[name].take(in_part))
    return results


def _row_for_failed_table(
    job: Job, task: Task, plan: Plan, schema: pa.Schema, table_error: Exception
) -> pa.Table:
    """Return one failed row that stands for a table that cannot be read."""
    name = printable(task.shard.table)
    row = status_columns(table_error, job.question.model.name)
    stored = plan.stored_rows.get(name)
    # A failure keeps the run in which it first appeared, so that it counts as new only once.
    run_id = stored.run if stored and stored.error == row["error"] else job.run_id
    row |= {"document": name, "file": name, "will_retry": True, "run": run_id}
    return pa.Table.from_pylist([row], schema)


def _without_lost_solutions(results: pa.Table, plan: Plan, rows: ShardRows) -> pa.Table:
    """Clear the solution of each unreadable document whose file may no longer match its row."""
    if not rows.unreadable:
        return results
    pairs = list(zip(results["document"].to_pylist(), results["solution"].to_pylist(), strict=True))
    used_by_others = {solution for document, solution in pairs if document not in rows.unreadable}
    solutions = []
    for document, solution in pairs:
        if solution and document in rows.unreadable:
            solution = plan.solution_to_keep(document, used_by_others)
        solutions.append(solution)
    return _with_column(results, "solution", solutions)


def _make_record(
    job: Job,
    task: Task,
    plan: Plan,
    rows: ShardRows,
    results: pa.Table,
    table_error: Exception | None,
) -> ShardRecord:
    """Count the shard's results and what this run changed. The caller sets the part's size."""

    def count(column: str, value: object) -> int:
        return int(pc.sum(pc.equal(results[column], value)).as_py() or 0)

    failed = results.select(["document", "error", "run"]).filter(pc.is_valid(results["error"]))
    new_failures = failed.filter(pc.is_in(failed["run"], pa.array(job.unfinished_runs)))
    unreadable = len(rows.unreadable)
    if table_error and task.shard.number == 0:
        unreadable += 1  # the table itself
    # A stored row counts too if this run wrote it to the journal, in an earlier attempt.
    processed = sum(
        position >= rows.stored_count or plan.stored_rows[document].run == job.run_id
        for document, position in rows.positions.items()
        if position is not None
    )
    removed = pc.index_in(rows.part["document"], results["document"].combine_chunks()).null_count
    input_columns = list(results.schema)[len(rows.schema) :]
    return ShardRecord(
        signature=task.signature,
        settings=job.settings_version,
        size=task.size,
        solutions=solutions_digest(plan.solution_sizes),
        part_size=0,
        run=job.run_id,
        will_retry=bool(table_error or rows.unreadable or count("will_retry", True)),
        counts={
            "documents": len(results),
            "scored": count("status", "scored"),
            "failed": len(failed),
            "flagged": count("verdict", str(job.question.flag)),
            "inconclusive": count("verdict", "inconclusive"),
            "unreadable": unreadable,
        },
        changes={"processed": processed, "new_failures": len(new_failures), "removed": removed},
        failures=_failures_to_report(task, rows, new_failures, table_error),
        kept_columns=schema_to_text(pa.schema(input_columns)),
    )


def _failures_to_report(
    task: Task, rows: ShardRows, new_failures: pa.Table, table_error: Exception | None
) -> dict[str, str]:
    """Return the first new failures and what cannot be read, each with its error."""
    failures = {row["document"]: row["error"] for row in new_failures[:FAILURES_SHOWN].to_pylist()}
    table = printable(task.shard.table)
    if table and table_error:
        failures[table] = str(table_error)
    elif table and rows.unreadable and task.reason_to_keep:
        failures[table] = task.reason_to_keep
    else:
        failures.update(islice(rows.unreadable.items(), FAILURES_SHOWN))
    return failures


def _with_column(table: pa.Table, name: str, values: list[Any]) -> pa.Table:
    """Return the table with new values in one of its columns."""
    index = table.schema.get_field_index(name)
    return table.set_column(index, name, pa.array(values, table.schema.field(index).type))


def _partition_value(path: str, name: str) -> str | None:
    """Return a column's value from a Hive-style folder name, as in year=2024/part-0.parquet."""
    for folder in path.split("/")[:-1]:
        key, _, quoted = folder.partition("=")
        if key == name:
            value = unquote(quoted)
            return None if value == "__HIVE_DEFAULT_PARTITION__" else value
    return None
