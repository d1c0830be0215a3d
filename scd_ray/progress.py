"""How long-running work tells its caller where it is."""

from typing import Protocol


class Progress(Protocol):
    """A callback that is told the current stage, and how much of it is done."""

    def __call__(self, stage: str, done: int = 0, total: int = 0, note: str = "") -> None: ...


def silent(stage: str, done: int = 0, total: int = 0, note: str = "") -> None:
    """Show no progress."""
    pass
