"""Implement the `Folder` interface for a folder on disk."""

import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from scd_ray.errors import StorageError
from scd_ray.storage.folder import Entry, Folder

PARTIAL = ".scd-ray-partial-"  # starts the name of a file that is still being written
_READ_BITS = stat.S_IRUSR | stat.S_IRGRP | stat.S_IROTH


class LocalFolder(Folder):
    """A local folder is a directory on this machine, or on a file system mounted on it."""

    def __init__(self, path: str) -> None:
        self.address = os.path.realpath(os.path.expanduser(path))

    def entries(self, under: str = "") -> Iterator[Entry]:
        """Yield every file once, however many links lead to its folder.

        Links to folders are followed last, and only to folders that are not listed otherwise.
        """
        if not os.path.isdir(start := self.address_of(under)):
            return
        top = f"{under}/" if under else ""
        root = os.path.realpath(start)
        visited: set[str] = set()
        links: list[str] = []  # grows as the walks find more
        yield from self._walk(top, root, visited, links, is_top=True)
        for link in links:
            target = os.path.realpath(self.address_of(link))
            is_listed = f"{target}/".startswith(f"{root}/") and "/." not in target[len(root) :]
            if not is_listed and target not in visited:
                yield from self._walk(link, target, visited, links)

    def _walk(
        self, prefix: str, path: str, visited: set[str], links: list[str], is_top: bool = False
    ) -> Iterator[Entry]:
        """Yield the files under `path`, and add the links to folders found there to `links`."""
        folders, found_links = [], []
        # Hidden folders hold no documents, so a link into one is the only way to its files.
        if is_top or "/." not in f"/{prefix}":
            visited.add(path)
        try:
            with self._translate_errors("list", prefix), os.scandir(path) as children:
                for child in children:
                    name = prefix + child.name
                    if child.is_dir(follow_symlinks=False):
                        folders.append(child.name)
                    elif entry := _regular_file_entry(name, child.path):
                        yield entry
                    elif os.path.isdir(child):
                        found_links.append(f"{name}/")
                    elif child.is_symlink() and not os.path.exists(child):
                        yield Entry(name, 0, "")  # a broken link: reading it will say so
        except (StorageError, FileNotFoundError):
            if is_top:
                raise
            yield Entry(prefix, 0, "")
        links += sorted(found_links)
        for name in sorted(folders):
            if (inner := os.path.join(path, name)) not in visited:
                yield from self._walk(f"{prefix}{name}/", inner, visited, links)

    def entry(self, name: str) -> Entry | None:
        return _regular_file_entry(name, self.address_of(name))

    def why_unreachable(self, name: str) -> str | None:
        """Return the reason why an unlisted file may still exist, or None if it is gone.

        The nearest part of its path that exists shows which: a broken link, an empty folder or one
        that cannot be listed may all hide the file.
        """
        while name and not os.path.lexists(self.address_of(name)):
            name = os.path.dirname(name)
        path = self.address_of(name)
        if not os.path.exists(path):
            return f"{name} is a broken link"
        try:
            with os.scandir(path) as children:
                is_empty = next(children, None) is None
        except NotADirectoryError:
            return None
        except OSError:
            return f"the folder {name} cannot be listed"
        if is_empty:
            return (
                f"the folder {name} is empty, as an unmounted disk is; remove it if that is meant"
            )
        return None

    def read(self, name: str) -> bytes:
        with (
            self._translate_errors("read", name),
            open(self.address_of(name), "rb", buffering=0) as file,
        ):
            return file.read()

    def open(self, name: str) -> BinaryIO:
        with self._translate_errors("read", name):
            return open(self.address_of(name), "rb")

    def write(self, name: str, data: bytes, sync: bool = True) -> None:
        """Write to a temporary file beside the target, and then rename it into place."""
        path = self.address_of(name)
        parent = os.path.dirname(path)
        partial = f"{parent}/{PARTIAL}{os.urandom(8).hex()}"
        try:
            if not os.path.isdir(parent):
                os.makedirs(parent, exist_ok=True)
            with open(partial, "xb") as file:
                with suppress(OSError):  # a file that was closed to others stays so
                    os.chmod(partial, stat.S_IMODE(os.stat(path).st_mode))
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
        with (
            self._translate_errors("delete", name),
            suppress(FileNotFoundError, NotADirectoryError),
        ):
            os.remove(self.address_of(name))

    def prune(self, name: str) -> None:
        with suppress(OSError):
            os.rmdir(self.address_of(name))

    def replace_by_folder(self, name: str) -> None:
        """Replace a file by an empty folder that exactly the same users may read."""
        path = self.address_of(name)
        with self._translate_errors("write", name):
            mode = stat.S_IMODE(os.stat(path).st_mode)
            os.remove(path)
            execute_bits = (mode & _READ_BITS) >> 2  # reading a folder's files takes these too
            os.mkdir(path, mode | execute_bits | stat.S_IRWXU)

    @contextmanager
    def lock(self, name: str) -> Iterator[Callable[[], None]]:
        """Hold the operating system's lock on a file, or fail at once if another run does."""
        from filelock import FileLock, Timeout

        lock = FileLock(self.address_of(name), blocking=False)
        with self._translate_errors("write", name):
            try:
                lock.acquire()
            except Timeout:
                raise self._busy_error() from None
        try:
            yield lambda: None  # the system holds it for as long as this process lives
        finally:
            lock.release()

    @contextmanager
    def _translate_errors(self, verb: str, name: str) -> Iterator[None]:
        """Turn any OSError but a missing file into a StorageError that says what failed."""
        try:
            yield
        except FileNotFoundError:
            raise
        except OSError as error:
            raise StorageError(
                f"cannot {verb} {self.address_of(name)}: {error.strerror}"
            ) from error


def _regular_file_entry(name: str, path: str) -> Entry | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    # A copy can preserve a file's size and modification time, but not the time of the change.
    version = f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
    return Entry(name, status.st_size, version)
