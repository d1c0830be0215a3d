"""A lock where nothing notices a holder's death: an object that its holder keeps rewriting."""

import itertools
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from scd_ray.errors import RunError, StorageError
from scd_ray.storage.folder import Folder

RENEWAL_SECONDS = 2
ABANDONED_SECONDS = 30


@contextmanager
def lease(
    folder: Folder, name: str, replace: Callable[[bytes, str | None], None], busy: Exception
) -> Iterator[Callable[[], None]]:
    """`replace(data, version)` must write only over that version of the object."""
    holder, beats = uuid.uuid4().hex, itertools.count()
    released, lost = threading.Event(), threading.Event()

    def version() -> str | None:
        entry = folder.entry(name)
        return entry.version if entry else None

    def is_mine() -> bool:
        try:
            return folder.read(name).startswith(holder.encode())
        except FileNotFoundError:
            return False

    def renew() -> None:
        while not released.wait(RENEWAL_SECONDS) and not lost.is_set():
            with suppress(StorageError):
                current = version()
                if is_mine():
                    replace(f"{holder} {next(beats)}".encode(), current)
                else:
                    lost.set()

    def check() -> None:
        if lost.is_set() or not is_mine():
            raise RunError(f"another run took over {folder.address}")

    # Watching for a change, rather than reading a date, needs no clocks to agree.
    seen, deadline = version(), time.monotonic() + ABANDONED_SECONDS
    while seen and time.monotonic() < deadline:
        time.sleep(RENEWAL_SECONDS / 2)
        seen, before = version(), seen
        if seen and seen != before:
            raise busy
    replace(holder.encode(), seen)
    if not is_mine():
        raise busy
    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield check
    finally:
        released.set()
        renewer.join()
        with suppress(StorageError):
            if is_mine():
                folder.delete(name)
