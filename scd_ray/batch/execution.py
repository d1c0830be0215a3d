"""Run shards in the calling process or on Ray, whichever is asked for or is faster."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass

from scd_ray.batch.cluster import (
    RayUnavailableError,
    cluster_cores,
    in_ray_job,
    ray_running,
    usable_cores,
)
from scd_ray.batch.job import Job
from scd_ray.batch.journal import JOURNAL, documents_done
from scd_ray.batch.shards import Record, Task
from scd_ray.batch.worker import Worker
from scd_ray.progress import Progress
from scd_ray.storage import LocalFolder

# For choosing between Ray and this process; measured by benchmarks/.
_RAY_START_SECONDS = 10
_BYTES_A_SECOND = 4_000_000
_S3_SLOWNESS, _PAPER_SLOWNESS = 2, 8
_CLUSTER_WORKERS = 8  # that are assumed for a cluster, whose size may change


@dataclass(frozen=True)
class Where:
    """Where the user asked for the work to be done."""

    workers: int | None = None
    address: str | None = None

    @property
    def on_a_cluster(self) -> bool:
        return bool(self.address) or in_ray_job()

    @property
    def expected_workers(self) -> int:
        if self.on_a_cluster:
            return max(self.workers or 0, _CLUSTER_WORKERS)
        return self.workers or usable_cores()


class Execution:
    def __init__(
        self, job: Job, where: Where, progress: Progress, check_lock: Callable[[], None]
    ) -> None:
        self._job, self._where = job, where
        self._progress, self._check_lock = progress, check_lock
        self._shards = self._shards_done = self._documents = 0
        self.workers = 0  # on Ray

    def run(
        self, tasks: list[Task], new_bytes: int, is_wary: bool
    ) -> Iterator[tuple[Task, Record]]:
        """After a break, a document may be what killed the run, and only Ray survives that."""
        self._shards, self._shards_done = len(tasks), 0
        is_asked = bool(self._where.workers) or self._where.on_a_cluster
        self._report()
        with ExitStack() as stack:
            on_ray = is_asked or is_wary or self._ray_is_faster(tasks, new_bytes)
            try:
                if on_ray:
                    stack.enter_context(ray_running(self._where.address, self._where.workers))
            except RayUnavailableError as error:
                if is_asked:
                    raise
                self._progress("Starting", note=f"{error}; going on in this process")
                on_ray = False
            for task, record in self._on_ray(tasks) if on_ray else self.run_here(tasks):
                self._check_lock()
                self._shards_done += 1
                self._report()
                yield task, record

    def run_here(self, tasks: list[Task]) -> Iterator[tuple[Task, Record]]:
        def advance(count: int) -> None:
            self._check_lock()
            self._documents += count
            self._report()

        worker = Worker(self._job, advance)
        return ((task, worker.run(task)) for task in tasks)

    def _on_ray(self, tasks: list[Task]) -> Iterator[tuple[Task, Record]]:
        from scd_ray.batch.stage import run_on_ray

        folder = self._job.output.folder

        def watch(had_a_free_core: bool) -> None:
            if had_a_free_core or self._shards_done or any(folder.entries(JOURNAL)):
                self._report(documents_done(folder))
            else:
                self._progress("Waiting", note="for the Ray cluster to have a free CPU")

        for task, record in run_on_ray(self._job, tasks, self._where.workers, watch):
            self._documents += record.changes["processed"]
            yield task, record
        self.workers = self._where.workers or cluster_cores()

    def _report(self, under_way: int = 0) -> None:
        note = f"shards, {self._documents + under_way:,} documents"
        self._progress("Scoring", self._shards_done, self._shards, note)

    def _ray_is_faster(self, tasks: list[Task], new_bytes: int) -> bool:
        job, seconds = self._job, new_bytes / _BYTES_A_SECOND
        if job.question.model.manifest.kind not in ("general", "all-pairs"):
            seconds *= _PAPER_SLOWNESS
        if not all(
            isinstance(f, LocalFolder) for f in (job.corpus.inputs[0].folder, job.output.folder)
        ):
            seconds *= _S3_SLOWNESS
        return seconds * (1 - 1 / min(usable_cores(), len(tasks))) > _RAY_START_SECONDS
