"""List what an output already holds, and sort its solutions by the shards that own them."""

from collections.abc import Iterator

from scd_ray.batch.corpus_listing import CorpusListing, from_blob, to_blob
from scd_ray.batch.job import Job
from scd_ray.batch.journal import JOURNAL_FOLDER
from scd_ray.batch.names import RESULTS, SOLUTION_PATTERN
from scd_ray.batch.shards import FILES, Shard, solution_folder
from scd_ray.storage.local import PARTIAL


class OutputListing:
    """An output's listing holds its parts, its journals, and each shard's solutions."""

    def __init__(
        self, job: Job, corpus_listing: CorpusListing, shard_counts: dict[str, int]
    ) -> None:
        self.part_sizes: dict[str, int] = {}
        self.keys_with_journals: set[str] = set()  # of shards that a run left unfinished
        self.leftovers: list[str] = []  # temporary files of writes that a kill cut short
        self._job = job
        self._shard_counts = shard_counts
        self._database = corpus_listing.database
        self._database.execute("CREATE TABLE solutions (key, name BLOB, size)")
        self._database.executemany("INSERT INTO solutions VALUES (?, ?, ?)", self._list_output())
        self._database.execute("CREATE INDEX by_key ON solutions (key)")

    def solution_sizes(self, shard: Shard) -> dict[str, int]:
        """Return the size of each solution in the output that belongs to a shard."""
        found = self._database.execute(
            "SELECT name, size FROM solutions WHERE key = ?", [shard.key]
        )
        return {from_blob(name): size for name, size in found}

    def _list_output(self) -> Iterator[tuple[str, bytes, int]]:
        """Yield the rows of the `solutions` table, and note the output's other files."""
        owners = SolutionOwners(self._job, self._shard_counts)
        for name, size, _ in self._job.output.folder.entries():
            if PARTIAL in name:
                self.leftovers.append(name)
            elif name.startswith(f"{RESULTS}/"):
                self.part_sizes[name] = size
            elif name.startswith(JOURNAL_FOLDER):
                self.keys_with_journals.add(name.split("/")[-2])
            elif SOLUTION_PATTERN.search(name) and (shard := owners.shard_of(name)):
                yield shard.key, to_blob(name), size


class SolutionOwners:
    """This lookup tells from a solution's name alone which shard would write it."""

    def __init__(self, job: Job, shard_counts: dict[str, int]) -> None:
        self._shard_counts = shard_counts
        self._table_by_folder = {
            solution_folder(job.corpus, table): table for table in shard_counts if table
        }

    def shard_of(self, solution: str) -> Shard | None:
        """Return the shard that would write a solution, or None if there is no such shard."""
        folder = solution[: solution.rfind("/") + 1]
        table = self._table_by_folder.get(folder, FILES)
        if table not in self._shard_counts:
            return None
        return Shard.for_stem(table, self._shard_counts[table], solution.removesuffix(".json"))
