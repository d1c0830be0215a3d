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
        """Links to folders are followed last, and only to folders that are not listed otherwise."""
        if not os.path.isdir(start := self.address_of(under)):
            return
        links = [under and f"{under}/"]
        root, visited = os.path.realpath(start), set[str]()
        for link in links:
            target = os.path.realpath(self.address_of(link))
            is_listed = f"{target}/".startswith(f"{root}/") and "/." not in target[len(root) :]
            if link is links[0] or not (is_listed or target in visited):
                yield from self._walk(link, target, visited, links)

    def _walk(self, prefix: str, path: str, visited: set[str], links: list[str]) -> Iterator[Entry]:
        folders, found_links, is_top = [], [], prefix is links[0]
        # Hidden folders hold no documents, so a link into one is the only way to its files.
        if is_top or "/." not in f"/{prefix}":
            visited.add(path)
        try:
            with self._explained("list", prefix), os.scandir(path) as children:
                for child in children:
                    name = prefix + child.name
                    if child.is_dir(follow_symlinks=False):
                        folders.append(child.name)
                    elif entry := _entry(name, child.path):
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
        return _entry(name, self.address_of(name))

    def why_out_of_reach(self, name: str) -> str | None:
        """Look at the nearest part of its path that exists."""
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
        with self._explained("delete", name), suppress(FileNotFoundError, NotADirectoryError):
            os.remove(self.address_of(name))

    def prune(self, name: str) -> None:
        with suppress(OSError):
            os.rmdir(self.address_of(name))

    def replace_by_folder(self, name: str) -> None:
        """Whoever could read the file may read the folder, and nobody else."""
        path = self.address_of(name)
        with self._explained("write", name):
            mode = stat.S_IMODE(os.stat(path).st_mode)
            os.remove(path)
            os.mkdir(path, mode | (mode & 0o444) >> 2 | stat.S_IRWXU)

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


def _entry(name: str, path: str) -> Entry | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    # A copy can preserve a file's size and modification time, but not the time of the change.
    return Entry(
        name, status.st_size, f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"
    )
