"""What a model says about one document."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from scd_ray.documents.document import Role


class Verdict(StrEnum):
    STYLE_CHANGE = "style-change"
    NO_CHANGE_FOUND = "no-change-found"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Analysis:
    verdict: Verdict
    reason: str | None  # why it is inconclusive
    multi_author_probability: float
    changes: list[int]  # 1 where the author changes between a paragraph and the next
    change_probabilities: list[float]
    paragraph_authors: list[int]  # from 1, by first appearance
    paragraph_roles: list[Role]  # all but prose were left out of the verdict
    paragraphs: list[str]

    def solution(self) -> dict[str, Any]:
        """The answer under PAN's keys."""
        return {
            "multi-author": int(self.verdict == Verdict.STYLE_CHANGE),
            "changes": self.changes,
            "paragraph-authors": self.paragraph_authors,
        }
