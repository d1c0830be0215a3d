"""An output folder, and what it remembers between runs.

Before a run writes any solution, it records a claim for each document: the solution's name, and
which run answers for it. Workers add finished rows to a journal, which a run that ends folds into
the results table. So after a kill at any point:

- a row is trusted only if its run holds the claim, so no later run touched its solution;
- a file is overwritten or deleted only if it is claimed, since only then did scd-ray write it.
"""

import json
import uuid
from collections.abc import Iterable

import pyarrow as pa

from scd_ray.batch.results import SCHEMA, conformed, from_parquet, to_parquet
from scd_ray.documents.own_files import RESULTS, STATE_FOLDER, SUMMARY
from scd_ray.errors import UsageError
from scd_ray.storage import Folder

FORMAT = 1
LOCK = f"{STATE_FOLDER}/lock"
CLAIMS = pa.schema({"document": pa.string(), "solution": pa.string(), "run": pa.string()})
_STATE, _CLAIMS, _JOURNAL = (
    f"{STATE_FOLDER}/{name}" for name in ("state.json", "claims.parquet", "journal")
)


class Output:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder

    def check(self, source: str, input_moved: bool) -> bool:
        """Refuse an output that is not this input's. Tells whether its last run broke off."""
        if not self.folder.entry(_STATE):
            for name in (RESULTS, SUMMARY):
                if self.folder.entry(name) or next(self.folder.entries(name), None):
                    raise self._foreign(name)
            return False
        try:
            state = json.loads(self.folder.read(_STATE))
            newer, made_from = state["format"] > FORMAT, state["input"]
        except (ValueError, KeyError, TypeError):
            raise self._damaged(_STATE) from None
        if newer:
            raise UsageError(f"{self.folder.address} was written by a newer scd-ray")
        if made_from != source and not input_moved:
            raise UsageError(
                f"{self.folder.address} holds the results of {made_from}, not of {source}; "
                "choose another output, or pass --input-moved if it is the same corpus"
            )
        return not state.get("finished")

    def mark(self, source: str, finished: bool) -> None:
        state = {"format": FORMAT, "input": source, "finished": finished}
        self.folder.write(_STATE, json.dumps(state).encode())

    def claims(self) -> pa.Table:
        return self._table(_CLAIMS, CLAIMS)

    def results(self) -> pa.Table:
        return self._table(RESULTS, SCHEMA)

    def journal(self) -> tuple[pa.Table, list[str]]:
        """Its rows, and the files that hold them."""
        names = [e.name for e in self.folder.entries(_JOURNAL) if e.name.endswith(".parquet")]
        parts = self.folder.each(self._journal_part, names)
        return pa.concat_tables([SCHEMA.empty_table(), *parts]).combine_chunks(), names

    def write_claims(self, claims: pa.Table) -> None:
        self.folder.write(_CLAIMS, to_parquet(claims))

    def write_results(self, results: pa.Table) -> None:
        self.folder.write(RESULTS, to_parquet(results))

    def add_to_journal(self, rows: pa.Table) -> None:
        self.folder.write(f"{_JOURNAL}/{uuid.uuid4().hex}.parquet", to_parquet(rows))

    def delete(self, names: Iterable[str]) -> None:
        self.folder.each(self.folder.delete, names)

    def _journal_part(self, name: str) -> pa.Table:
        try:
            return conformed(from_parquet(self.folder.read(name)), SCHEMA)
        except pa.ArrowInvalid:  # torn by a power cut: its documents are simply scored again
            return SCHEMA.empty_table()

    def _table(self, name: str, schema: pa.Schema) -> pa.Table:
        try:
            table = from_parquet(self.folder.read(name))
        except FileNotFoundError:
            return schema.empty_table()
        except (pa.ArrowException, OSError):
            raise self._damaged(name) from None
        if not set(CLAIMS.names) <= set(table.column_names) <= set(schema.names):
            raise self._foreign(name)
        return conformed(table, schema)

    def _foreign(self, name: str) -> UsageError:
        return UsageError(
            f"{self.folder.address_of(name)} was not written by scd-ray; move it or choose "
            f"another output"
        )

    def _damaged(self, name: str) -> UsageError:
        remedy = (
            "delete it to score everything again" if name == RESULTS else "choose another output"
        )
        return UsageError(f"{self.folder.address_of(name)} is damaged; {remedy}")
