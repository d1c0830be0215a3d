"""Define the interface that folders on disk and in S3 share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import BinaryIO, NamedTuple, TypeVar

from scd_ray.errors import UsageError

Argument = TypeVar("Argument")
Result = TypeVar("Result")


class Entry(NamedTuple):
    """An entry describes one file in a folder's listing."""

    name: str  # relative to the folder, with forward slashes
    size: int
    version: str  # changes when the content does


class Folder(ABC):
    """A folder holds files, which are named by their paths relative to it.

    A missing file raises FileNotFoundError; any other failure raises StorageError.
    """

    address: str

    @abstractmethod
    def entries(self, under: str = "") -> Iterator[Entry]:
        """Yield every file at any depth, or only those in the subfolder `under`.

        A missing folder yields nothing. A subfolder that cannot be listed yields an entry whose
        name ends with a slash.
        """

    @abstractmethod
    def entry(self, name: str) -> Entry | None:
        """Return a file's entry, or None if there is no such file."""

    @abstractmethod
    def read(self, name: str) -> bytes:
        """Return a file's whole content."""

    @abstractmethod
    def open(self, name: str) -> BinaryIO:
        """Open a file as a seekable stream, for when it is too large to hold in memory."""

    @abstractmethod
    def write(self, name: str, data: bytes, sync: bool = True) -> None:
        """Write a file atomically, so that readers see all of the new content or none of it.

        With `sync`, that holds after a power cut too.
        """

    @abstractmethod
    def delete(self, name: str) -> None:
        """Delete a file if it exists."""

    @abstractmethod
    def lock(self, name: str) -> AbstractContextManager[Callable[[], None]]:
        """Return a context manager that keeps other runs out of this folder.

        It yields a function that raises if the lock has been lost since.
        """

    @property
    def client(self) -> str | None:
        """Return the name of the library that transfers whole files, or None on disk."""
        return None

    def holds_file(self, name: str) -> bool:
        """Tell whether the folder has a file of this name."""
        return bool(self.entry(name))

    def why_unreachable(self, name: str) -> str | None:
        """Return the reason why an unlisted file may still exist, or None if it is gone."""
        return None

    def prune(self, name: str) -> None:  # noqa: B027
        """Remove a subfolder if it is empty."""

    def each(self, work: Callable[[Argument], Result], items: Iterable[Argument]) -> list[Result]:
        """Call `work` on each item, and return the results in order.

        The calls are expected to read or write this folder. They run in threads where that is
        faster.
        """
        return [work(item) for item in items]

    def address_of(self, name: str) -> str:
        """Return the full path or s3:// address of a file in this folder."""
        return f"{self.address.rstrip('/')}/{name}"

    def _busy_error(self) -> UsageError:
        return UsageError(f"another run is writing to {self.address}; wait until it ends")
