"""What a shard has done since its last commit, kept so that a kill loses one batch at most.

A worker notes each batch before it starts, and records the batch's rows when it is done. A note
claims the batch's solutions. One without rows shows that a process died on those documents.
"""

import json
import uuid
from collections import Counter
from contextlib import suppress

import pyarrow as pa

from scd_ray.batch.names import STATE_FOLDER
from scd_ray.batch.results import from_parquet, to_parquet
from scd_ray.batch.shards import Shard
from scd_ray.storage import Folder

JOURNAL = f"{STATE_FOLDER}/journal"


class Journal:
    def __init__(self, folder: Folder, shard: Shard, run: str) -> None:
        self._folder, self._run, self._path = folder, run, f"{JOURNAL}/{shard.key}"
        self._files = sorted(entry.name for entry in folder.entries(self._path))
        self.rows: list[pa.Table] = []  # the oldest first
        self.claims: set[str] = set()
        self.unfinished: set[str] = set()  # documents whose last attempt left no row
        self.deaths = Counter[str]()  # of processes of this run, on batches with each document
        self.deaths_alone = Counter[str]()  # on batches with no other
        self.deaths_in_a_row = 0
        tables = dict(zip(self._files, folder.each(self._read, self._files), strict=True))
        for name in self._files:
            if name.endswith(".json") and isinstance(note := tables[name], dict):
                self._replay(note, tables.get(name.replace(".json", ".parquet")))

    def note(self, solutions: dict[str, str | None]) -> str:
        """Note a batch's documents with their solutions, and give the attempt's name."""
        name = f"{self._path}/{len(self._files):08}-{uuid.uuid4().hex[:8]}-{len(solutions)}"
        note = json.dumps({"run": self._run, "solutions": solutions}).encode()
        self._folder.write(f"{name}.json", note, sync=any(solutions.values()))
        self._files.append(f"{name}.json")
        return name

    def record(self, attempt: str, rows: pa.Table) -> None:
        self._folder.write(f"{attempt}.parquet", to_parquet(rows), sync=False)
        self._files.append(f"{attempt}.parquet")

    def clear(self) -> None:
        # The notes go first. Rows without one are ignored, whereas a note alone would be a death.
        for ending in (".json", ".parquet", ""):
            names = [name for name in self._files if name.endswith(ending)]
            self._folder.each(self._folder.delete, names)
            self._files = [name for name in self._files if not name.endswith(ending)]
        self._folder.prune(self._path)

    def _replay(self, note: dict[str, dict[str, str]], rows: pa.Table | None) -> None:
        documents = note["solutions"].keys()
        self.claims.update(filter(None, note["solutions"].values()))
        if rows is not None:
            self.rows.append(rows)
            self.unfinished -= documents
            self.deaths_in_a_row = 0
            return
        self.unfinished |= documents
        if str(note["run"]) == self._run:
            self.deaths.update(documents)
            self.deaths_alone.update(documents if len(documents) == 1 else ())
            self.deaths_in_a_row += not documents  # each start is noted, with no documents

    def _read(self, name: str) -> object:
        with suppress(ValueError, pa.ArrowException, OSError):  # torn by a power cut
            data = self._folder.read(name)
            return json.loads(data) if name.endswith(".json") else from_parquet(data)
        return None


def documents_done(folder: Folder) -> int:
    """Count the rows in the journals of all shards that are under way."""
    names = (entry.name for entry in folder.entries(JOURNAL) if entry.name.endswith(".parquet"))
    return sum(int(name.removesuffix(".parquet").rpartition("-")[2]) for name in names)
