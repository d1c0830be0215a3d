"""The analysis as a step in a user's own Ray Data pipeline."""

from typing import Any

import pyarrow as pa
import ray

from scd_ray.batch.results import OUTCOME, outcome_row
from scd_ray.batch.scorer import analyze_each
from scd_ray.documents.document import Breaks, Document
from scd_ray.documents.tables import document_in
from scd_ray.errors import DocumentError, UsageError
from scd_ray.models.folder import DEFAULT, read_model
from scd_ray.storage import Address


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

    By default the actors leave one core free, without which the steps around them could not run.
    """
    most = workers or max(1, int(ray.cluster_resources().get("CPU", 0)) - 1)
    return dataset.map_batches(
        _Analyst,
        fn_constructor_args=[ray.put(read_model(model, false_alarm_rate)), text_column, prefix],
        batch_size=500,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=most),
        num_cpus=1,
        max_task_retries=2,
    )


class _Analyst:
    def __init__(self, model: Any, text_column: str, prefix: str) -> None:
        saved = ray.get(model)
        self._name, self._model = saved.name, saved.start()
        self._text_column, self._prefix = text_column, prefix

    def __call__(self, batch: pa.Table) -> pa.Table:
        if self._text_column not in batch.column_names:
            raise UsageError(
                f"the dataset has no column {self._text_column!r}, only {batch.column_names}"
            )
        documents = [_document(text) for text in batch[self._text_column].to_pylist()]
        rows = [
            outcome_row(outcome, self._name) for outcome in analyze_each(self._model, documents)
        ]
        added = pa.Table.from_pylist(rows, OUTCOME)
        for name in OUTCOME.names:
            if self._prefix + name in batch.column_names:
                raise UsageError(
                    f"the dataset already has a column {self._prefix + name!r}; pass a prefix"
                )
            batch = batch.append_column(self._prefix + name, added[name])
        return batch


def _document(text: Any) -> Document | Exception:
    try:
        return document_in(text, Breaks.AUTO)
    except DocumentError as error:
        return error
