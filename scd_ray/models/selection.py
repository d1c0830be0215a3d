"""Choose what a model is shown of a document."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from scd_ray.documents.document import Document, Role
from scd_ray.documents.plain import split_text
from scd_ray.documents.roles import NOT_ENGLISH, roles_of, why_inconclusive
from scd_ray.features.normalization import normalized

Text = str | Sequence[str] | Document


@dataclass(frozen=True)
class Selection:
    document: Document
    paragraphs: list[str]
    roles: list[Role]
    texts: list[str]  # what the model is shown; none if the document cannot be judged
    # For each stretch of prose: its first and last paragraph, and which of the texts it is.
    places: list[tuple[int, int, int]]
    reason: str | None = None  # why it cannot be judged

    @property
    def prose(self) -> list[str]:
        """The distinct prose, even where it is too little to look for a change in."""
        if self.texts or self.reason == NOT_ENGLISH:
            return self.texts
        kept = zip(self.paragraphs, self.roles, strict=True)
        return list(dict.fromkeys(normalized(text) for text, role in kept if role is Role.PROSE))


def as_document(text: Text) -> Document:
    if isinstance(text, Document):
        return text
    if isinstance(text, str):
        return split_text(text)
    if not isinstance(text, Iterable) or not all(isinstance(p, str) for p in text):
        raise TypeError(
            f"expected a string or a list of paragraphs, not {type(text).__name__}; "
            "for a file, use scd_ray.read(path)"
        )
    return Document(list(text))


def select_everything(document: Document) -> Selection:
    """Show every paragraph as it was typed, as a benchmark's model was trained to see it."""
    paragraphs = document.paragraphs
    reason = None if document.is_problem else why_inconclusive(paragraphs, paragraphs)
    shown = [] if reason else paragraphs
    places = [(at, at, at) for at in range(len(shown))]
    return Selection(document, paragraphs, [Role.PROSE] * len(paragraphs), shown, places, reason)


def select_prose(document: Document) -> Selection:
    """Show the writer's own prose alone, without what the saving program decided."""
    plain = [normalized(text) for text in document.paragraphs]
    roles = roles_of(document, plain)
    prose = [at for at, role in enumerate(roles) if role is Role.PROSE]
    reason = why_inconclusive(plain, [plain[at] for at in prose])
    if reason and document.is_problem:  # PAN's problems are always answered
        roles, prose, reason = [Role.PROSE] * len(roles), list(range(len(roles))), None
    # A repeat is no new evidence, and would make all else look unlike by comparison.
    numbers: dict[str, int] = {}
    places = [(at, at, numbers.setdefault(plain[at], len(numbers))) for at in prose if not reason]
    paragraphs = [text.strip() for text in document.paragraphs]
    return Selection(document, paragraphs, roles, list(numbers), places, reason)
