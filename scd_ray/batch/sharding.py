"""Divide a listed corpus into shards, and find those that have work to do."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from scd_ray.batch.corpus_listing import CorpusListing, estimated_cost
from scd_ray.batch.job import Job
from scd_ray.batch.names import digest
from scd_ray.batch.output import ShardListing, part_name
from scd_ray.batch.output_listing import OutputListing
from scd_ray.batch.shards import FILES, Shard, ShardRecord, Task, solutions_digest
from scd_ray.storage import Entry

_SMALLEST_SHARD = 2_000_000  # bytes of plain text, about half a second's work
_LARGEST_TABLE_SHARD = 2_000_000_000
_MOST_SHARDS_PER_TABLE = 64
_MOST_FILES_PER_SHARD = 10_000
_FILES_WORTH_A_WORKER = 20
_FILE_SHARDS_PER_WORKER = 16
_ROUNDING_SLACK = 0.1  # in doublings: a little over a power of two is not worth twice the shards
_RECORDS_AT_ONCE = 256


class ShardStatus(NamedTuple):
    """A shard's status says what its task would be, and whether that needs to be run."""

    task: Task
    record: ShardRecord | None  # of its last commit
    is_up_to_date: bool


def wanted_shard_counts(corpus_listing: CorpusListing, workers: int) -> dict[str, int]:
    """Choose how many shards the files and each table should have.

    Each shard of a table reads all of it, which costs about a fortieth of scoring it. So a table is
    divided only as far as it takes to keep the workers busy.
    """
    costs = {
        name: estimated_cost(name, entry.size) for name, entry in corpus_listing.tables.items()
    }
    cost_per_worker = sum(costs.values()) / workers
    shard_cost = max(_SMALLEST_SHARD, min(cost_per_worker, _LARGEST_TABLE_SHARD))
    counts = {
        name: min(_round_up_to_power_of_two(cost / shard_cost), _MOST_SHARDS_PER_TABLE)
        for name, cost in costs.items()
    }
    if corpus_listing.file_count:
        counts[FILES] = _file_shard_count(
            corpus_listing.file_count, corpus_listing.file_cost, workers
        )
    return counts


def _file_shard_count(file_count: int, file_cost: int, workers: int) -> int:
    """Choose enough shards of the single files to keep the workers busy and each shard small."""
    by_cost = min(file_cost / _SMALLEST_SHARD, _FILE_SHARDS_PER_WORKER * workers)
    by_count = min(file_count / _FILES_WORTH_A_WORKER, workers)
    for_workers = min(max(by_cost, by_count), file_count)
    return _round_up_to_power_of_two(max(for_workers, file_count / _MOST_FILES_PER_SHARD))


def all_shards(shard_counts: dict[str, int]) -> Iterator[Shard]:
    """Yield every shard of the files and of each table."""
    for table, count in shard_counts.items():
        for number in range(count):
            yield Shard(table, count, number)


def check_shards(
    job: Job,
    corpus_listing: CorpusListing,
    output_listing: OutputListing,
    shard_counts: dict[str, int],
) -> Iterator[ShardStatus]:
    """Yield every shard's status, and store the listings of those that a worker must run."""
    # The groups of files come in the order of their shards, but empty shards have none.
    groups = corpus_listing.files(shard_counts.get(FILES, 1))
    group_number, group = next(groups, (None, iter(())))
    for shard, record in _read_records(job, all_shards(shard_counts)):
        files: list[Entry] = []
        if shard.table == FILES and shard.number == group_number:
            files = list(group)
            group_number, group = next(groups, (None, iter(())))
        listing = ShardListing(files, output_listing.solution_sizes(shard))
        task = _make_task(job, shard, corpus_listing.tables.get(shard.table), listing)
        is_up_to_date = _is_up_to_date(job, task, record, listing, output_listing)
        if task.has_listing and not is_up_to_date:
            job.output.write_listing(shard, listing)
        yield ShardStatus(task, record, is_up_to_date)


def _read_records(job: Job, shards: Iterator[Shard]) -> Iterator[tuple[Shard, ShardRecord | None]]:
    """Yield each shard with its record, reading many records at once."""
    while chunk := list(islice(shards, _RECORDS_AT_ONCE)):
        yield from zip(chunk, job.output.folder.each(job.output.read_record, chunk), strict=True)


def _make_task(job: Job, shard: Shard, table: Entry | None, listing: ShardListing) -> Task:
    """Return a shard's task. `table` is the entry of the shard's table, if that is listed."""
    entries = [table] if table else listing.files
    cost = sum(estimated_cost(entry.name, entry.size) for entry in entries)
    return Task(
        shard,
        signature=digest(repr([job.settings_version, job.corpus.columns, entries])),
        size=cost // shard.count if table else cost,
        has_listing=bool(listing.files or listing.solution_sizes),
        is_gone=shard.table != FILES and table is None,
    )


def _is_up_to_date(
    job: Job,
    task: Task,
    record: ShardRecord | None,
    listing: ShardListing,
    output_listing: OutputListing,
) -> bool:
    """Tell whether nothing has changed since a shard's last commit, and nothing is to be redone."""
    if record is None or record.will_retry or task.is_gone:
        return False
    if job.rescores or (job.retries_failures and record.counts["failed"]):
        return False
    return (
        record.signature == task.signature
        and record.solutions == solutions_digest(listing.solution_sizes)
        and record.part_size == output_listing.part_sizes.get(part_name(task.shard), 0)
        and task.shard.key not in output_listing.keys_with_journals
    )


def _round_up_to_power_of_two(amount: float) -> int:
    """Round up to a power of two, or down if the amount is only a little over one."""
    exponent = math.ceil(math.log2(max(amount, 1)) - _ROUNDING_SLACK)
    return int(2**exponent)
