"""Offer the analysis as a step in a user's own Ray Data pipeline."""

import warnings
from functools import lru_cache
from typing import Any

import pyarrow as pa
import ray

from scd_ray.batch.job import Answer, Answerer, Case
from scd_ray.batch.results import STATUS_SCHEMA, status_columns
from scd_ray.batch.scoring import Scoring
from scd_ray.documents.document import Breaks, Document
from scd_ray.documents.rows import document_in
from scd_ray.errors import DocumentError, UsageError
from scd_ray.models.folder import DEFAULT, read_model
from scd_ray.storage import Address

_ADDED_COLUMNS = pa.schema([*STATUS_SCHEMA, *Scoring.schema])
_BATCH_ROWS = 500
_TASK_RETRIES = 2
_MODELS_KEPT_LOADED = 2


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
    scoring_ref = ray.put(Scoring(saved))

    def step(batch: Any) -> Any:
        return _with_analysis(batch, scoring_ref, saved.name, text_column, prefix)

    with warnings.catch_warnings():
        # There is no other way to bound the retries, and the package's cap on Ray covers it.
        warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
        return dataset.map_batches(
            step,
            batch_size=_BATCH_ROWS,
            batch_format="pyarrow",
            compute=ray.data.TaskPoolStrategy(size=workers),
            max_retries=_TASK_RETRIES,
        )


def _with_analysis(
    batch: pa.Table, scoring_ref: Any, model: str, text_column: str, prefix: str
) -> pa.Table:
    """Return the batch with the status and the analysis of each row's text appended."""
    if text_column not in batch.column_names:
        raise UsageError(f"the dataset has no column {text_column!r}, only {batch.column_names}")
    documents = [_document_or_error(text) for text in batch[text_column].to_pylist()]
    cases = [Case(document) for document in documents if isinstance(document, Document)]
    answers = iter(_load_answerer(scoring_ref)(cases))
    rows = []
    for document in documents:
        outcome = next(answers) if isinstance(document, Document) else document
        row = status_columns(outcome, model)
        if isinstance(outcome, Answer):
            row |= outcome.columns
        rows.append(row)
    added = pa.Table.from_pylist(rows, _ADDED_COLUMNS)
    for name in _ADDED_COLUMNS.names:
        if prefix + name in batch.column_names:
            raise UsageError(f"the dataset already has a column {prefix + name!r}; pass a prefix")
        batch = batch.append_column(prefix + name, added[name])
    return batch


@lru_cache(_MODELS_KEPT_LOADED)
def _load_answerer(scoring_ref: Any) -> Answerer:
    """Load a model once in each process, given its reference in Ray's object store."""
    question: Scoring = ray.get(scoring_ref)
    return question.start()


def _document_or_error(text: Any) -> Document | Exception:
    try:
        return document_in(text, Breaks.AUTO)
    except DocumentError as error:
        return error
