"""What is left to do: the corpus as it is now, against what the output remembers."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scd_ray.batch.names import solution_names
from scd_ray.batch.output import CLAIMS
from scd_ray.documents.corpus import Item

Task = tuple[Item, str | None]  # a document, and where its solution goes


@dataclass(frozen=True)
class Plan:
    tasks: list[Task]
    kept: pa.Table  # the rows that still hold
    claims: pa.Table  # for every present document
    stale: list[str]  # solutions that no present document owns


def out_of_reach(items: list[Item], results: pa.Table) -> list[Item]:
    """The known documents of tables and folders that cannot be read today. They are not gone."""
    found = []
    for closed in (item for item in items if item.error and item.row is None):
        within = pc.starts_with if closed.name.endswith("/") else pc.equal
        rows = results.filter(within(results["file"], closed.name))
        for name, version, file in zip(
            *(rows[c].to_pylist() for c in ("document", "document_version", "file")), strict=True
        ):
            found.append(Item(name, version, file, 0, None if name == file else 0, closed.error))
    taken = {item.name for item in items} if found else set()
    return [item for item in found if item.name not in taken]


def make_plan(
    items: list[Item],
    rows: pa.Table,
    claims: pa.Table,
    present: set[str],
    run: str,
    settings_version: str,
    solutions: bool,
    retry_failed: bool,
) -> Plan:
    """`rows` are all that earlier runs left, and `present` the names of the output's files."""
    names: list[str | None] = [*solution_names(items)] if solutions else [None] * len(items)
    owned = set(claims["solution"].drop_null().to_pylist())
    foreign = present - owned
    documents = pa.array([item.name for item in items], pa.string())
    rows = rows.filter(pc.equal(rows["run"], lookup(claims, rows["document"])["run"]))
    rows = lookup(rows, documents)

    wanted = pa.array(names, pa.string())
    scored = pc.equal(rows["status"], "scored")
    holds = _true(
        pc.equal(rows["document_version"], pa.array([item.version for item in items], pa.string()))
    )
    holds &= _true(pc.equal(rows["settings_version"], settings_version))
    holds &= _true(scored) if retry_failed else ~_true(rows["will_retry"])
    if solutions:
        in_place = _true(pc.equal(rows["solution"], wanted)) & [name in present for name in names]
        holds &= in_place | ~_true(scored)

    tasks = [(items[at], names[at]) for at in np.flatnonzero(~holds).tolist()]
    # A task whose solution would replace someone else's file is given none, and fails.
    tasks = [(item, None if name in foreign else name) for item, name in tasks]
    claimed = pc.if_else(
        holds, rows["solution"], pc.if_else([name in foreign for name in names], None, wanted)
    )
    new_claims = pa.table([documents, claimed, pc.if_else(holds, rows["run"], run)], schema=CLAIMS)
    stale = (owned & present) - set(claimed.to_pylist())
    return Plan(tasks, rows.filter(holds), new_claims, sorted(stale))


def lookup(table: pa.Table, documents: pa.Array) -> pa.Table:
    """The table's first row for each of these documents, or a row of nulls."""
    return table.take(pc.index_in(documents, table["document"]))


def _true(condition: pa.Array) -> np.ndarray:
    return np.array(pc.fill_null(condition, False))
