"""What every kind of folder offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import BinaryIO, NamedTuple, TypeVar

from scd_ray.errors import UsageError

Argument = TypeVar("Argument")
Result = TypeVar("Result")


class Entry(NamedTuple):
    name: str  # relative to the folder, with forward slashes
    size: int
    version: str  # changes when the content does


class Folder(ABC):
    """A missing file raises FileNotFoundError; any other failure raises StorageError."""

    address: str

    @abstractmethod
    def entries(self, under: str = "") -> Iterator[Entry]:
        """Every file at any depth; none if the folder is missing.

        A subfolder that cannot be listed is an entry whose name ends with a slash.
        """

    @abstractmethod
    def entry(self, name: str) -> Entry | None: ...

    @abstractmethod
    def read(self, name: str) -> bytes: ...

    @abstractmethod
    def open(self, name: str) -> BinaryIO:
        """A seekable stream, for a file too large to hold in memory."""

    @abstractmethod
    def write(self, name: str, data: bytes, sync: bool = True) -> None:
        """Readers see all of the new content or none; with `sync`, after a power cut too."""

    @abstractmethod
    def delete(self, name: str) -> None:
        """A missing file is no error."""

    @abstractmethod
    def lock(self, name: str) -> AbstractContextManager[Callable[[], None]]:
        """Keep other runs out. What it yields raises if the lock has been lost."""

    @property
    def client(self) -> str | None:
        """The library that carries whole files, if the folder is not on disk."""
        return None

    def holds_file(self, name: str) -> bool:
        return bool(self.entry(name))

    def why_out_of_reach(self, name: str) -> str | None:
        """Say why a file that is not listed may still exist."""
        return None

    def prune(self, name: str) -> None:  # noqa: B027
        """Remove a subfolder if it is empty."""

    def each(self, work: Callable[[Argument], Result], items: Iterable[Argument]) -> list[Result]:
        """Do one request for each item, side by side where that is faster."""
        return [work(item) for item in items]

    def address_of(self, name: str) -> str:
        return f"{self.address.rstrip('/')}/{name}"

    def _busy(self) -> UsageError:
        return UsageError(f"another run is writing to {self.address}; wait until it ends")
