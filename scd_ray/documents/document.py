"""A document as the models take it, and the limits on its size."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from scd_ray.errors import DocumentError

MOST_BYTES = 100_000_000
MOST_UNPACKED_BYTES = 50_000_000
MOST_CHARACTERS = 10_000_000
MOST_PARAGRAPHS = 100_000


class Role(StrEnum):
    """What a paragraph is. Only prose is evidence of who wrote a real document."""

    PROSE = "prose"
    HEADING = "heading"
    CAPTION = "caption"
    SHORT = "short"
    QUOTATION = "quotation"
    REFERENCE = "reference"
    NOT_ENGLISH = "not-english"


class Breaks(StrEnum):
    """What ends a paragraph in plain text."""

    AUTO = "auto"
    LINES = "lines"
    BLANK_LINES = "blank-lines"


@dataclass(frozen=True)
class Document:
    paragraphs: list[str]
    marked: Mapping[int, Role] = field(default_factory=dict)  # what the file's own markup says
    is_problem: bool = False  # PAN's units, each of which is always answered

    def __post_init__(self) -> None:
        within_limit(len(self.paragraphs), MOST_PARAGRAPHS, "paragraphs")
        within_limit(sum(map(len, self.paragraphs)), MOST_CHARACTERS, "characters")
        if not any(map(str.strip, self.paragraphs)):
            raise DocumentError("the document is empty")

    @classmethod
    def of(cls, blocks: list[tuple[str, Role]], if_empty: str) -> "Document":
        """From a format with markup, where spacing within a paragraph means nothing."""
        blocks = [(tidy, role) for text, role in blocks if (tidy := " ".join(text.split()))]
        if not blocks:
            raise DocumentError(if_empty)
        marked = {at: role for at, (_, role) in enumerate(blocks) if role != Role.PROSE}
        return cls([text for text, _ in blocks], marked)


def within_limit(amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise DocumentError(f"too large: {amount:,} {unit}, and the limit is {limit:,}")
