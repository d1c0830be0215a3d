"""Divide a surveyed corpus into shards, and find those that have work to do."""

import math
from collections.abc import Iterator
from itertools import islice

from scd_ray.batch.job import Job
from scd_ray.batch.journal import JOURNAL
from scd_ray.batch.names import RESULTS, SOLUTION, bucket_of, digest
from scd_ray.batch.output import part_name
from scd_ray.batch.shards import FILES, Record, Shard, Task, solution_folder, solutions_digest
from scd_ray.batch.survey import Survey, cost_of, from_blob, to_blob
from scd_ray.storage import Entry
from scd_ray.storage.local import PARTIAL

_SMALLEST_SHARD = 2_000_000  # bytes of plain text, about half a second's work
_LARGEST_TABLE_SHARD = 2_000_000_000
_MOST_FILES = 10_000  # in a shard
_MOST_OF_ONE_TABLE = 64
_RECORDS_AT_ONCE = 256


def wanted_shard_counts(survey: Survey, workers: int) -> dict[str, int]:
    """Choose how many shards the files and each table should have.

    Each shard of a table reads all of it, which costs about a fortieth of scoring it. So a table is
    divided only as far as it takes to keep the workers busy.
    """
    costs = {name: cost_of(name, entry.size) for name, entry in survey.tables.items()}
    share = max(_SMALLEST_SHARD, min(sum(costs.values()) / workers, _LARGEST_TABLE_SHARD))
    counts = {
        name: min(_power_of_two(cost / share), _MOST_OF_ONE_TABLE) for name, cost in costs.items()
    }
    if survey.file_count:
        by_cost = min(survey.file_cost / _SMALLEST_SHARD, 16 * workers)
        for_workers = min(max(by_cost, min(workers, survey.file_count / 20)), survey.file_count)
        counts[FILES] = _power_of_two(max(for_workers, survey.file_count / _MOST_FILES))
    return counts


class OutputListing:
    """What an output holds: its parts, its journals, and each shard's solutions."""

    def __init__(self, job: Job, survey: Survey, shard_counts: dict[str, int]) -> None:
        self.part_sizes: dict[str, int] = {}
        self.keys_with_journals: set[str] = set()
        self.leftovers: list[str] = []  # of writes that a kill cut short
        self._job, self._counts, self._database = job, shard_counts, survey.database
        self._database.execute("CREATE TABLE solutions (key, name BLOB, size)")
        self._database.executemany("INSERT INTO solutions VALUES (?, ?, ?)", self._solutions())
        self._database.execute("CREATE INDEX by_key ON solutions (key)")

    def solutions(self, shard: Shard) -> dict[str, int]:
        found = self._database.execute(
            "SELECT name, size FROM solutions WHERE key = ?", [shard.key]
        )
        return {from_blob(name): size for name, size in found}

    def _solutions(self) -> Iterator[tuple[str, bytes, int]]:
        owner = SolutionOwners(self._job, self._counts)
        for name, size, _ in self._job.output.folder.entries():
            if PARTIAL in name:
                self.leftovers.append(name)
            elif name.startswith(f"{RESULTS}/"):
                self.part_sizes[name] = size
            elif name.startswith(JOURNAL):
                self.keys_with_journals.add(name.split("/")[-2])
            elif SOLUTION.search(name) and (shard := owner.of(name)):
                yield shard.key, to_blob(name), size


class SolutionOwners:
    """Tells from a solution's name alone which shard would write it."""

    def __init__(self, job: Job, shard_counts: dict[str, int]) -> None:
        self._counts = shard_counts
        self._tables = {
            solution_folder(job.corpus, table): table for table in shard_counts if table
        }

    def of(self, solution: str) -> Shard | None:
        table = self._tables.get(solution[: solution.rfind("/") + 1], FILES)
        if table not in self._counts:
            return None
        count = self._counts[table]
        return Shard(table, count, bucket_of(solution.removesuffix(".json")) % count)


def shards_with_records(
    job: Job, survey: Survey, listing: OutputListing, shard_counts: dict[str, int]
) -> Iterator[tuple[Task, Record | None, bool]]:
    """Yield every shard's task and last record, and whether that record still holds."""
    output = job.output
    shards = (Shard(table, count, n) for table, count in shard_counts.items() for n in range(count))
    groups = survey.files(shard_counts.get(FILES, 1))
    number, group = next(groups, (None, iter(())))
    while chunk := list(islice(shards, _RECORDS_AT_ONCE)):
        for shard, record in zip(chunk, output.folder.each(output.record, chunk), strict=True):
            files: list[Entry] = []
            if not shard.table and shard.number == number:
                files = list(group)
                number, group = next(groups, (None, iter(())))
            solutions = listing.solutions(shard)
            task = _task(
                job, shard, survey.tables.get(shard.table), files, bool(files or solutions)
            )
            holds = (
                record is not None
                and (record.signature, record.solutions)
                == (task.signature, solutions_digest(solutions))
                and record.part_size == listing.part_sizes.get(part_name(shard), 0)
                and shard.key not in listing.keys_with_journals
                and not (record.will_retry or job.rescores or task.is_gone)
                and not (job.retries_failures and record.counts["failed"])
            )
            if task.has_listing and not holds:
                output.write_listing(shard, files, solutions)
            yield task, record, holds


def _task(
    job: Job, shard: Shard, table: Entry | None, files: list[Entry], has_listing: bool
) -> Task:
    entries = [table] if table else files
    size = sum(cost_of(entry.name, entry.size) for entry in entries)
    signature = digest(repr([job.settings_version, job.corpus.columns, entries]))
    is_gone = bool(shard.table) and table is None
    return Task(shard, signature, size // shard.count if table else size, has_listing, is_gone)


def _power_of_two(amount: float) -> int:
    # A little over a power is not worth twice the shards.
    return int(2 ** max(0, math.ceil(math.log2(max(amount, 1)) - 0.1)))
