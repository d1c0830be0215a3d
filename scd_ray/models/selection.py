"""Choose what a model is shown of a document."""

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from scd_ray.documents.document import Document, Role
from scd_ray.documents.english import SHORTEST_PROSE, is_english
from scd_ray.documents.lookalikes import has_lookalikes, in_latin_letters
from scd_ray.documents.plain import split_text
from scd_ray.documents.roles import roles_of
from scd_ray.documents.short_lines import runs_of_short_lines
from scd_ray.features.normalization import normalized
from scd_ray.models.boilerplate import mark_boilerplate

Text = str | Sequence[str] | Document
FEWEST_WORDS = 80
_NOT_ENGLISH = "the text is not English prose"
# A note's call after a stop, and a formula in TeX. Word processors keep both apart from the text.
_NOT_WORDS = re.compile(
    r"(?<=[.,;:!?\"])(?:\[\^?\d{1,3}\])+"
    r"| ?(?:\$(?=\S)[^$]{0,200}[\\^_=][^$]{0,200}(?<=\S)\$|\\\(.{1,200}?\\\))"
)


class Stretch(NamedTuple):
    """A paragraph of prose, or several short lines that are judged together."""

    first: int
    last: int
    text: int  # which of the selection's texts it is


@dataclass(frozen=True)
class Selection:
    """A document, with the role of each paragraph and the prose that a model is to judge."""

    document: Document
    paragraphs: list[str]
    roles: list[Role]
    prose: list[str]  # without repeats, in the form that the model is to see
    stretches: list[Stretch]
    reason: str | None = None  # why no change can be looked for
    notices: Sequence[str] = ()

    @property
    def is_comparable(self) -> bool:
        """Whether there is enough prose to look for a change in."""
        return not self.reason and len(self.prose) > 1


def as_document(text: Text) -> Document:
    """Split a string into paragraphs, or take a list of paragraphs as it is."""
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
    reason = None if document.is_problem else _why_inconclusive(paragraphs, paragraphs)
    stretches = [Stretch(at, at, at) for at in range(len(paragraphs))]
    roles = [Role.PROSE] * len(paragraphs)
    return Selection(document, paragraphs, roles, paragraphs, stretches, reason, document.notices)


def select_prose(document: Document, template: Set[int] = frozenset()) -> Selection:
    """Show the writer's own prose alone, without what the saving program decided.

    `template` holds the shingles of the paragraphs that the document's corpus repeats.
    """
    plain, notices = _in_plain_characters(document)
    roles, judged = roles_of(document, plain), list(plain)
    last_of = dict(runs_of_short_lines(plain, roles))
    for first, last in last_of.items():
        judged[first], roles[first] = " ".join(plain[first : last + 1]), Role.PROSE
        roles[first + 1 : last + 1] = [Role.SHORT] * (last - first)
    mark_boilerplate(judged, roles, template)
    prose = [at for at, role in enumerate(roles) if role is Role.PROSE]
    for first, last in last_of.items():
        roles[first : last + 1] = [roles[first]] * (last + 1 - first)

    reason = _why_inconclusive(plain, [judged[at] for at in prose])
    if reason and document.is_problem:  # PAN's problems are always answered
        roles, prose = [Role.PROSE] * len(roles), list(range(len(roles)))
        judged, last_of, reason = plain, {}, None
    # A repeat is no new evidence, and would make all else look unlike by comparison.
    numbers: dict[str, int] = {}
    stretches = [
        Stretch(at, last_of.get(at, at), numbers.setdefault(_words_alone(judged[at]), len(numbers)))
        for at in prose
        if reason != _NOT_ENGLISH
    ]
    paragraphs = [text.strip() for text in document.paragraphs]
    return Selection(document, paragraphs, roles, list(numbers), stretches, reason, notices)


def _in_plain_characters(document: Document) -> tuple[list[str], list[str]]:
    """Give the paragraphs with plain spaces, quotes and letters, and the document's notices."""
    plain, notices = list(map(normalized, document.paragraphs)), list(document.notices)
    if disguised := [at for at, text in enumerate(plain) if has_lookalikes(text)]:
        for at in disguised:
            plain[at] = in_latin_letters(plain[at])
        others = f" and {len(disguised) - 1:,} more" if len(disguised) > 1 else ""
        notices.append(
            f"look-alike letters from other scripts were read as Latin ones, in paragraph "
            f"{disguised[0] + 1}{others}"
        )
    return plain, notices


def _words_alone(text: str) -> str:
    """Remove the calls of notes and the inline formulas."""
    return _NOT_WORDS.sub("", text) if "[" in text or "$" in text or "\\" in text else text


def _why_inconclusive(paragraphs: list[str], prose: list[str]) -> str | None:
    """Say why the document cannot be judged on this part of its paragraphs, if it cannot."""
    sample = " ".join(text[:600] for text in paragraphs[:: len(paragraphs) // 40 + 1])
    if len(sample) >= SHORTEST_PROSE and not is_english(sample, 0.08):
        return _NOT_ENGLISH
    if len(prose) < 2:
        return (
            "too little text to compare: at least two paragraphs of the writer's prose are needed"
        )
    if sum(text.count(" ") + 1 for text in prose) < FEWEST_WORDS:
        return f"too little text: at least {FEWEST_WORDS} words of prose are needed"
    return None
