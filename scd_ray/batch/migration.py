"""Move stored rows into other shards: from an output of format 1, or as a corpus grows."""

from collections import defaultdict
from typing import Any

import pyarrow as pa

from scd_ray.batch.job import Job
from scd_ray.batch.journal import JOURNAL_FOLDER
from scd_ray.batch.names import RESULTS, STATE_FOLDER, file_stem, row_stem
from scd_ray.batch.output import FORMAT, Output, State
from scd_ray.batch.output_listing import SolutionOwners
from scd_ray.batch.results import conform_to_schema, from_parquet, results_schema, to_parquet
from scd_ray.batch.shards import FILES, Shard, solution_folder
from scd_ray.documents.formats import table_format
from scd_ray.storage import LocalFolder

_OLD_CLAIMS = f"{STATE_FOLDER}/claims.parquet"
_OLD_RESULTS = f"{STATE_FOLDER}/results-1.parquet"


def migrate_format_1(job: Job, state: State, shard_counts: dict[str, int]) -> None:
    """Divide the results and claims of an output of format 1 among shards.

    Format 1 had one file of results, one of claims, and a journal of an interrupted run's rows.
    Those files go only once the state says format 2, so this can be repeated after a kill.
    """
    output, folder = job.output, job.output.folder
    _move_old_results_aside(output)
    names = (entry.name for entry in folder.entries(JOURNAL_FOLDER))
    journal = [name for name in names if name.endswith(".parquet")]
    rows = _read_old_rows(job, journal)
    old_claims = output.read_table(_OLD_CLAIMS)
    claims = {claim["document"]: claim for claim in old_claims.to_pylist()} if old_claims else {}

    positions_by_table = _choose_rows(rows, claims)
    counts = dict.fromkeys([FILES, *positions_by_table], 1) | shard_counts
    claims_by_shard = defaultdict(set)
    for table, positions in positions_by_table.items():
        _write_parts(job, table, counts[table], rows.take(list(positions.values())))
        for document in positions:
            shard = _shard_of(job, table, counts[table], document)
            claims_by_shard[shard].add(claims.pop(document, {}).get("solution"))
    # The claims that are left have no row, so only their names can say where they belong.
    owners = SolutionOwners(job, counts)
    for claim in claims.values():
        if solution := claim["solution"]:
            shard = owners.shard_of(solution) or Shard(FILES, counts[FILES], 0)
            claims_by_shard[shard].add(solution)
    for shard, solutions in claims_by_shard.items():
        output.write_claims(shard, solutions - {None})

    state.format = FORMAT
    state.shard_counts = counts
    output.write_state(state)
    folder.each(folder.delete, [*journal, _OLD_CLAIMS, _OLD_RESULTS])


def _move_old_results_aside(output: Output) -> None:
    """Move format 1's file of results out of the way of the folder that takes its name."""
    folder = output.folder
    if not folder.entry(RESULTS):
        return
    folder.write(_OLD_RESULTS, to_parquet(output.read_table(RESULTS)))
    if isinstance(folder, LocalFolder):
        folder.replace_by_folder(RESULTS)
    else:
        folder.delete(RESULTS)


def _read_old_rows(job: Job, journal: list[str]) -> pa.Table:
    """Return the rows of format 1's results and of its journal's files, in the current schema."""
    tables = [job.output.read_table(_OLD_RESULTS)]
    tables += [_table_unless_damaged(job.output.folder.read(name)) for name in journal]
    schema = results_schema(job.question.schema)
    conformed = [conform_to_schema(table, schema) for table in tables if table]
    return pa.concat_tables([schema.empty_table(), *conformed])


def _choose_rows(rows: pa.Table, claims: dict[str, dict[str, Any]]) -> dict[str, dict[str, int]]:
    """Choose one row for each document, and return its position by table and by document."""
    positions_by_table: dict[str, dict[str, int]] = defaultdict(dict)
    columns = (rows[name].to_pylist() for name in ("document", "file", "run"))
    for position, (document, file, run_id) in enumerate(zip(*columns, strict=True)):
        positions = positions_by_table[file if table_format(file) else FILES]
        # The row of the run that holds the claim is the one that matches the solution.
        if document not in positions or claims.get(document, {}).get("run") == run_id:
            positions[document] = position
    return positions_by_table


def split_shards(job: Job, state: State, table: str, count: int) -> None:
    """Split the shards of a table, or of the files, into `count` shards.

    Both counts are powers of two, so each new shard draws on just one old one.
    """
    output = job.output
    old_count = state.shard_counts[table]
    old_shards = [Shard(table, old_count, number) for number in range(old_count)]
    for old in old_shards:
        if (part := output.read_part(old)) is not None:
            _write_parts(job, table, count, part)
        claims = defaultdict(set)
        for solution in output.read_claims(old):
            claims[Shard.for_stem(table, count, solution.removesuffix(".json"))].add(solution)
        for new, solutions in claims.items():
            output.write_claims(new, solutions)
    state.shard_counts[table] = count
    output.write_state(state)
    for old in old_shards:
        output.delete_shard(old)


def _write_parts(job: Job, table: str, count: int, rows: pa.Table) -> None:
    """Divide rows among the `count` shards of a table, and write each shard's part."""
    positions_by_shard = defaultdict(list)
    for position, document in enumerate(rows["document"].to_pylist()):
        positions_by_shard[_shard_of(job, table, count, document)].append(position)
    for shard, positions in positions_by_shard.items():
        job.output.write_part(shard, rows.take(positions))


def _shard_of(job: Job, table: str, count: int, document: str) -> Shard:
    """Return the one of a table's `count` shards that holds a document."""
    stem = row_stem(solution_folder(job.corpus, table), document) if table else file_stem(document)
    return Shard.for_stem(table, count, stem)


def _table_unless_damaged(data: bytes) -> pa.Table | None:
    try:
        return from_parquet(data)
    except (pa.ArrowException, OSError):
        return None
