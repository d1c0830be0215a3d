"""A document as the models take it, and the limits on its size."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import accumulate

from scd_ray.errors import DocumentError

MOST_BYTES = 100_000_000
MOST_UNPACKED_BYTES = 50_000_000
MOST_CHARACTERS = 10_000_000
MOST_PARAGRAPHS = 100_000
_BLANK_LINE = "\n\n"


class Role(StrEnum):
    """What a paragraph is. Only prose is evidence of who wrote a real document."""

    PROSE = "prose"
    HEADING = "heading"
    CAPTION = "caption"
    SHORT = "short"
    QUOTATION = "quotation"
    REFERENCE = "reference"
    NOTE = "note"
    FORMULA = "formula"
    TABLE = "table"
    BOILERPLATE = "boilerplate"
    NOT_ENGLISH = "not-english"


class Breaks(StrEnum):
    """What ends a paragraph in plain text."""

    AUTO = "auto"
    LINES = "lines"
    BLANK_LINES = "blank-lines"


@dataclass
class Document:
    """A text that is split into paragraphs, with what its file says of them."""

    paragraphs: list[str]
    marked: Mapping[int, Role] = field(default_factory=dict)  # what the file's own markup says
    is_problem: bool = False  # PAN's units, each of which is always answered
    # The text that was passed or decoded, and each paragraph's start and end in it. If none is
    # given, it is the paragraphs with blank lines between them.
    text: str = field(default="", repr=False)
    spans: list[list[int]] = field(default_factory=list, repr=False)
    notices: Sequence[str] = ()  # of what the file holds that was hidden or not read
    recorded_author: str | None = None  # as the file's own properties name them

    def __post_init__(self) -> None:
        within_limit(len(self.paragraphs), MOST_PARAGRAPHS, "paragraphs")
        within_limit(sum(map(len, self.paragraphs)), MOST_CHARACTERS, "characters")
        if not any(map(str.strip, self.paragraphs)):
            raise DocumentError("the document is empty")
        if not self.text:
            self.text = _BLANK_LINE.join(self.paragraphs)
            starts = accumulate((len(p) + len(_BLANK_LINE) for p in self.paragraphs), initial=0)
            self.spans = [[at, at + len(p)] for p, at in zip(self.paragraphs, starts, strict=False)]


def within_limit(amount: int, limit: int, unit: str) -> None:
    """Refuse a document that has more of something than the limit."""
    if amount > limit:
        raise DocumentError(f"too large: {amount:,} {unit}, and the limit is {limit:,}")
