"""The shard: the unit of work and of stored state.

A shard is a bucket of file names, or of one table's ids. Hashing keeps a document in its shard as
the corpus changes, and puts repeated ids and clashing names where one worker sees them all.
"""

from dataclasses import dataclass
from typing import Any

from scd_ray.batch.names import bucket_of, digest, mirrored
from scd_ray.documents.corpus import Corpus, printable

FILES = ""  # in place of a table's name, for the shards of single files


@dataclass(frozen=True)
class Shard:
    table: str
    count: int  # of the shards of its table, or of the files; a power of two
    number: int

    @property
    def key(self) -> str:
        """Name its files in the output."""
        return f"{digest(self.table) if self.table else 'files'}-{self.count}-{self.number}"

    def holds(self, stem: str) -> bool:
        """Tell whether the document whose solution has this stem belongs here."""
        return self.count == 1 or bucket_of(stem) % self.count == self.number


@dataclass(frozen=True)
class Task:
    """A shard that is to be brought up to date."""

    shard: Shard
    signature: str  # of its input as listed, and of the settings
    size: int  # of its input, as the bytes of plain text that would take as long
    has_listing: bool = False  # whether its files and solutions are listed in the output's state
    is_gone: bool = False  # its table is no longer listed
    reason_to_keep: str | None = None  # the rows of a table that is gone


@dataclass
class Record:
    """What a shard's last commit found. A run that has nothing to do for it reads only this."""

    signature: str
    settings: str
    size: int
    solutions: str  # a digest of their names and sizes
    part_size: int
    run: str
    will_retry: bool  # something in it could not be read or written
    counts: dict[str, int]  # of its documents, as in a run's summary
    changes: dict[str, int]  # what that run did to them
    failures: dict[str, str]  # a few documents, with the errors that are to be reported
    kept_columns: str  # their schema
    is_no_table: bool = False  # a CSV or JSON file in a folder, which has no text column


def solution_folder(corpus: Corpus, table: str) -> str:
    """A table's solutions have a folder of their own, unless it is the whole corpus."""
    return "" if corpus.only_file else mirrored(printable(table))


def solutions_digest(sizes: dict[str, Any]) -> str:
    return digest(repr(sorted(sizes.items())))
