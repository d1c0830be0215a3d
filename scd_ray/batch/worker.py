"""Bring one shard up to date. Ray's actors and the calling process run this same code."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa

from scd_ray.batch.commit import commit
from scd_ray.batch.items import FileItem, Item, RowItem, row_items, writer_of
from scd_ray.batch.job import Answer, Answerer, Case, Job
from scd_ray.batch.journal import Journal
from scd_ray.batch.output import STATE_FILE, ShardListing
from scd_ray.batch.plan import Plan
from scd_ray.batch.results import results_schema, status_columns
from scd_ray.batch.shard_rows import ShardRows
from scd_ray.batch.shards import ShardRecord, Task
from scd_ray.documents.document import Document
from scd_ray.errors import DocumentError, RunError, StorageError
from scd_ray.storage import Entry

_BATCH_BYTES = 4_000_000
# The documents in a batch, by how many processes have died on them. The batches shrink until the
# document that kills its process is alone.
_BATCH_SIZES = (1000, 30, 1)
_MOST_CRASHES_ALONE = 3  # after which the document counts as failed
_MOST_CRASHES_IN_A_ROW = 10  # with no batch finished, after which no one document is to blame
_TRIES_OF_A_CHANGING_TABLE = 3


class _Pending(NamedTuple):
    """A pending document may need scoring, and has the name that its solution would get."""

    item: Item
    solution: str | None


class _Parsed(NamedTuple):
    """Reading a pending document gives its version and its paragraphs, or an error."""

    pending: _Pending
    version: str | None  # of its content, if that could be fetched
    document: Document | Exception


class Worker:
    """A worker runs one job's tasks, and loads the model only once for all of them."""

    def __init__(self, job: Job, advance: Callable[[int], None] = lambda _: None) -> None:
        self.job = job
        self.advance = advance  # is told the number of documents in each finished batch

    @cached_property
    def answerer(self) -> Answerer:
        """Load the model when a document first needs it."""
        return self.job.question.start()

    def run(self, task: Task) -> ShardRecord:
        """Score a shard's new and changed documents, commit the shard, and return its record."""
        if not self.job.output.folder.entry(STATE_FILE):
            address = self.job.output.folder.address
            raise RunError(f"a worker cannot see {address}; on a cluster, every machine must")
        for _ in range(_TRIES_OF_A_CHANGING_TABLE):
            before = self._table_entry(task)
            attempt = _ShardAttempt(self, task)
            attempt.score_what_changed()
            table_error = attempt.table_error
            if self._table_entry(task) == before:
                break
        else:
            table_error = StorageError("the table kept changing while it was being read")
        return commit(self.job, task, attempt.plan, attempt.rows, attempt.journal, table_error)

    def _table_entry(self, task: Task) -> Entry | None:
        """Return the current size and version of the task's table, if it has one."""
        if not task.shard.table or task.is_gone:
            return None
        folder, name = self.job.corpus.locate(task.shard.table)
        return folder.entry(name)


