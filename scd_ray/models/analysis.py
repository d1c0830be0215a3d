"""What a model says about one document."""

from dataclasses import dataclass
from enum import StrEnum
from importlib import import_module
from typing import Any

from scd_ray.documents.document import Role


class Verdict(StrEnum):
    """Whether a document shows a change of style, or cannot be judged."""

    STYLE_CHANGE = "style-change"
    NO_CHANGE_FOUND = "no-change-found"
    INCONCLUSIVE = "inconclusive"


class Evidence(StrEnum):
    """A kind of evidence that can flag a document."""

    STYLE = "style"  # a passage or part is written differently from the rest
    COHESION = "cohesion"  # it shares little with its neighbours, as after a change of subject too


@dataclass(frozen=True)
class Analysis:
    """A model's whole answer for one document. docs/python.md explains each field."""

    verdict: Verdict
    reason: str | None  # why it is inconclusive
    multi_author_probability: float
    changes: list[int]  # 1 where the author changes between a paragraph and the next
    change_probabilities: list[float]
    paragraph_authors: list[int]  # from 1, by first appearance
    paragraph_roles: list[Role]  # all but prose were left out of the verdict
    paragraphs: list[str]
    evidence: list[Evidence]  # empty without a flag, and from a model that cannot tell
    paragraph_spans: list[list[int]]  # each paragraph's start and end in the document's text
    unjudged_share: float  # of the document's words
    notices: list[str]  # of text that was hidden, disguised or not read

    def _repr_html_(self) -> str:
        """Show the report in a notebook."""
        return str(import_module("scd_ray.report.document_page").notebook_frame(self))

    def solution(self) -> dict[str, Any]:
        """Return the answer as a PAN solution file holds it."""
        return {
            "multi-author": int(self.verdict == Verdict.STYLE_CHANGE),
            "changes": self.changes,
            "paragraph-authors": self.paragraph_authors,
        }


class Agreement(StrEnum):
    """The verdict on a document against its supposed writer's references."""

    DIFFERS = "differs"
    CONSISTENT = "consistent"
    INCONCLUSIVE = "inconclusive"


class Baseline(StrEnum):
    """Whose mean style the texts were measured from."""

    MODEL = "model"  # that of the model's training texts
    ADAPTED = "adapted"  # that of the documents that the model was adapted to
    CORPUS = "corpus"  # that of all the references in the run


@dataclass(frozen=True)
class Verification:
    """A model's answer on whether a document is by the writer of some references."""

    verdict: Agreement
    reason: str | None  # why it is inconclusive, and which references were not counted
    other_author_probability: float | None  # none if it is inconclusive
    references_used: int
    baseline: Baseline
