"""Collect the result rows of one shard while a worker runs it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from scd_ray.batch.items import Item, RowItem
from scd_ray.batch.plan import StoredRow
from scd_ray.batch.results import conform_to_schema


class InputRow(NamedTuple):
    """An input row holds what the results copy from a table's row, without the row's text."""

    number: int
    id: Any
    kept: tuple[Any, ...]  # the values of the columns that the user asked to keep


class ShardRows:
    """These are a shard's stored and new rows, of which one is current for each document.

    A row's position counts through the stored part, then the journal, then the new rows.
    """

    def __init__(self, schema: pa.Schema, part: pa.Table | None, journal: list[pa.Table]) -> None:
        self.schema = schema
        self.part = schema.empty_table() if part is None else part
        self._tables = [conform_to_schema(table, schema) for table in (self.part, *journal)]
        self.stored_count = sum(map(len, self._tables))
        self._count = self.stored_count
        # The position of each listed document's row, in the input's order.
        self.positions: dict[str, int | None] = {}
        self.unreadable: dict[str, str] = {}  # the reason, for each document that keeps an old row
        # One of these has an element for each listed document, depending on the kind of shard.
        self.input_rows: list[InputRow] = []
        self.file_versions: list[str] = []

    def stored_rows(self) -> dict[str, StoredRow]:
        """Return the latest stored row of each document."""
        table = pa.concat_tables(self._tables)
        columns = [table[name].to_pylist() for name in StoredRow._fields if name != "position"]
        rows = map(StoredRow, range(len(table)), *columns)
        return dict(zip(table["document"].to_pylist(), rows, strict=True))

    def note_listed(self, item: Item, reusable: StoredRow | None) -> None:
        """Note that a document is in the input. Its reusable row is current until one is added."""
        self.positions[item.name] = reusable.position if reusable else None
        if isinstance(item, RowItem):
            self.input_rows.append(InputRow(item.number, item.row.id, item.row.kept))
        else:
            self.file_versions.append(item.entry.version)

    def add(self, rows: pa.Table) -> None:
        """Add new rows, and make them current for their documents."""
        for position, document in enumerate(rows["document"].to_pylist(), self._count):
            self.positions[document] = position
        self._tables.append(rows)
        self._count += len(rows)

    def keep_unreadable(self, document: str, row: StoredRow, reason: str) -> None:
        """Make a stored row current for a document that cannot be read now."""
        self.positions[document] = row.position
        self.unreadable[document] = reason

    def take(self, positions: Sequence[int | None]) -> pa.Table:
        """Return the rows at these positions as one table."""
        return pa.concat_tables(self._tables).take(pa.array(positions, pa.int64()))
