"""Print a command's results, messages and progress."""

import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from scd_ray.progress import Progress
from scd_ray.report.text import safe_to_show

_LOG_SECONDS = 10


def say(message: str) -> None:
    """Print a message on standard error."""
    print(safe_to_show(message), file=sys.stderr, flush=True)


def show(*lines: str) -> None:
    """Print a command's result on standard output."""
    for line in lines:
        print(safe_to_show(line))


def show_summary(lines: Iterable[str], failures: Mapping[str, str]) -> None:
    """Print the documents that failed, and then the summary of a run."""
    show(*(f"Failed: {name}: {error}" for name, error in failures.items()), *lines)


@contextmanager
def progress_display() -> Iterator[Progress]:
    """Show progress on standard error: as a bar on a terminal, and as plain lines in a log."""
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
        redirect_stdout=sys.stdout.isatty(),  # results that go to a pipe stay there
    ) as bar:

        def update(stage: str, done: int = 0, total: int = 0, note: str = "") -> None:
            if note and not total:
                say(note)
            if not bar.tasks or bar.tasks[0].description != stage:
                for task in bar.task_ids:
                    bar.remove_task(task)
                bar.add_task(stage, total=total or None, note="")
            count = f"{done:,}/{total:,} {note}" if total else ""
            bar.update(bar.task_ids[0], completed=done, note=count)

        yield update


class _Lines:
    """Prints a line at each new stage, and every few seconds within one."""

    def __init__(self) -> None:
        self._stage, self._shown = "", 0.0

    def __call__(self, stage: str, done: int = 0, total: int = 0, note: str = "") -> None:
        if stage != self._stage or done == total or time.monotonic() > self._shown + _LOG_SECONDS:
            self._stage, self._shown = stage, time.monotonic()
            say(" ".join(filter(None, (stage, f"{done:,}/{total:,}" if total else "", note))))
