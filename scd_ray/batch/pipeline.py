"""The Ray Data pipeline: one task deals out batches, and one stage of actors scores them."""

import logging
import pickle
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
import ray
from ray.data.block import BlockMetadata

from scd_ray.batch.plan import Task
from scd_ray.batch.scorer import Job, Scorer, batches_of, divide
from scd_ray.documents.corpus import Corpus
from scd_ray.errors import DocumentError, RunError, ScdError

# A batch whose process keeps dying is cut smaller, until the document to blame stands alone.
_SMALLER_BATCHES = (20, 1)
_RETRIES = 2
_QUEUED_BYTES = 16_000_000
_HOPELESS = 50  # this many batches lost and none done: the fault is not in the documents


def score_on_ray(
    job: Job, tasks: list[Task], most: int, workers: int, advance: Callable[[int], None]
) -> None:
    for size in (min(most, len(tasks) // (2 * workers) + 1), *_SMALLER_BATCHES):
        groups = dict(enumerate(divide(tasks, size)))
        count = len(groups)
        for number in _run(job, list(groups.values()), min(workers, count), alone=size == 1):
            advance(len(groups.pop(number, ())))
            if not groups:
                break
        if len(groups) == count >= _HOPELESS:
            raise RunError(
                "the workers keep dying, whatever they score; they may be short of memory"
            )
        tasks = [task for group in groups.values() for task in group]
        if not tasks:
            return
    job.record(
        tasks, [DocumentError("it killed the process that scored it, on every try")] * len(tasks)
    )
    advance(len(tasks))


def _run(job: Job, groups: list[list[Task]], workers: int, alone: bool) -> Iterator[int]:
    """The numbers of the batches that get done."""
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.max_errored_blocks = -1  # the lost batches are told by their absence
    context.target_max_block_size = context.target_min_block_size = 1  # a batch to a block
    # Or the dealer would run ahead, and fill the object store with a table's text.
    context.execution_options.resource_limits = ray.data.ExecutionResources.for_limits(
        object_store_memory=(workers + 2) * _QUEUED_BYTES
    )
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    # The dealer reserves no core, or two actors on two cores would wait for it for ever.
    batches = ray.data.read_datasource(
        _Dealer(job.corpus, groups), num_cpus=0, override_num_blocks=1, max_retries=_RETRIES
    )
    # A batch queued behind a fatal one would share its fate.
    pool = ray.data.ActorPoolStrategy(size=workers, max_tasks_in_flight_per_actor=1 if alone else 2)
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")  # see pyproject.toml
    done = batches.map_batches(
        _Actor,
        fn_constructor_args=[ray.put(job)],
        batch_size=None,
        batch_format="pyarrow",
        compute=pool,
        num_cpus=1,
        max_task_retries=_RETRIES,
    )
    for block in done.iter_batches(batch_size=None, batch_format="pyarrow", prefetch_batches=0):
        for row in block.to_pylist():
            if row["error"]:
                raise RunError(row["error"])
            yield row["number"]


class _Dealer(ray.data.Datasource):
    """Streams batches. Those of files hold only names; those of tables hold their rows."""

    def __init__(self, corpus: Corpus, groups: list[list[Task]]) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._corpus, self._groups = corpus, ray.put(pickle.dumps(groups))

    def estimate_inmemory_data_size(self) -> None:
        return None

    def get_read_tasks(self, *_: Any, **__: Any) -> list[ray.data.ReadTask]:
        corpus, groups = self._corpus, self._groups

        def deal() -> Iterator[pa.Table]:
            try:
                for number, batch in enumerate(batches_of(corpus, pickle.loads(ray.get(groups)))):
                    yield pa.table({"number": [number], "batch": [pickle.dumps(batch)]})
            except Exception as error:
                yield pa.table({"number": [-1], "batch": [pickle.dumps(RunError(_cause(error)))]})

        return [
            ray.data.ReadTask(
                deal,
                BlockMetadata(num_rows=None, size_bytes=None, input_files=None, exec_stats=None),
            )
        ]


class _Actor:
    """Returns its errors rather than raising them, so that only a death looks like a lost batch."""

    def __init__(self, job: Any) -> None:
        self._job = job
        self._scorer: Scorer | None = None

    def __call__(self, block: pa.Table) -> pa.Table:
        errors = [self._score(pickle.loads(batch)) for batch in block["batch"].to_pylist()]
        return pa.table({"number": block["number"], "error": errors})

    def _score(self, batch: Any) -> str:
        try:
            if isinstance(batch, Exception):
                raise batch
            self._scorer = self._scorer or Scorer(ray.get(self._job))
            self._scorer.score(batch)
        except Exception as error:
            return _cause(error)
        return ""


def _cause(error: Exception) -> str:
    return (
        str(error)
        if isinstance(error, ScdError)
        else f"a worker failed with {type(error).__name__}: {error}"
    )
