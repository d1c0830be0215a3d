"""Lock a folder in S3 with a lease: an object that its holder rewrites every few seconds.

S3 cannot tell when a holder dies, so a lease that stops changing is taken to be abandoned.
"""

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
    folder: Folder,
    name: str,
    write_if_unchanged: Callable[[bytes, str | None], None],
    busy_error: Exception,
) -> Iterator[Callable[[], None]]:
    """Hold the lease called `name`, and yield a function that raises if it has been lost.

    `busy_error` is raised if another run holds it. `write_if_unchanged(data, version)` must write
    only over that version of the object, or with None only where there is no object.
    """
    holder_id = uuid.uuid4().hex
    renewals = itertools.count()  # makes each renewal's content, and so its version, new
    released, lost = threading.Event(), threading.Event()

    def current_version() -> str | None:
        entry = folder.entry(name)
        return entry.version if entry else None

    def is_mine() -> bool:
        try:
            return folder.read(name).startswith(holder_id.encode())
        except FileNotFoundError:
            return False

    def renew() -> None:
        while not released.wait(RENEWAL_SECONDS) and not lost.is_set():
            with suppress(StorageError):
                version = current_version()
                if is_mine():
                    write_if_unchanged(f"{holder_id} {next(renewals)}".encode(), version)
                else:
                    lost.set()

    def check() -> None:
        if lost.is_set() or not is_mine():
            raise RunError(f"another run took over {folder.address}")

    # Watching for a change, rather than reading a date, needs no clocks to agree.
    seen = current_version()
    deadline = time.monotonic() + ABANDONED_SECONDS
    while seen and time.monotonic() < deadline:
        time.sleep(RENEWAL_SECONDS / 2)
        before = seen
        seen = current_version()
        if seen and seen != before:
            raise busy_error
    write_if_unchanged(holder_id.encode(), seen)
    if not is_mine():
        raise busy_error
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
