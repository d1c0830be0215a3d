"""What every worker of a run needs to know."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import pyarrow as pa

from scd_ray.batch.output import Output
from scd_ray.documents.corpus import Corpus
from scd_ray.documents.document import Document
from scd_ray.models.folder import SavedModel


class Answer(NamedTuple):
    columns: dict[str, Any]
    solution: dict[str, Any] | None = None


# Takes documents with their supposed writers, and answers for each or gives its error.
Answerer = Callable[[list[tuple[Document, str | None]]], list[Answer | Exception]]


@dataclass(frozen=True)
class Question(ABC):
    """What a command asks of each document."""

    command: ClassVar[str]
    schema: ClassVar[pa.Schema]  # of an answer
    flag: ClassVar[str]  # the verdict that is counted as one
    model: SavedModel

    @abstractmethod
    def start(self) -> Answerer:
        """Load what is needed, in the process that is to do the work."""

    @property
    def version(self) -> str:
        """Change whenever the same document could get another answer."""
        return self.model.fingerprint


@dataclass(frozen=True)
class Job:
    corpus: Corpus
    output: Output
    question: Question
    settings_version: str
    run: str
    unfinished_runs: tuple[str, ...]  # this one, and those before it that broke off
    writes_solutions: bool
    retries_failures: bool
    rescores: bool
