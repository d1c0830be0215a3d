"""Read and write what an output folder keeps between runs. docs/formats.md lists its files."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import pyarrow as pa

from scd_ray.batch.names import RESULTS, STATE_FOLDER, SUMMARY
from scd_ray.batch.results import from_parquet, to_parquet
from scd_ray.batch.shards import Shard, ShardRecord
from scd_ray.errors import UsageError
from scd_ray.storage import Entry, Folder

FORMAT = 2
LOCK_FILE = f"{STATE_FOLDER}/lock"
STATE_FILE = f"{STATE_FOLDER}/state.json"


@dataclass
class State:
    """The state says which input and command an output belongs to, and how it is sharded."""

    input: str
    command: str = "predict"
    # Runs that began since the last one that finished, whose failures were never reported.
    unfinished_runs: list[str] = field(default_factory=list)
    shard_counts: dict[str, int] = field(default_factory=dict)  # by table
    format: int = FORMAT


class ShardListing(NamedTuple):
    """A shard's listing passes what the driver listed to a worker, through the output."""

    files: list[Entry]  # of the input; none for a table's shard
    solution_sizes: dict[str, int]  # of the shard's solutions that are in the output


class Output:
    """An output is the folder that a run writes: the results, and the files to resume from."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder

    def read_state(self) -> State | None:
        """Return the stored state, or None for a folder that is not yet an output.

        Such a folder is refused if a run would overwrite someone else's files in it.
        """
        if not self.folder.entry(STATE_FILE):
            for name in (RESULTS, SUMMARY):
                if self.folder.entry(name) or next(self.folder.entries(name), None):
                    raise UsageError(
                        f"{self.folder.address_of(name)} was not written by scd-ray; move it or "
                        "choose another output"
                    )
            return None
        try:
            stored = json.loads(self.folder.read(STATE_FILE))
            if stored["format"] > FORMAT:
                raise UsageError(f"{self.folder.address} was written by a newer scd-ray")
            if stored["format"] == 1:
                return State(stored["input"], format=1)
            return State(**stored)
        except (ValueError, KeyError, TypeError):
            raise self._damaged_error(STATE_FILE, "choose another output") from None

    def write_state(self, read_state: State) -> None:
        """Replace the stored state."""
        self._write_json(STATE_FILE, asdict(read_state))

    def read_record(self, shard: Shard) -> ShardRecord | None:
        """Return the record of a shard's last commit, or None if there is no usable one."""
        stored = self._read_json(_record_name(shard))
        with suppress(TypeError):  # it is missing, or has other fields
            return ShardRecord(**stored)
        return None

    def write_record(self, shard: Shard, record: ShardRecord) -> None:
        """Store a shard's record, which marks its commit as complete."""
        self._write_json(_record_name(shard), asdict(record))

    def read_listing(self, shard: Shard) -> ShardListing:
        """Return the listing that the driver stored for a shard."""
        stored = self._read_json(_listing_name(shard))
        return ShardListing([Entry(*entry) for entry in stored["files"]], stored["solutions"])

    def write_listing(self, shard: Shard, listing: ShardListing) -> None:
        """Store a shard's listing for the worker that will run it."""
        content = json.dumps({"files": listing.files, "solutions": listing.solution_sizes}).encode()
        self.folder.write(_listing_name(shard), content, sync=False)

    def delete_listing(self, shard: Shard) -> None:
        """Delete a shard's listing, which is needed only during a run."""
        self.folder.delete(_listing_name(shard))

    def read_claims(self, shard: Shard) -> set[str]:
        """Return a shard's claims: the solutions that it wrote, and so may replace or delete."""
        table = self.read_table(_claims_name(shard))
        return set(table["solution"].to_pylist()) if table else set()

    def write_claims(self, shard: Shard, solutions: set[str]) -> None:
        """Replace the list of the solutions that a shard claims."""
        self._write_table(_claims_name(shard), pa.table({"solution": sorted(solutions)}))

    def read_part(self, shard: Shard) -> pa.Table | None:
        """Return a shard's rows of the results, or None if it has none."""
        return self.read_table(part_name(shard))

    def write_part(self, shard: Shard, rows: pa.Table) -> int:
        """Replace a shard's rows of the results, and return the size of their file in bytes."""
        return self._write_table(part_name(shard), rows)

    def delete_shard(self, shard: Shard) -> None:
        """Delete a shard's record, part and claims, but not its solutions."""
        for name in (_record_name(shard), part_name(shard), _claims_name(shard)):
            self.folder.delete(name)

    def read_parts(self) -> Iterator[pa.Table]:
        """Yield the results a part at a time. Those of format 1 are a single file."""
        names = (entry.name for entry in self.folder.entries(RESULTS))
        parts = sorted(name for name in names if name.endswith(".parquet"))
        for name in parts or [RESULTS]:
            if table := self.read_table(name):
                yield table

    def read_table(self, name: str) -> pa.Table | None:
        """Return the table in a Parquet file of the output, or None if the file is missing."""
        # In format 2 this name is a folder, which cannot be read as a file.
        if name == RESULTS and not self.folder.entry(name):
            return None
        try:
            return from_parquet(self.folder.read(name))
        except FileNotFoundError:
            return None
        except (pa.ArrowException, OSError):
            if name.startswith(RESULTS):
                raise self._damaged_error(name, "delete it to score its documents again") from None
            raise self._damaged_error(name, "choose another output") from None

    def _write_table(self, name: str, table: pa.Table) -> int:
        """Write a table and return its size in bytes. For an empty one, delete the file."""
        if not len(table):
            self.folder.delete(name)
            return 0
        data = to_parquet(table)
        self.folder.write(name, data)
        return len(data)

    def _read_json(self, name: str) -> Any:
        """Return the content of a JSON file, or None if it is missing or damaged."""
        with suppress(FileNotFoundError, ValueError):
            return json.loads(self.folder.read(name))
        return None

    def _write_json(self, name: str, content: object) -> None:
        self.folder.write(name, json.dumps(content).encode())

    def _damaged_error(self, name: str, remedy: str) -> UsageError:
        return UsageError(f"{self.folder.address_of(name)} is damaged; {remedy}")


def part_name(shard: Shard) -> str:
    """Return the name of the file that holds a shard's rows of the results."""
    return f"{RESULTS}/{shard.key}.parquet"


def _record_name(shard: Shard) -> str:
    return f"{STATE_FOLDER}/shards/{shard.key}.json"


def _claims_name(shard: Shard) -> str:
    return f"{STATE_FOLDER}/claims/{shard.key}.parquet"


def _listing_name(shard: Shard) -> str:
    return f"{STATE_FOLDER}/listings/{shard.key}.json"
