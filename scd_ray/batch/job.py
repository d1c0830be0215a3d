"""Define a job, which is all that the workers of a run need to know."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from scd_ray.batch.output import Output
from scd_ray.documents.corpus import Corpus
from scd_ray.documents.document import Document
from scd_ray.models.folder import SavedModel


class Case(NamedTuple):
    """A case is a document to answer for, with its supposed writer if one is named."""

    document: Document
    writer: str | None = None


class Answer(NamedTuple):
    """An answer holds one document's columns of the results, and its solution if it has one."""

    columns: dict[str, Any]
    solution: dict[str, Any] | None = None


# An answerer returns an answer or an error for each case, in order.
Answerer = Callable[[list[Case]], list[Answer | Exception]]


@dataclass(frozen=True)
class Question(ABC):
    """A question is what a command computes for each document: `Scoring` or `Verifying`."""

    command: ClassVar[str]
    schema: ClassVar[pa.Schema]  # of an answer's columns
    flag: ClassVar[str]  # the verdict that the summary counts as flagged
    model: SavedModel

    @abstractmethod
    def start(self) -> Answerer:
        """Load the model in the process that will do the work, and return its answerer."""

    @property
    def version(self) -> str:
        """Return a text that changes whenever the same document could get another answer."""
        return self.model.fingerprint


@dataclass(frozen=True)
class Job:
    """A job holds the input, output and settings of one run. Every worker gets a copy."""

    corpus: Corpus
    output: Output
    question: Question
    settings_version: str  # a stored row with another version is computed again
    run_id: str
    unfinished_runs: tuple[str, ...]  # the ids of this run and of interrupted ones before it
    writes_solutions: bool
    retries_failures: bool
    rescores: bool
