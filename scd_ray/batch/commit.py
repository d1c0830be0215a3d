"""Put a shard's rows together, and commit them as its part of the results."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from scd_ray.batch.items import Item, RowItem
from scd_ray.batch.job import Job
from scd_ray.batch.journal import Journal
from scd_ray.batch.plan import Earlier, Plan
from scd_ray.batch.results import conformed, kept_column, schema_to_text, status_of, unified
from scd_ray.batch.shards import Record, Task, solutions_digest
from scd_ray.documents.corpus import printable
from scd_ray.documents.formats import is_surely_a_table, table_format
from scd_ray.documents.rows import MissingColumnError

FAILURES_SHOWN = 10


class ShardRows:
    """The rows that a shard has stored or made, and which of them stands for each document."""

    def __init__(self, schema: pa.Schema, part: pa.Table | None, journal: list[pa.Table]) -> None:
        self.schema, self.part = schema, schema.empty_table() if part is None else part
        self._tables = [conformed(table, schema) for table in (self.part, *journal)]
        self._count = self.stored = sum(map(len, self._tables))
        self.chosen: dict[str, int | None] = {}  # each listed document's row, in the input's order
        self.unreadable: dict[str, str] = {}
        # Of each listed document: a file's version, or a row's number, id and kept values.
        self.facts: list[Any] = []

    def earlier(self) -> dict[str, Earlier]:
        stored = pa.concat_tables(self._tables)
        columns = (stored[name].to_pylist() for name in Earlier._fields[1:])
        rows = map(Earlier, range(len(stored)), *columns)
        return dict(zip(stored["document"].to_pylist(), rows, strict=True))

    def note_listed(self, item: Item, row: Earlier | None) -> None:
        self.chosen[item.name] = row.row if row else None
        self.facts.append(
            (item.number, item.row.id, item.row.kept)
            if isinstance(item, RowItem)
            else item.entry.version
        )

    def add(self, rows: pa.Table) -> None:
        self.chosen.update(
            (name, at) for at, name in enumerate(rows["document"].to_pylist(), self._count)
        )
        self._tables.append(rows)
        self._count += len(rows)

    def keep(self, document: str, row: Earlier, reason: str) -> None:
        self.chosen[document], self.unreadable[document] = row.row, reason

    def take(self, rows: Sequence[int | None]) -> pa.Table:
        return pa.concat_tables(self._tables).take(pa.array(rows, pa.int64()))


def commit(
    job: Job, task: Task, plan: Plan, rows: ShardRows, journal: Journal, damage: Exception | None
) -> Record:
    """Write in an order that a kill at any point leaves safe. The record comes last."""
    shard, output = task.shard, job.output
    is_no_table = (
        isinstance(damage, MissingColumnError)
        and not is_surely_a_table(shard.table)
        and not job.corpus.is_named_alone(shard.table)
        and not any(row.status == "scored" for row in plan.earlier.values())
    )
    damage = None if is_no_table else damage
    listed = _listed_rows(job, task, rows)
    kept = _kept_rows(job, task, plan, rows, damage)
    tables = [listed, *[kept] * bool(len(kept))]
    if damage and shard.number == 0:
        tables.append(_failed_table(job, task, plan, rows.schema, damage))
    schema = unified(table.schema for table in tables)
    results = pa.concat_tables(conformed(table, schema) for table in tables)
    results = _without_lost_solutions(results, plan, rows)

    in_use = set(results["solution"].drop_null().to_pylist())
    stale = plan.solutions_to_delete(in_use)
    part_size = output.write_part(shard, results)
    output.folder.each(output.folder.delete, stale)
    if in_use or stale:
        output.write_claims(shard, in_use)
    for solution in stale:
        plan.present.pop(solution, None)
    record = _record(job, task, plan, rows, results, damage)
    record.part_size, record.is_no_table = part_size, is_no_table
    record.kept_columns = schema_to_text(pa.schema(list(schema)[len(rows.schema) :]))
    journal.clear()
    output.write_record(shard, record)
    return record


def _listed_rows(job: Job, task: Task, rows: ShardRows) -> pa.Table:
    """Give the rows of the listed documents, with today's place, id and kept columns."""
    columns, table = job.corpus.columns, printable(task.shard.table)
    names, results = list(rows.chosen), rows.take(list(rows.chosen.values()))
    reasons = (
        [rows.unreadable.get(name) for name in names] if rows.unreadable else [None] * len(names)
    )
    today: dict[str, Any] = {
        "file": [table] * len(names) if table else names,
        "unreadable": reasons,
    }
    extra = {}
    are_cells = table_format(table) in ("csv", "tsv")
    if table:
        today["row"] = [number for number, _, _ in rows.facts]
        extra[columns.id_name] = kept_column([id_ for _, id_, _ in rows.facts], are_cells)
    else:
        pairs = zip(rows.facts, reasons, strict=True)
        today["file_version"] = [None if reason else version for version, reason in pairs]
    for at, name in enumerate(columns.kept):
        values = [kept[at] if kept else None for _, _, kept in rows.facts] if table else []
        if any(value is not None for value in values):
            extra[name] = kept_column(values, are_cells)
        else:
            extra[name] = kept_column([_partition_key(file, name) for file in today["file"]], True)
    for name, values in today.items():
        results = _with_column(results, name, values)
    for name, column in extra.items():
        results = results.append_column(
            f"input_{name}" if name in rows.schema.names else name, column
        )
    return results


