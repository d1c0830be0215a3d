"""Run shards in the calling process or on Ray, whichever is asked for or is faster."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from scd_ray.batch.job import Job
from scd_ray.batch.journal import JOURNAL_FOLDER, count_journal_rows
from scd_ray.batch.shards import ShardRecord, Task
from scd_ray.batch.worker import Worker
from scd_ray.cluster import (
    RayUnavailableError,
    cluster_cores,
    in_ray_job,
    ray_running,
    usable_cores,
)
from scd_ray.kinds import KINDS
from scd_ray.progress import Progress
from scd_ray.storage import LocalFolder

# For choosing between Ray and this process; measured by benchmarks/.
_RAY_START_SECONDS = 10
_BYTES_PER_SECOND = 4_000_000
_S3_SLOWDOWN = 2
_CLUSTER_WORKERS = 8  # assumed, since a cluster's size may change


@dataclass(frozen=True)
class RayOptions:
    """The user's choice of how many Ray workers to use, and on which cluster."""

    workers: int | None = None
    address: str | None = None

    @property
    def on_a_cluster(self) -> bool:
        """Tell whether the work goes to an existing Ray cluster."""
        return bool(self.address) or in_ray_job()

    @property
    def asks_for_ray(self) -> bool:
        """Tell whether the user asked for Ray, by naming workers or a cluster."""
        return bool(self.workers) or self.on_a_cluster

    @property
    def expected_workers(self) -> int:
        """Return the number of workers to plan the shards for."""
        if self.on_a_cluster:
            return max(self.workers or 0, _CLUSTER_WORKERS)
        return self.workers or usable_cores()


class Execution:
    """An execution runs a job's tasks and shows their progress."""

    def __init__(
        self, job: Job, ray_options: RayOptions, progress: Progress, check_lock: Callable[[], None]
    ) -> None:
        self._job = job
        self._ray_options = ray_options
        self._progress = progress
        self._check_lock = check_lock
        self._shard_count = self._shards_done = self._documents_done = 0
        self.workers = 0  # how many Ray workers were used

    def run(
        self, tasks: list[Task], new_bytes: int, was_interrupted: bool
    ) -> Iterator[tuple[Task, ShardRecord]]:
        """Run the tasks here or on Ray, and yield each with its record as it finishes.

        After an interrupted run it prefers Ray: a document may have killed that run, and only Ray
        survives the death of a worker.
        """
        self._shard_count = len(tasks)
        self._shards_done = 0
        is_asked = self._ray_options.asks_for_ray
        self._show_progress()
        with ExitStack() as stack:
            on_ray = is_asked or was_interrupted or self._ray_is_faster(tasks, new_bytes)
            try:
                if on_ray:
                    stack.enter_context(
                        ray_running(self._ray_options.address, self._ray_options.workers)
                    )
            except RayUnavailableError as error:
                if is_asked:
                    raise
                self._progress("Starting", note=f"{error}; going on in this process")
                on_ray = False
            finished = self._run_on_ray(tasks) if on_ray else self.run_here(tasks)
            for task, record in finished:
                self._check_lock()
                self._shards_done += 1
                self._show_progress()
                yield task, record

    def run_here(self, tasks: list[Task]) -> Iterator[tuple[Task, ShardRecord]]:
        """Run the tasks one by one in this process, and yield each with its record."""

        def advance(count: int) -> None:
            self._check_lock()
            self._documents_done += count
            self._show_progress()

        worker = Worker(self._job, advance)
        return ((task, worker.run(task)) for task in tasks)

    def _run_on_ray(self, tasks: list[Task]) -> Iterator[tuple[Task, ShardRecord]]:
        """Run the tasks on Ray's actors, and follow their progress through the journals."""
        from scd_ray.batch.stage import run_on_ray

        folder = self._job.output.folder

        def watch(had_a_free_core: bool) -> None:
            if had_a_free_core or self._shards_done or any(folder.entries(JOURNAL_FOLDER)):
                self._show_progress(count_journal_rows(folder))
            else:
                self._progress("Waiting", note="for the Ray cluster to have a free CPU")

        for task, record in run_on_ray(self._job, tasks, self._ray_options.workers, watch):
            self._documents_done += record.changes["processed"]
            yield task, record
        self.workers = self._ray_options.workers or cluster_cores()

    def _show_progress(self, documents_in_journals: int = 0) -> None:
        note = f"shards, {self._documents_done + documents_in_journals:,} documents"
        self._progress("Scoring", self._shards_done, self._shard_count, note)

    def _ray_is_faster(self, tasks: list[Task], new_bytes: int) -> bool:
        """Tell whether working in parallel would save more time than Ray takes to start."""
        job = self._job
        seconds = new_bytes / _BYTES_PER_SECOND * KINDS[job.question.model.manifest.kind].slowdown
        folders = (job.corpus.inputs[0].folder, job.output.folder)
        if not all(isinstance(folder, LocalFolder) for folder in folders):
            seconds *= _S3_SLOWDOWN
        workers = min(usable_cores(), len(tasks))
        seconds_saved = seconds * (1 - 1 / workers)
        return seconds_saved > _RAY_START_SECONDS
