"""Bring one shard up to date. Ray's actors and the calling process run this same code."""

import json
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa

from scd_ray.batch.commit import ShardRows, commit
from scd_ray.batch.items import FileItem, Item, RowItem, row_items, writer_of
from scd_ray.batch.job import Answer, Answerer, Job
from scd_ray.batch.journal import Journal
from scd_ray.batch.output import STATE
from scd_ray.batch.plan import Plan
from scd_ray.batch.results import results_schema, status_of
from scd_ray.batch.shards import Record, Task
from scd_ray.documents.document import Document
from scd_ray.errors import DocumentError, RunError, StorageError
from scd_ray.storage import Entry

_BATCH_BYTES = 4_000_000
# A batch's size, by how many processes have died on its documents.
_BATCH_SIZES = (1000, 30, 1)
_TRIES_ALONE = 3
_HOPELESS = 10  # starts in a row that finish no batch: the fault is not in one document
_TRIES_OF_A_CHANGING_TABLE = 3


class _Work(NamedTuple):
    item: Item
    solution: str | None


class Worker:
    def __init__(self, job: Job, advance: Callable[[int], None] = lambda _: None) -> None:
        self.job, self.advance = job, advance

    @cached_property
    def answer(self) -> Answerer:
        return self.job.question.start()

    def run(self, task: Task) -> Record:
        if not self.job.output.folder.entry(STATE):
            address = self.job.output.folder.address
            raise RunError(f"a worker cannot see {address}; on a cluster, every machine must")
        for _ in range(_TRIES_OF_A_CHANGING_TABLE):
            before = self._table_entry(task)
            shard = _ShardRun(self, task)
            damage = shard.score_what_changed()
            if self._table_entry(task) == before:
                break
        else:
            damage = StorageError("the table kept changing while it was being read")
        return commit(self.job, task, shard.plan, shard.rows, shard.journal, damage)

    def _table_entry(self, task: Task) -> Entry | None:
        if not task.shard.table or task.is_gone:
            return None
        folder, name = self.job.corpus.locate(task.shard.table)
        return folder.entry(name)