def _kept_rows(
    job: Job, task: Task, plan: Plan, rows: ShardRows, damage: Exception | None
) -> pa.Table:
    """Give the rows of the documents that are not listed, but are not gone either."""
    reason = str(damage) if damage else task.reason_to_keep
    why = (lambda _: reason) if task.shard.table else job.corpus.why_out_of_reach
    reasons = plan.unlisted_to_keep(rows.chosen.__contains__, why)
    rows.unreadable |= reasons
    places = [plan.earlier[document].row for document in reasons]
    kept = _with_column(rows.take(places), "unreadable", list(reasons.values()))
    kept = _with_column(kept, "file", [printable(task.shard.table) or name for name in reasons])
    in_part = pa.array([at if at < len(rows.part) else None for at in places], pa.int64())
    for name in (name for name in rows.part.column_names if name not in rows.schema.names):
        kept = kept.append_column(name, rows.part[name].take(in_part))
    return kept


def _failed_table(
    job: Job, task: Task, plan: Plan, schema: pa.Schema, damage: Exception
) -> pa.Table:
    name = printable(task.shard.table)
    row = status_of(damage, job.question.model.name)
    earlier = plan.earlier.get(name)
    run = earlier.run if earlier and earlier.error == row["error"] else job.run
    row |= {"document": name, "file": name, "will_retry": True, "run": run}
    return pa.Table.from_pylist([row], schema)


def _without_lost_solutions(results: pa.Table, plan: Plan, rows: ShardRows) -> pa.Table:
    if not rows.unreadable:
        return results
    pairs = list(zip(results["document"].to_pylist(), results["solution"].to_pylist(), strict=True))
    others = {solution for document, solution in pairs if document not in rows.unreadable}
    solutions = [
        plan.solution_to_keep(document, others)
        if solution and document in rows.unreadable
        else solution
        for document, solution in pairs
    ]
    return _with_column(results, "solution", solutions)


def _record(
    job: Job, task: Task, plan: Plan, rows: ShardRows, results: pa.Table, damage: Exception | None
) -> Record:
    def count(column: str, value: object) -> int:
        return int(pc.sum(pc.equal(results[column], value)).as_py() or 0)

    failed = results.select(["document", "error", "run"]).filter(pc.is_valid(results["error"]))
    new = failed.filter(pc.is_in(failed["run"], pa.array(job.unfinished_runs)))
    reported = {row["document"]: row["error"] for row in new[:FAILURES_SHOWN].to_pylist()}
    if task.shard.table and (reason := damage or (rows.unreadable and task.reason_to_keep)):
        reported[printable(task.shard.table)] = str(reason)
    elif rows.unreadable:
        reported |= dict(list(rows.unreadable.items())[:FAILURES_SHOWN])
    processed = sum(
        at is not None and (at >= rows.stored or plan.earlier[name].run == job.run)
        for name, at in rows.chosen.items()
    )
    stored = rows.part["document"]
    return Record(
        signature=task.signature,
        settings=job.settings_version,
        size=task.size,
        solutions=solutions_digest(plan.present),
        part_size=0,
        run=job.run,
        will_retry=bool(damage or rows.unreadable or count("will_retry", True)),
        counts={
            "documents": len(results),
            "scored": count("status", "scored"),
            "failed": len(failed),
            "flagged": count("verdict", str(job.question.flag)),
            "inconclusive": count("verdict", "inconclusive"),
            "unreadable": len(rows.unreadable) + bool(damage and task.shard.number == 0),
        },
        changes={
            "processed": processed,
            "new_failures": len(new),
            "removed": pc.index_in(stored, results["document"].combine_chunks()).null_count,
        },
        failures=reported,
        kept_columns="",
    )


def _with_column(table: pa.Table, name: str, values: list[Any]) -> pa.Table:
    at = table.schema.get_field_index(name)
    return table.set_column(at, name, pa.array(values, table.schema.field(at).type))


def _partition_key(path: str, name: str) -> str | None:
    """Find a value in a folder's name, as in year=2024/part-0.parquet."""
    pairs = (folder.partition("=") for folder in path.split("/")[:-1])
    value = next((unquote(value) for key, _, value in pairs if key == name), None)
    return None if value == "__HIVE_DEFAULT_PARTITION__" else value
