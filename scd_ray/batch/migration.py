"""Move stored rows into other shards: from an output of format 1, or as a corpus grows."""

from collections import defaultdict

import pyarrow as pa

from scd_ray.batch.job import Job
from scd_ray.batch.journal import JOURNAL
from scd_ray.batch.names import RESULTS, STATE_FOLDER, bucket_of, file_stem, row_stem
from scd_ray.batch.output import FORMAT, State
from scd_ray.batch.results import conformed, from_parquet, results_schema, to_parquet
from scd_ray.batch.sharding import SolutionOwners
from scd_ray.batch.shards import FILES, Shard, solution_folder
from scd_ray.documents.formats import table_format
from scd_ray.storage import LocalFolder

_OLD_CLAIMS, _OLD_RESULTS = f"{STATE_FOLDER}/claims.parquet", f"{STATE_FOLDER}/results-1.parquet"


def migrate_format_1(job: Job, state: State, shard_counts: dict[str, int]) -> None:
    """Format 1 had one file of results, one of claims, and a journal of a broken-off run's rows.

    Its files go only once the state says format 2, so this can be repeated after a kill.
    """
    output, folder = job.output, job.output.folder
    if folder.entry(RESULTS):  # in the way of the folder that takes its name
        folder.write(_OLD_RESULTS, to_parquet(output.table(RESULTS)))
        if isinstance(folder, LocalFolder):
            folder.replace_by_folder(RESULTS)
        else:
            folder.delete(RESULTS)
    journal = [entry.name for entry in folder.entries(JOURNAL) if entry.name.endswith(".parquet")]
    tables = [output.table(_OLD_RESULTS), *(_unless_torn(folder.read(name)) for name in journal)]
    schema = results_schema(job.question.schema)
    rows = pa.concat_tables([schema.empty_table(), *(conformed(t, schema) for t in tables if t)])
    claims = output.table(_OLD_CLAIMS)
    claimed = {claim["document"]: claim for claim in claims.to_pylist()} if claims else {}

    by_table: dict[str, dict[str, int]] = defaultdict(dict)
    columns = (rows[name].to_pylist() for name in ("document", "file", "run"))
    for at, (document, file, run) in enumerate(zip(*columns, strict=True)):
        # The row of the run that holds the claim is the one that matches the solution.
        own = by_table[file if table_format(file) else FILES]
        if document not in own or claimed.get(document, {}).get("run") == run:
            own[document] = at
    counts = dict.fromkeys([FILES, *by_table], 1) | shard_counts
    claims_by_shard = defaultdict(set)
    for table, places in by_table.items():
        _write_parts(job, table, counts[table], rows.take(list(places.values())))
        for document in places:
            shard = _shard_of(job, table, counts[table], document)
            claims_by_shard[shard].add(claimed.pop(document, {}).get("solution"))
    owners = SolutionOwners(job, counts)
    for solution in filter(None, (claim["solution"] for claim in claimed.values())):  # with no row
        claims_by_shard[owners.of(solution) or Shard(FILES, counts[FILES], 0)].add(solution)
    for shard, solutions in claims_by_shard.items():
        output.write_claims(shard, solutions - {None})
    state.format, state.shard_counts = FORMAT, counts
    output.write_state(state)
    folder.each(folder.delete, [*journal, _OLD_CLAIMS, _OLD_RESULTS])


def divide_further(job: Job, state: State, table: str, count: int) -> None:
    """Split each shard of a table, or of the files. Each new shard draws on one old one."""
    output, old_count = job.output, state.shard_counts[table]
    old = [Shard(table, old_count, number) for number in range(old_count)]
    for shard in old:
        if (part := output.part(shard)) is not None:
            _write_parts(job, table, count, part)
        claims = defaultdict(set)
        for solution in output.claims(shard):
            claims[bucket_of(solution.removesuffix(".json")) % count].add(solution)
        for number, solutions in claims.items():
            output.write_claims(Shard(table, count, number), solutions)
    state.shard_counts[table] = count
    output.write_state(state)
    for shard in old:
        output.forget(shard)


def _write_parts(job: Job, table: str, count: int, rows: pa.Table) -> None:
    places = defaultdict(list)
    for at, document in enumerate(rows["document"].to_pylist()):
        places[_shard_of(job, table, count, document)].append(at)
    for shard, own in places.items():
        job.output.write_part(shard, rows.take(own))


def _shard_of(job: Job, table: str, count: int, document: str) -> Shard:
    stem = row_stem(solution_folder(job.corpus, table), document) if table else file_stem(document)
    return Shard(table, count, bucket_of(stem) % count)


def _unless_torn(data: bytes) -> pa.Table | None:
    try:
        return from_parquet(data)
    except (pa.ArrowException, OSError):
        return None
