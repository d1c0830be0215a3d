"""Choose what a model is shown of each document."""

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from scd_ray.documents.document import Document, Role
from scd_ray.documents.english import SHORTEST_PROSE, WordCounts, count_words
from scd_ray.documents.lookalikes import has_lookalikes, in_latin_letters
from scd_ray.documents.plain import split_text
from scd_ray.documents.roles import roles_of
from scd_ray.documents.short_lines import runs_of_short_lines
from scd_ray.features.normalization import normalized
from scd_ray.models.boilerplate import boilerplate_logits, mark_boilerplate

Text = str | Sequence[str] | Document
FEWEST_WORDS = 80
_LEAST_ENGLISH = 0.08  # the share of common English words in a whole document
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


def select_everything(documents: Sequence[Document]) -> list[Selection]:
    """Show every paragraph as it was typed, as a benchmark's model was trained to see it."""
    counts = count_words([" ".join(document.paragraphs) for document in documents])
    selections = []
    for document, words in zip(documents, counts, strict=True):
        texts, reason = document.paragraphs, None
        if not document.is_problem:  # PAN's problems are always answered
            reason = _why_inconclusive(texts, words, len(texts), sum(words))
        stretches = [Stretch(at, at, at) for at in range(len(texts))]
        roles = [Role.PROSE] * len(texts)
        selections.append(
            Selection(document, texts, roles, texts, stretches, reason, document.notices)
        )
    return selections


def select_prose(
    documents: Sequence[Document], template: Set[int] = frozenset()
) -> list[Selection]:
    """Show the writer's own prose alone, without what the saving program decided.

    `template` holds the shingles of the paragraphs that the documents' corpus repeats. The words
    of all the documents are counted and scored together, which is several times faster.
    """
    drafts = list(map(_Draft, documents))
    counts = iter(count_words([text for draft in drafts for text in draft.plain]))
    for draft in drafts:
        draft.assign_roles(list(islice(counts, len(draft.plain))))
    logits = iter(boilerplate_logits([text for d in drafts for text in d.judged]).tolist())
    for draft in drafts:
        own = list(islice(logits, len(draft.judged)))
        mark_boilerplate(draft.judged, draft.roles, own, template)
    return [draft.finish() for draft in drafts]


class _Draft:
    """The selection of one document's prose, while it is being made."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self.plain, self._notices = _in_plain_characters(document)
        # A run of short lines is judged as one paragraph, which stands in the place of its first.
        self.judged = list(self.plain)
        self._last_of_run: dict[int, int] = {}

    def assign_roles(self, counts: list[WordCounts]) -> None:
        """Give each paragraph its role, and join the runs of short lines."""
        self._counts = counts
        self.roles = roles_of(self._document, self.plain, counts)
        for first, last in list(runs_of_short_lines(self.plain, self.roles, counts)):
            self._last_of_run[first] = last
            self.judged[first] = " ".join(self.plain[first : last + 1])
            self.roles[first : last + 1] = [Role.PROSE, *[Role.SHORT] * (last - first)]

    def finish(self) -> Selection:
        """Decide whether the prose is enough to judge, and list it without repeats."""
        document, roles = self._document, self.roles
        judged, last_of = self.judged, self._last_of_run
        prose = [at for at, role in enumerate(roles) if role is Role.PROSE]
        for first, last in last_of.items():
            roles[first : last + 1] = [roles[first]] * (last + 1 - first)
        words = sum(
            sum(own) for own, role in zip(self._counts, roles, strict=True) if role is Role.PROSE
        )
        reason = _why_inconclusive(self.plain, WordCounts.total_of(self._counts), len(prose), words)
        if reason and document.is_problem:  # PAN's problems are always answered
            roles, prose = [Role.PROSE] * len(roles), list(range(len(roles)))
            judged, last_of, reason = self.plain, {}, None
        if reason == _NOT_ENGLISH:
            prose = []

        # A repeat is no new evidence, and would make all else look unlike by comparison.
        numbers: dict[str, int] = {}
        stretches = []
        for at in prose:
            number = numbers.setdefault(_words_alone(judged[at]), len(numbers))
            stretches.append(Stretch(at, last_of.get(at, at), number))
        paragraphs = [text.strip() for text in document.paragraphs]
        return Selection(
            document, paragraphs, roles, list(numbers), stretches, reason, self._notices
        )


def _in_plain_characters(document: Document) -> tuple[list[str], list[str]]:
    """Return the paragraphs with plain spaces, quotes and letters, and the document's notices."""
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


def _why_inconclusive(
    paragraphs: list[str], counts: WordCounts, prose_paragraphs: int, prose_words: int
) -> str | None:
    """Say why a document with these words, and so much prose, cannot be judged, if it cannot."""
    if not counts.is_english(_LEAST_ENGLISH) and sum(map(len, paragraphs)) >= SHORTEST_PROSE:
        return _NOT_ENGLISH
    if prose_paragraphs < 2:
        return (
            "too little text to compare: at least two paragraphs of the writer's prose are needed"
        )
    if prose_words < FEWEST_WORDS:
        return f"too little text: at least {FEWEST_WORDS} words of prose are needed"
    return None
