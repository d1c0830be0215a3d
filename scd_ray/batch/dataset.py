"""The analysis as a step in a user's own Ray Data pipeline."""

import warnings
from functools import lru_cache
from typing import Any

import pyarrow as pa
import ray

from scd_ray.batch.job import Answer, Answerer
from scd_ray.batch.results import STATUS, status_of
from scd_ray.batch.scoring import Scoring
from scd_ray.documents.document import Breaks, Document
from scd_ray.documents.rows import document_in
from scd_ray.errors import DocumentError, UsageError
from scd_ray.models.folder import DEFAULT, read_model
from scd_ray.storage import Address

_ADDED = pa.schema([*STATUS, *Scoring.schema])


def add_analysis(
    dataset: ray.data.Dataset,
    text_column: str = "text",
    *,
    model: Address = DEFAULT,
    false_alarm_rate: float | None = None,
    workers: int | None = None,
    prefix: str = "",
) -> ray.data.Dataset:
    """Add `status`, `error`, `model` and the analysis to each row, with `prefix` before each name.

    It runs as tasks, at most `workers` at once. Unlike actors, they give their cores back to the
    steps around them, so no number of workers can stall the pipeline.
    """
    saved = read_model(model, false_alarm_rate)
    scoring = ray.put(Scoring(saved))

    def step(batch: Any) -> Any:
        return _with_analysis(batch, scoring, saved.name, text_column, prefix)

    with warnings.catch_warnings():
        # There is no other way to bound the retries, and the package's cap on Ray covers it.
        warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
        return dataset.map_batches(
            step,
            batch_size=500,
            batch_format="pyarrow",
            compute=ray.data.TaskPoolStrategy(size=workers),
            max_retries=2,
        )


def _with_analysis(
    batch: pa.Table, scoring: Any, model: str, text_column: str, prefix: str
) -> pa.Table:
    if text_column not in batch.column_names:
        raise UsageError(f"the dataset has no column {text_column!r}, only {batch.column_names}")
    documents = [_document(text) for text in batch[text_column].to_pylist()]
    answers = iter(_started(scoring)([(d, None) for d in documents if isinstance(d, Document)]))
    outcomes = (next(answers) if isinstance(d, Document) else d for d in documents)
    rows = [status_of(o, model) | (o.columns if isinstance(o, Answer) else {}) for o in outcomes]
    added = pa.Table.from_pylist(rows, _ADDED)
    for name in _ADDED.names:
        if prefix + name in batch.column_names:
            raise UsageError(f"the dataset already has a column {prefix + name!r}; pass a prefix")
        batch = batch.append_column(prefix + name, added[name])
    return batch


@lru_cache(2)
def _started(scoring: Any) -> Answerer:
    """Load a model once in each process, given its reference in Ray's object store."""
    question: Scoring = ray.get(scoring)
    return question.start()


def _document(text: Any) -> Document | Exception:
    try:
        return document_in(text, Breaks.AUTO)
    except DocumentError as error:
        return error
