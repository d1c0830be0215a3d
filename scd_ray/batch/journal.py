"""Log what a shard has done since its last commit, so that a kill loses one batch at most.

A worker writes a note before it starts a batch, and records the batch's rows when it is done. The
note claims the batch's solutions. A note without rows shows that a process died on those documents.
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

JOURNAL_FOLDER = f"{STATE_FOLDER}/journal"


class Journal:
    """A journal is one shard's write-ahead log. Opening it replays what earlier attempts left."""

    def __init__(self, folder: Folder, shard: Shard, run_id: str) -> None:
        self._folder = folder
        self._run_id = run_id
        self._path = f"{JOURNAL_FOLDER}/{shard.key}"
        self._files = sorted(entry.name for entry in folder.entries(self._path))
        self.rows: list[pa.Table] = []  # the oldest first
        self.claims: set[str] = set()
        self.interrupted: set[str] = set()  # documents whose last attempt left no row
        # These count the processes of this run that died.
        self.crashes = Counter[str]()  # by document, on any batch that held it
        self.crashes_alone = Counter[str]()  # by document, on a batch that held no other
        self.crashes_in_a_row = 0  # since a batch was last finished
        contents = dict(zip(self._files, folder.each(self._read, self._files), strict=True))
        for name in self._files:
            if name.endswith(".json") and isinstance(note := contents[name], dict):
                self._replay(note, contents.get(name.replace(".json", ".parquet")))

    def note(self, solutions: dict[str, str | None]) -> str:
        """Note that a batch is starting, and return the note's name for `record`.

        `solutions` maps each document to the solution that it claims, if any.
        """
        # The name sorts by age, and ends with the count that `count_journal_rows` adds up.
        name = f"{self._path}/{len(self._files):08}-{uuid.uuid4().hex[:8]}-{len(solutions)}"
        note = json.dumps({"run": self._run_id, "solutions": solutions}).encode()
        self._folder.write(f"{name}.json", note, sync=any(solutions.values()))
        self._files.append(f"{name}.json")
        return name

    def record(self, note_name: str, rows: pa.Table) -> None:
        """Store the rows of a finished batch beside its note."""
        self._folder.write(f"{note_name}.parquet", to_parquet(rows), sync=False)
        self._files.append(f"{note_name}.parquet")

    def clear(self) -> None:
        """Delete the journal's files, once the shard's part holds their rows."""
        # The notes go first. Rows without one are ignored, whereas a note alone would be a crash.
        for ending in (".json", ".parquet", ""):
            names = [name for name in self._files if name.endswith(ending)]
            self._folder.each(self._folder.delete, names)
            self._files = [name for name in self._files if not name.endswith(ending)]
        self._folder.prune(self._path)

    def _replay(self, note: dict[str, dict[str, str]], rows: pa.Table | None) -> None:
        """Take in one earlier batch: its note, and its rows if it was finished."""
        documents = note["solutions"].keys()
        self.claims.update(filter(None, note["solutions"].values()))
        if rows is not None:
            self.rows.append(rows)
            self.interrupted -= documents
            self.crashes_in_a_row = 0
            return
        self.interrupted |= documents
        if str(note["run"]) == self._run_id:
            self.crashes.update(documents)
            if len(documents) == 1:
                self.crashes_alone.update(documents)
            elif not documents:  # each start of a worker on the shard leaves an empty note
                self.crashes_in_a_row += 1

    def _read(self, name: str) -> object:
        """Return the note or the rows in a file, or None if it is missing or damaged."""
        with suppress(ValueError, pa.ArrowException, OSError):  # torn by a power cut
            data = self._folder.read(name)
            return json.loads(data) if name.endswith(".json") else from_parquet(data)
        return None


def count_journal_rows(folder: Folder) -> int:
    """Count the rows in the journals of all shards that are under way."""
    names = (
        entry.name for entry in folder.entries(JOURNAL_FOLDER) if entry.name.endswith(".parquet")
    )
    return sum(int(name.removesuffix(".parquet").rpartition("-")[2]) for name in names)
