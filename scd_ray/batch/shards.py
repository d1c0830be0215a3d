"""Define the shard, which is the unit of work and of stored state.

A shard is a bucket of file names, or of one table's ids. Hashing keeps a document in its shard as
the corpus changes, and puts repeated ids and clashing names where one worker sees them all.
"""

from dataclasses import dataclass

from scd_ray.batch.names import bucket_of, digest, mirrored_folder, printable
from scd_ray.documents.corpus import Corpus

FILES = ""  # in place of a table's name, for the shards of single files


@dataclass(frozen=True)
class Shard:
    """A shard is one of the `count` groups into which a table, or the single files, are hashed."""

    table: str  # or FILES
    count: int  # of the shards of its table, or of the files; a power of two
    number: int

    @property
    def key(self) -> str:
        """Return the name that the shard's files have in the output."""
        prefix = digest(self.table) if self.table else "files"
        return f"{prefix}-{self.count}-{self.number}"

    @classmethod
    def for_stem(cls, table: str, count: int, stem: str) -> "Shard":
        """Return the one of `count` shards that holds the document with this solution stem."""
        return cls(table, count, bucket_of(stem) % count)

    def holds(self, stem: str) -> bool:
        """Tell whether the document whose solution has this stem belongs here."""
        return self.count == 1 or bucket_of(stem) % self.count == self.number


@dataclass(frozen=True)
class Task:
    """A task asks a worker to bring one shard up to date."""

    shard: Shard
    signature: str  # a digest of its input as listed, and of the settings
    size: int  # of its input, as the bytes of plain text that would take as long
    has_listing: bool = False  # whether its files and solutions are listed in the output's state
    is_gone: bool = False  # its table is no longer listed
    reason_to_keep: str | None = None  # why its rows stay although the table is gone


@dataclass
class ShardRecord:
    """A record sums up a shard's last commit. Its fields are the keys of a stored JSON file.

    A run that has nothing to do for the shard reads only this.
    """

    signature: str  # of the task
    settings: str  # the job's settings version
    size: int  # of the task
    solutions: str  # a digest of the solutions' names and sizes
    part_size: int  # in bytes; 0 if the shard has no rows
    run: str  # the id of the run that committed
    will_retry: bool  # something in it could not be read or written
    counts: dict[str, int]  # of its documents, as in a run's summary
    changes: dict[str, int]  # what that run did to them
    failures: dict[str, str]  # a few documents, with the errors that are to be reported
    kept_columns: str  # the schema of the columns copied from the input, as text
    is_no_table: bool = False  # a CSV or JSON file in a folder, which has no text column


def solution_folder(corpus: Corpus, table: str) -> str:
    """Return the folder of a table's solutions: its own, unless it is the whole corpus."""
    return "" if corpus.only_file else mirrored_folder(printable(table))


def solutions_digest(sizes: dict[str, int]) -> str:
    """Digest the names and sizes of solutions, to notice when one is changed or deleted."""
    return digest(repr(sorted(sizes.items())))
