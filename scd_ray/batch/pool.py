"""Score on Ray: a pool of actors, each of which is dealt a batch whenever it is free.

These are plain actors because Ray Data's own helpers take longer to start than Ray does, and its
scheduler keeps a fifth of a core busy.
"""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import ray
from ray.exceptions import RayError

from scd_ray.batch.plan import Task
from scd_ray.batch.scorer import Batch, Job, Scorer, batches_of, divide
from scd_ray.errors import DocumentError, RunError, ScdError

_SMALLER = 20  # the size that a lost batch is cut to; if that is lost too, 1
_TRIES_ALONE = 3
_HOPELESS = 40  # deaths in a row, beyond two a worker: the fault is not in the documents


class _Work(NamedTuple):
    batch: Batch
    deaths: int = 0  # of processes that were scoring this one document and no other


def score_on_ray(
    job: Job, tasks: list[Task], most: int, workers: int, advance: Callable[[int], None]
) -> None:
    groups = divide(tasks, min(most, len(tasks) // (2 * workers) + 1))
    fresh = map(_Work, batches_of(job.corpus, groups))
    waiting = deque(islice(fresh, 1))
    pool = _Pool(job, min(workers, len(groups)))
    left, deaths = len(tasks), 0
    fatal: list[Task] = []
    while left > len(fatal):
        pool.deal(waiting)
        if not waiting and (work := next(fresh, None)):
            waiting.append(work)  # read while the actors are busy
            continue
        work, survived = pool.wait()
        if not survived and (deaths := deaths + 1) > _HOPELESS + 2 * workers:
            raise RunError(
                "the workers keep dying, whatever they score; they may be short of memory"
            )
        if work and survived:
            left, deaths = left - len(work.batch), 0
            advance(len(work.batch))
        elif work and (pieces := list(_second_chances(work))):
            waiting.extendleft(pieces)
        elif work:
            fatal += [task for task, _ in work.batch]
    if fatal:  # only now, since in a run that breaks off they may have been blamed wrongly
        error = DocumentError("it killed the process that scored it, on every try")
        job.record(fatal, [error] * len(fatal))
        advance(len(fatal))


def _second_chances(lost: _Work) -> Iterator[_Work]:
    """Ever smaller batches, until a document that is to blame stands alone."""
    batch = lost.batch
    if len(batch) > 1:
        size = _SMALLER if len(batch) > _SMALLER else 1
        yield from (_Work(batch[at : at + size]) for at in range(0, len(batch), size))
    elif lost.deaths + 1 < _TRIES_ALONE:
        yield _Work(batch, lost.deaths + 1)


class _Pool:
    """An actor gets work only once it has answered, since a cluster may have no room for it yet."""

    def __init__(self, job: Job, size: int) -> None:
        self._job, self._class = ray.put(job), ray.remote(num_cpus=1)(ScoringActor)
        self._free: list[Any] = []
        self._busy: dict[Any, tuple[Any, _Work | None]] = {}
        for _ in range(size):
            self._hire()

    def deal(self, waiting: deque[_Work]) -> None:
        while self._free and waiting:
            self._give(self._free.pop(), waiting.popleft())

    def wait(self) -> tuple[_Work | None, bool]:
        """The next work to end, if it was more than a start, and whether its actor survived."""
        [answer], _ = ray.wait(list(self._busy))
        actor, work = self._busy.pop(answer)
        try:
            error = ray.get(answer)
        except RayError:
            self._hire()
            while self._free:  # they may have died with it, and must not count against a document
                self._give(self._free.pop(), None)
            return work, False
        if error:
            raise RunError(error)
        self._free.append(actor)
        return work, True

    def _hire(self) -> None:
        self._give(self._class.remote(self._job), None)

    def _give(self, actor: Any, work: _Work | None) -> None:
        self._busy[actor.score.remote(work.batch if work else [])] = actor, work


class ScoringActor:
    """Returns its errors rather than raising them, so that only a death looks like a lost batch."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._scorer: Scorer | None = None

    def score(self, batch: Batch) -> str | None:
        try:
            self._scorer = self._scorer or Scorer(self._job)
            if batch:
                self._scorer.score(batch)
        except ScdError as error:
            return str(error)
        except Exception as error:
            return f"a worker failed with {type(error).__name__}: {error}"
        return None