class _ShardAttempt:
    """An attempt is one pass over a shard's input, which resumes from its part and its journal."""

    def __init__(self, worker: Worker, task: Task) -> None:
        job, output = worker.job, worker.job.output
        self._worker = worker
        self._job = job
        self._task = task
        self.table_error: Exception | None = None  # what stopped the reading of the table
        self.journal = Journal(output.folder, task.shard, job.run_id)
        if self.journal.crashes_in_a_row >= _MOST_CRASHES_IN_A_ROW:
            raise RunError(
                "the workers keep dying, whatever they score; they may be short of memory"
            )
        self.journal.note({})  # so that a crash before the first batch is counted too
        listing = output.read_listing(task.shard) if task.has_listing else ShardListing([], {})
        self._files = [FileItem(entry) for entry in listing.files]
        self._schema = results_schema(job.question.schema)
        self.rows = ShardRows(self._schema, output.read_part(task.shard), self.journal.rows)
        stored_rows = self.rows.stored_rows()
        # The listing lacks the solutions that an earlier attempt of this run wrote.
        written_since = {
            row.solution: row.solution_size
            for row in stored_rows.values()
            if row.run == job.run_id and row.solution and row.solution_size is not None
        }
        self.plan = Plan(
            stored_rows=stored_rows,
            claimed=output.read_claims(task.shard) | self.journal.claims,
            solution_sizes=listing.solution_sizes | written_since,
            settings_version=job.settings_version,
            writes_solutions=job.writes_solutions,
            retries_failures=job.retries_failures,
            rescores=job.rescores,
            interrupted=self.journal.interrupted,
            run_id=job.run_id,
        )

    def score_what_changed(self) -> None:
        """Score the pending documents in batches. Those that a process has died on come last."""
        suspects: dict[int, list[_Pending]] = defaultdict(list)  # by the size of their batches
        batch: list[_Pending] = []
        batch_bytes = 0
        for pending in self._list_pending():
            if crashes := self.journal.crashes[pending.item.name]:
                batch_size = _BATCH_SIZES[min(crashes, len(_BATCH_SIZES) - 1)]
                suspects[batch_size].append(pending)
                continue
            batch.append(pending)
            batch_bytes += pending.item.size
            if len(batch) == _BATCH_SIZES[0] or batch_bytes > _BATCH_BYTES:
                self._score(batch)
                batch = []
                batch_bytes = 0
        self._score(batch)
        for batch_size, group in sorted(suspects.items()):
            for start in range(0, len(group), batch_size):
                self._score(group[start : start + batch_size])

    def _list_pending(self) -> Iterator[_Pending]:
        """Note every document of the shard as listed, and yield those that may need scoring.

        If the table cannot be read to its end, this stops and sets `table_error`.
        """
        shard = self._task.shard
        items: Iterator[Item] = iter(self._files)
        if shard.table and not self._task.is_gone:
            items = row_items(self._job.corpus, shard.table, shard.holds)
        try:
            for item in items:
                solution = self.plan.assign_solution(item.name, item.stem)
                row = self.plan.reusable_row(item.name, solution)
                self.rows.note_listed(item, row)
                if isinstance(item, RowItem):
                    is_unchanged = row and row.document_version == item.version
                else:
                    is_unchanged = row and row.file_version == item.entry.version
                if self.journal.crashes_alone[item.name] >= _MOST_CRASHES_ALONE:
                    self._fail_for_crashing(item)
                elif not is_unchanged:
                    yield _Pending(item, solution)
        except FileNotFoundError:
            self.table_error = StorageError("the table has gone, or is a broken link")
        except (DocumentError, StorageError) as error:
            self.table_error = error

    def _fail_for_crashing(self, item: Item) -> None:
        """Add a failed row for a document that keeps killing its process.

        The row stays out of the journal: if the whole run fails, the blame may have been wrong.
        """
        error = DocumentError("it killed the process that scored it, on every try")
        version = item.version if isinstance(item, RowItem) else None
        self.rows.add(pa.Table.from_pylist([self._make_row(item, version, error)], self._schema))

    def _score(self, batch: list[_Pending]) -> None:
        """Read and score a batch, write its solutions, and record its rows in the journal."""
        if not batch:
            return
        claims = {
            pending.item.name: None if self.plan.is_foreign(pending.solution) else pending.solution
            for pending in batch
        }
        note = self.journal.note(claims)
        self.plan.claimed.update(filter(None, claims.values()))
        parsed = self._read_all(batch)
        rows = self._finish_all(parsed, self._answer_all(parsed))
        self.journal.record(note, rows)
        self.rows.add(rows)
        self._worker.advance(len(batch))

    def _read_all(self, batch: list[_Pending]) -> list[_Parsed]:
        """Read a batch, leaving out the documents that keep their stored rows."""
        if self._files:  # the folder overlaps the requests to S3
            parsed = self._job.corpus.inputs[0].folder.each(self._read, batch)
        else:
            parsed = [self._read(pending) for pending in batch]
        return [one for one in parsed if one is not None]

    def _read(self, pending: _Pending) -> _Parsed | None:
        """Fetch and parse a document. Return None if its stored row is to stay."""
        item = pending.item
        if self.plan.is_foreign(pending.solution):
            refusal = StorageError("its solution would replace a file that scd-ray did not write")
            return _Parsed(pending, None, refusal)
        version = None
        try:
            content = item.content(self._job.corpus)
            version = content.version
            row = self.plan.reusable_row(item.name, pending.solution)
            if row and row.document_version == version:  # the file was only touched or copied
                return None
            return _Parsed(pending, version, content.parse())
        except DocumentError as error:
            return _Parsed(pending, version, error)
        except StorageError as error:
            stored = self.plan.stored_rows.get(item.name)
            if stored is None or stored.status != "scored":
                return _Parsed(pending, version, error)
            self.rows.keep_unreadable(item.name, stored, str(error))
            return None

    def _answer_all(self, parsed: list[_Parsed]) -> list[Answer | Exception]:
        """Return each document's answer, or the error from reading or scoring it."""
        cases = [
            Case(one.document, writer_of(self._job.corpus, one.pending.item))
            for one in parsed
            if isinstance(one.document, Document)
        ]
        answers = iter(self._worker.answerer(cases) if cases else ())
        return [
            next(answers) if isinstance(one.document, Document) else one.document for one in parsed
        ]

    def _finish_all(self, parsed: list[_Parsed], outcomes: list[Answer | Exception]) -> pa.Table:
        """Write a batch's solutions, if the job has any, and return its rows."""
        pairs = zip(parsed, outcomes, strict=True)
        if self._job.writes_solutions:  # the folder overlaps the requests to S3
            rows = self._job.output.folder.each(lambda pair: self._finish(*pair), pairs)
        else:
            rows = [self._finish(one, outcome) for one, outcome in pairs]
        return pa.Table.from_pylist(rows, self._schema)

    def _finish(self, parsed: _Parsed, outcome: Answer | Exception) -> dict[str, Any]:
        """Write a document's solution, if there is to be one, and return its row."""
        solution = parsed.pending.solution
        written = {}
        if solution and isinstance(outcome, Answer):
            data = json.dumps(outcome.solution).encode()
            try:
                self._job.output.folder.write(solution, data, sync=False)
                self.plan.solution_sizes[solution] = len(data)
                written = {"solution": solution, "solution_size": len(data)}
            except StorageError as error:
                outcome = error
        return self._make_row(parsed.pending.item, parsed.version, outcome) | written

    def _make_row(
        self, item: Item, version: str | None, outcome: Answer | Exception
    ) -> dict[str, Any]:
        """Return a document's row of the results, without the columns about its solution."""
        job = self._job
        if isinstance(outcome, Answer):
            answer = outcome.columns
        else:
            answer = {"author": writer_of(job.corpus, item)}  # a column of `verify` alone
        status = status_columns(outcome, job.question.model.name)
        # A failure keeps the run in which it first appeared, so that it is reported once.
        run_id = job.run_id
        stored = self.plan.stored_rows.get(item.name)
        error = status.get("error")
        if error and stored and stored.error == error and stored.document_version == version:
            run_id = stored.run
        return {
            **answer,
            **status,
            "document": item.name,
            "file_version": item.entry.version if isinstance(item, FileItem) else None,
            "document_version": version,
            "settings_version": job.settings_version,
            "will_retry": isinstance(outcome, StorageError),
            "run": run_id,
        }