class _ShardRun:
    def __init__(self, worker: Worker, task: Task) -> None:
        self._worker, self._job, self._task = worker, worker.job, task
        job, output = worker.job, worker.job.output
        self.journal = Journal(output.folder, task.shard, job.run)
        if self.journal.deaths_in_a_row >= _HOPELESS:
            raise RunError(
                "the workers keep dying, whatever they score; they may be short of memory"
            )
        self.journal.note({})
        listing = output.listing(task.shard) if task.has_listing else {"files": [], "solutions": {}}
        self._files = [FileItem(Entry(*entry)) for entry in listing["files"]]
        self._schema = results_schema(job.question.schema)
        self.rows = ShardRows(self._schema, output.part(task.shard), self.journal.rows)
        earlier = self.rows.earlier()
        # The listing is older than what an earlier try of this run wrote.
        written = {r.solution: r.solution_size for r in earlier.values() if r.run == job.run}
        self.plan = Plan(
            earlier,
            output.claims(task.shard) | self.journal.claims,
            listing["solutions"] | {name: size for name, size in written.items() if name},
            job.settings_version,
            job.writes_solutions,
            job.retries_failures,
            job.rescores,
            self.journal.unfinished,
            job.run,
        )

    def score_what_changed(self) -> Exception | None:
        """Give the error that stopped the reading of a table, if one did."""
        batch: list[_Work] = []
        size, damage = 0, None
        for work in self._changed():
            if isinstance(work, Exception):
                damage = work
            elif deaths := self.journal.deaths[work.item.name]:
                self._suspects[min(deaths, len(_BATCH_SIZES) - 1)].append(work)
            else:
                batch.append(work)
                size += work.item.size
                if len(batch) == _BATCH_SIZES[0] or size > _BATCH_BYTES:
                    self._score(batch)
                    batch, size = [], 0
        self._score(batch)
        for deaths, suspects in sorted(self._suspects.items(), reverse=True):
            for start in range(0, len(suspects), _BATCH_SIZES[deaths]):
                self._score(suspects[start : start + _BATCH_SIZES[deaths]])
        return damage

    @cached_property
    def _suspects(self) -> dict[int, list[_Work]]:
        return {deaths: [] for deaths in range(1, len(_BATCH_SIZES))}

    def _changed(self) -> Iterator[_Work | Exception]:
        """List every document in the shard's rows, and yield those that need work."""
        shard, plan = self._task.shard, self.plan
        items: Iterator[Item] = iter(self._files)
        if shard.table and not self._task.is_gone:
            items = row_items(self._job.corpus, shard.table, shard.holds)
        try:
            for item in items:
                solution = plan.solution_for(item.name, item.stem)
                row = plan.row_that_holds(item.name, solution)
                self.rows.note_listed(item, row)
                if isinstance(item, RowItem):
                    is_unchanged = row and row.document_version == item.version
                else:
                    is_unchanged = row and row.file_version == item.entry.version
                if self.journal.deaths_alone[item.name] >= _TRIES_ALONE:
                    # Kept out of the journal: if the run breaks off, it may be blamed wrongly.
                    error = DocumentError("it killed the process that scored it, on every try")
                    version = item.version if isinstance(item, RowItem) else None
                    self.rows.add(self._table([self._row(item, version, error)]))
                elif not is_unchanged:
                    yield _Work(item, solution)
        except FileNotFoundError:
            yield StorageError("the table has gone, or is a broken link")
        except (DocumentError, StorageError) as error:
            yield error

    def _score(self, batch: list[_Work]) -> None:
        if not batch:
            return
        job, plan = self._job, self.plan
        claims = {w.item.name: None if plan.is_foreign(w.solution) else w.solution for w in batch}
        attempt = self.journal.note(claims)
        plan.claimed.update(filter(None, claims.values()))
        # Files are read and written by their folder, which overlaps the requests to S3.
        if self._files:
            read = job.corpus.inputs[0].folder.each(self._read, batch)
        else:
            read = list(map(self._read, batch))
        found = list(filter(None, read))
        readable = [
            (d, writer_of(self._job.corpus, work.item))
            for work, _, d in found
            if isinstance(d, Document)
        ]
        answers = iter(self._worker.answer(readable) if readable else ())
        outcomes = [
            (work, version, next(answers) if isinstance(document, Document) else document)
            for work, version, document in found
        ]
        if job.writes_solutions:
            finished = job.output.folder.each(lambda outcome: self._finish(*outcome), outcomes)
        else:
            finished = [self._finish(*outcome) for outcome in outcomes]
        rows = self._table(finished)
        self.journal.record(attempt, rows)
        self.rows.add(rows)
        self._worker.advance(len(batch))

    def _read(self, work: _Work) -> tuple[_Work, str | None, Document | Exception] | None:
        """Give nothing for a document whose stored row is to stay."""
        item, plan, version = work.item, self.plan, None
        if plan.is_foreign(work.solution):
            return (
                work,
                None,
                StorageError("its solution would replace a file that scd-ray did not write"),
            )
        try:
            version, document = item.content(self._job.corpus)
            row = plan.row_that_holds(item.name, work.solution)
            # A file that was only touched or copied has the same bytes.
            return None if row and row.document_version == version else (work, version, document())
        except DocumentError as error:
            return work, version, error
        except StorageError as error:
            earlier = plan.earlier.get(item.name)
            if earlier is None or earlier.status != "scored":
                return work, version, error
            self.rows.keep(item.name, earlier, str(error))
            return None

    def _finish(
        self, work: _Work, version: str | None, outcome: Answer | Exception
    ) -> dict[str, Any]:
        """Write the solution, if there is to be one, and give the row."""
        written = {}
        if work.solution and isinstance(outcome, Answer):
            data = json.dumps(outcome.solution).encode()
            try:
                self._job.output.folder.write(work.solution, data, sync=False)
                self.plan.present[work.solution] = len(data)
                written = {"solution": work.solution, "solution_size": len(data)}
            except StorageError as error:
                outcome = error
        return self._row(work.item, version, outcome) | written

    def _row(self, item: Item, version: str | None, outcome: Answer | Exception) -> dict[str, Any]:
        job, earlier = self._job, self.plan.earlier.get(item.name)
        row = status_of(outcome, job.question.model.name)
        is_old_failure = (
            earlier
            and earlier.error
            and (earlier.error, earlier.document_version) == (row.get("error"), version)
        )
        return {
            **(
                outcome.columns
                if isinstance(outcome, Answer)
                else {"author": writer_of(self._job.corpus, item)}
            ),
            **row,
            "document": item.name,
            "file_version": item.entry.version if isinstance(item, FileItem) else None,
            "document_version": version,
            "settings_version": job.settings_version,
            "will_retry": isinstance(outcome, StorageError),
            # A failure keeps the run in which it first appeared, so that it is reported once.
            "run": earlier.run if earlier and is_old_failure else job.run,
        }

    def _table(self, rows: list[dict[str, Any]]) -> pa.Table:
        return pa.Table.from_pylist(rows, self._schema)
