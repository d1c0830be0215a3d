"""An output folder, and what it remembers between runs. docs/formats.md lists its files."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import pyarrow as pa

from scd_ray.batch.names import RESULTS, STATE_FOLDER, SUMMARY
from scd_ray.batch.results import from_parquet, to_parquet
from scd_ray.batch.shards import Record, Shard
from scd_ray.errors import UsageError
from scd_ray.storage import Folder

FORMAT = 2
LOCK, STATE = f"{STATE_FOLDER}/lock", f"{STATE_FOLDER}/state.json"


@dataclass
class State:
    input: str
    command: str = "predict"
    # Runs that began since the last one that finished, whose failures were never reported.
    unfinished_runs: list[str] = field(default_factory=list)
    shard_counts: dict[str, int] = field(default_factory=dict)  # by table
    format: int = FORMAT


class Output:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder

    def state(self) -> State | None:
        """Give nothing for a folder that is not yet an output, unless its files are in the way."""
        if not self.folder.entry(STATE):
            for name in (RESULTS, SUMMARY):
                if self.folder.entry(name) or next(self.folder.entries(name), None):
                    raise UsageError(
                        f"{self.folder.address_of(name)} was not written by scd-ray; move it or "
                        "choose another output"
                    )
            return None
        try:
            stored = json.loads(self.folder.read(STATE))
            if stored["format"] > FORMAT:
                raise UsageError(f"{self.folder.address} was written by a newer scd-ray")
            if stored["format"] == 1:
                return State(stored["input"], format=1)
            return State(**stored)
        except (ValueError, KeyError, TypeError):
            raise self._damaged(STATE, "choose another output") from None

    def write_state(self, state: State) -> None:
        self._write_json(STATE, asdict(state))

    def record(self, shard: Shard) -> Record | None:
        stored = self._read_json(_record(shard))
        with suppress(TypeError):
            return Record(**stored)
        return None

    def write_record(self, shard: Shard, record: Record) -> None:
        self._write_json(_record(shard), asdict(record))

    def listing(self, shard: Shard) -> Any:
        return self._read_json(_listing(shard))

    def write_listing(self, shard: Shard, files: list[Any], solutions: dict[str, int]) -> None:
        content = json.dumps({"files": files, "solutions": solutions}).encode()
        self.folder.write(_listing(shard), content, sync=False)

    def delete_listing(self, shard: Shard) -> None:
        self.folder.delete(_listing(shard))

    def claims(self, shard: Shard) -> set[str]:
        """Give the solutions that this shard wrote, and so may replace or delete."""
        table = self.table(_claims(shard))
        return set(table["solution"].to_pylist()) if table else set()

    def write_claims(self, shard: Shard, solutions: set[str]) -> None:
        self._write_table(_claims(shard), pa.table({"solution": sorted(solutions)}))

    def part(self, shard: Shard) -> pa.Table | None:
        return self.table(part_name(shard))

    def write_part(self, shard: Shard, rows: pa.Table) -> int:
        """Give the part's size. An empty one is not kept."""
        return self._write_table(part_name(shard), rows)

    def forget(self, shard: Shard) -> None:
        for name in (_record(shard), part_name(shard), _claims(shard)):
            self.folder.delete(name)

    def results(self) -> Iterator[pa.Table]:
        """Yield the results a part at a time. Those of format 1 are a single file."""
        names = [e.name for e in self.folder.entries(RESULTS) if e.name.endswith(".parquet")]
        yield from filter(None, map(self.table, sorted(names) or [RESULTS]))

    def table(self, name: str) -> pa.Table | None:
        if name == RESULTS and not self.folder.entry(name):
            return None
        try:
            return from_parquet(self.folder.read(name))
        except FileNotFoundError:
            return None
        except (pa.ArrowException, OSError):
            is_results = name.startswith(RESULTS)
            remedy = (
                "delete it to score its documents again" if is_results else "choose another output"
            )
            raise self._damaged(name, remedy) from None

    def _write_table(self, name: str, table: pa.Table) -> int:
        if not len(table):
            self.folder.delete(name)
            return 0
        self.folder.write(name, data := to_parquet(table))
        return len(data)

    def _read_json(self, name: str) -> Any:
        with suppress(FileNotFoundError, ValueError):
            return json.loads(self.folder.read(name))
        return None

    def _write_json(self, name: str, content: object) -> None:
        self.folder.write(name, json.dumps(content).encode())

    def _damaged(self, name: str, remedy: str) -> UsageError:
        return UsageError(f"{self.folder.address_of(name)} is damaged; {remedy}")


def part_name(shard: Shard) -> str:
    return f"{RESULTS}/{shard.key}.parquet"


def _record(shard: Shard) -> str:
    return f"{STATE_FOLDER}/shards/{shard.key}.json"


def _claims(shard: Shard) -> str:
    return f"{STATE_FOLDER}/claims/{shard.key}.parquet"


def _listing(shard: Shard) -> str:
    return f"{STATE_FOLDER}/listings/{shard.key}.json"
