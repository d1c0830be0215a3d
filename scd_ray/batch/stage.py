"""Run shards through a Ray Dataset: one stage of actors, which get tasks and return counts."""

import logging
import pickle
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa
import ray
from ray.exceptions import RayError

from scd_ray.batch.job import Job
from scd_ray.batch.shards import ShardRecord, Task
from scd_ray.batch.worker import Worker
from scd_ray.errors import RunError, ScdError, UsageError

_WATCH_SECONDS = 5


class ShardActor:
    """A shard actor runs a `Worker` in one of Ray's processes.

    It returns its errors rather than raising them, so that they reach the user in one line.
    """

    def __init__(self, job_ref: Any) -> None:
        self._worker = Worker(ray.get(job_ref))

    def __call__(self, batch: pa.Table) -> dict[str, list[bytes]]:
        """Run each task in a batch from Ray Data, and return a column of their outcomes."""
        return {"outcome": [self._run(task) for task in batch["task"].to_pylist()]}

    def _run(self, pickled: bytes) -> bytes:
        """Run a pickled task, and return it pickled together with its record or its error."""
        task = pickle.loads(pickled)
        outcome: ShardRecord | ScdError
        try:
            outcome = self._worker.run(task)
        except ScdError as error:
            outcome = error if isinstance(error, UsageError) else RunError(str(error))
        except Exception as error:
            outcome = RunError(f"a worker failed with {type(error).__name__}: {error}")
        return pickle.dumps((task, outcome))


def run_on_ray(
    job: Job, tasks: list[Task], most_workers: int | None, watch: Callable[[bool], None]
) -> Iterator[tuple[Task, ShardRecord]]:
    """Run the tasks on a pool of actors, and yield each with its record as it finishes.

    Ray must be running. `watch` is called every few seconds, and told whether a core was free at
    the start.
    """
    _configure(ray.data.DataContext.get_current())
    most_actors = min(most_workers or len(tasks), len(tasks))
    free_cores = int(ray.available_resources().get("CPU", 0))
    pool = ray.data.ActorPoolStrategy(
        min_size=1,
        max_size=most_actors,
        initial_size=max(1, min(most_actors, free_cores)),
        max_tasks_in_flight_per_actor=1,  # a queued shard could not move to a new node
    )
    # The largest go first, so that none is left to run alone at the end.
    rows = [{"task": pickle.dumps(task)} for task in sorted(tasks, key=lambda task: -task.size)]
    outcomes: Any = ray.data.from_items(rows, override_num_blocks=len(rows)).map_batches(
        ShardActor,
        fn_constructor_args=[ray.put(job)],
        batch_size=None,
        batch_format="pyarrow",
        compute=pool,
        num_cpus=1,
    )
    try:
        with _every_few_seconds(lambda: watch(free_cores > 0)):
            for batch in outcomes.iter_batches(
                batch_size=None, batch_format="pyarrow", prefetch_batches=0
            ):
                for task, outcome in map(pickle.loads, batch["outcome"].to_pylist()):
                    if isinstance(outcome, ScdError):
                        raise outcome
                    yield task, outcome
    except RayError as error:
        raise RunError(f"Ray gave up: {str(error).strip().splitlines()[0]}") from error


def _configure(context: Any) -> None:
    """Silence Ray Data's own output, and let the pool of actors grow early."""
    context.enable_progress_bars = context.print_on_execution_start = False
    context.enable_auto_log_stats = False
    # The pool grows whenever all its actors are busy. By default, each must have work queued too.
    context.autoscaling_config.actor_pool_util_upscaling_threshold = 1.0
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)


@contextmanager
def _every_few_seconds(action: Callable[[], None]) -> Iterator[None]:
    """Call `action` repeatedly in a background thread while the block runs."""
    stopped = threading.Event()

    def repeat() -> None:
        while not stopped.wait(_WATCH_SECONDS):
            with suppress(ScdError, OSError):
                action()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()
