"""Messages and progress, on standard error: a bar on a terminal, and plain lines in a log."""

import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from scd_ray.progress import Progress
from scd_ray.report.text import harmless

_LOG_SECONDS = 10


def say(message: str) -> None:
    print(harmless(message), file=sys.stderr, flush=True)


def show_summary(lines: Iterable[str], failures: Mapping[str, str]) -> None:
    for line in (*(f"Failed: {name}: {error}" for name, error in failures.items()), *lines):
        print(harmless(line))


@contextmanager
def progress_display() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _Lines()
        return
    from rich import console, progress

    with progress.Progress(
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
        progress.TimeRemainingColumn(),
        console=console.Console(stderr=True),
        transient=True,
    ) as bar:

        def show(stage: str, done: int = 0, total: int = 0, note: str = "") -> None:
            if note and not total:
                say(note)
            if not bar.tasks or bar.tasks[0].description != stage:
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(stage, total=total or None, note="")
            bar.update(
                bar.task_ids[0], completed=done, note=f"{done:,}/{total:,} {note}" if total else ""
            )

        yield show


class _Lines:
    def __init__(self) -> None:
        self._stage, self._shown = "", 0.0

    def __call__(self, stage: str, done: int = 0, total: int = 0, note: str = "") -> None:
        if stage != self._stage or done == total or time.monotonic() > self._shown + _LOG_SECONDS:
            self._stage, self._shown = stage, time.monotonic()
            say(" ".join(filter(None, (stage, f"{done:,}/{total:,}" if total else "", note))))
