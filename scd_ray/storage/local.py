"""A folder on disk."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from scd_ray.errors import StorageError
from scd_ray.storage.folder import Entry, Folder

PARTIAL = ".scd-ray-partial-"


class LocalFolder(Folder):
    def __init__(self, path: str) -> None:
        self.address = os.path.realpath(os.path.expanduser(path))

    def entries(self, under: str = "") -> Iterator[Entry]:
        if os.path.isdir(self.address_of(under)):
            yield from self._walk(under and f"{under}/", frozenset())

    def _walk(self, prefix: str, above: frozenset[str]) -> Iterator[Entry]:
        path = os.path.realpath(self.address_of(prefix))
        if path in above:  # a link to a folder that holds it
            return
        try:
            with self._explained("list", prefix), os.scandir(path) as children:
                found = [
                    (prefix + c.name, os.path.isdir(c) if c.is_symlink() else c.is_dir())
                    for c in children
                ]
        except (StorageError, FileNotFoundError):
            if not above:
                raise
            found = []
            yield Entry(prefix, 0, "")
        for name, is_folder in found:
            if is_folder:
                yield from self._walk(f"{name}/", above | {path})
            elif entry := self.entry(name):
                yield entry
            elif not os.path.exists(self.address_of(name)):
                yield Entry(name, 0, "")  # a broken link: reading it will say so

    def entry(self, name: str) -> Entry | None:
        try:
            status = os.stat(self.address_of(name))
        except OSError:
            return None
        if not stat.S_ISREG(status.st_mode):
            return None
        return Entry(name, status.st_size, f"{status.st_size}-{status.st_mtime_ns}")

    def read(self, name: str) -> bytes:
        with self._explained("read", name), open(self.address_of(name), "rb", buffering=0) as file:
            return file.read()

    def open(self, name: str) -> BinaryIO:
        with self._explained("read", name):
            return open(self.address_of(name), "rb")

    def write(self, name: str, data: bytes, sync: bool = True) -> None:
        path = self.address_of(name)
        parent = os.path.dirname(path)
        partial = f"{parent}/{PARTIAL}{os.urandom(8).hex()}"
        try:
            if not os.path.isdir(parent):
                os.makedirs(parent, exist_ok=True)
            with open(partial, "xb") as file:
                file.write(data)
                if sync:
                    file.flush()
                    os.fsync(file.fileno())
            os.replace(partial, path)
        except OSError as error:
            with suppress(OSError):
                os.remove(partial)
            raise StorageError(f"cannot write {path}: {error.strerror}") from error

    def delete(self, name: str) -> None:
        with suppress(FileNotFoundError), self._explained("delete", name):
            os.remove(self.address_of(name))

    @contextmanager
    def lock(self, name: str) -> Iterator[Callable[[], None]]:
        from filelock import FileLock, Timeout

        lock = FileLock(self.address_of(name), blocking=False)
        with self._explained("write", name):
            try:
                lock.acquire()
            except Timeout:
                raise self._busy() from None
        try:
            yield lambda: None  # the system holds it for as long as this process lives
        finally:
            lock.release()

    @contextmanager
    def _explained(self, verb: str, name: str) -> Iterator[None]:
        try:
            yield
        except FileNotFoundError:
            raise
        except OSError as error:
            raise StorageError(
                f"cannot {verb} {self.address_of(name)}: {error.strerror}"
            ) from error
