"""Read, score and write one batch. Ray's actors and the calling process run this same code."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from scd_ray.batch.output import Output
from scd_ray.batch.plan import Task
from scd_ray.batch.results import SCHEMA, outcome_row
from scd_ray.documents.corpus import Corpus, printable
from scd_ray.documents.document import Document
from scd_ray.documents.formats import ending_of
from scd_ray.documents.tables import Row
from scd_ray.errors import DocumentError, StorageError
from scd_ray.models.analysis import Analysis
from scd_ray.models.folder import SavedModel
from scd_ray.models.model import Model

Batch = list[tuple[Task, Row | None]]
_BATCH_BYTES = 4_000_000


@dataclass(frozen=True)
class Job:
    """What every worker of a run needs to know."""

    corpus: Corpus
    output: Output
    model: SavedModel
    solutions: bool
    settings_version: str
    run: str

    def record(self, tasks: Iterable[Task], outcomes: Iterable[Analysis | Exception]) -> None:
        rows = [
            {
                "document": item.name,
                **outcome_row(outcome, self.model.name),
                "solution": None if isinstance(outcome, Exception) else solution,
                "file": printable(item.file),
                "document_version": item.version,
                "settings_version": self.settings_version,
                # An error from the survey, such as a repeated id, can go while the text stays.
                "will_retry": isinstance(outcome, StorageError) or bool(item.error),
                "run": self.run,
            }
            for (item, solution), outcome in zip(tasks, outcomes, strict=True)
        ]
        self.output.add_to_journal(pa.Table.from_pylist(rows, SCHEMA))


class Scorer:
    def __init__(self, job: Job) -> None:
        self._job, self._model = job, job.model.start()

    def score(self, batch: Batch) -> None:
        job, tasks = self._job, [task for task, _ in batch]
        outcomes = analyze_each(self._model, job.corpus.folder.each(self._read, batch))
        if job.solutions:
            outcomes = job.output.folder.each(self._write, zip(tasks, outcomes, strict=True))
        job.record(tasks, outcomes)

    def _read(self, work: tuple[Task, Row | None]) -> Document | Exception:
        (item, solution), row = work
        if self._job.solutions and solution is None:
            return StorageError("its solution would replace a file that scd-ray did not write")
        try:
            return self._job.corpus.read(item, row)
        except (DocumentError, StorageError) as error:
            return error

    def _write(self, work: tuple[Task, Analysis | Exception]) -> Analysis | Exception:
        (_, solution), outcome = work
        if solution and isinstance(outcome, Analysis):
            try:
                self._job.output.folder.write(
                    solution, json.dumps(outcome.solution()).encode(), sync=False
                )
            except StorageError as error:
                return error
        return outcome


def analyze_each(model: Model, documents: list[Document | Exception]) -> list[Analysis | Exception]:
    """A document that the model refuses fails alone."""
    try:
        analyses = iter(list(model.analyze_many(d for d in documents if isinstance(d, Document))))
    except DocumentError as error:
        if len(documents) == 1:
            return [error]
        half = len(documents) // 2
        return analyze_each(model, documents[:half]) + analyze_each(model, documents[half:])
    return [d if isinstance(d, Exception) else next(analyses) for d in documents]


def divide(tasks: list[Task], most: int) -> list[list[Task]]:
    """Into batches of like cost, each soon done."""
    groups: list[list[Task]] = []
    size = 0
    for task in tasks:
        if not groups or len(groups[-1]) >= most or size > _BATCH_BYTES:
            groups.append([])
            size = 0
        groups[-1].append(task)
        size += cost_in_bytes(task)
    return groups


def cost_in_bytes(task: Task) -> int:
    """The amount of plain text that would take as long."""
    item, _ = task
    return item.size + (30_000 if item.row is None and ending_of(item.file) == "pdf" else 0)


def batches_of(corpus: Corpus, groups: list[list[Task]]) -> Iterator[Batch]:
    rows = corpus.with_rows(item for group in groups for item, _ in group)
    for group in groups:
        yield [(task, next(rows)[1]) for task in group]
