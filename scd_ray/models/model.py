"""What all models share: the way from a text to its analysis."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from scd_ray.arrays import Array
from scd_ray.documents.document import MOST_PARAGRAPHS, Document, Role, within_limit
from scd_ray.documents.plain import split_text
from scd_ray.documents.roles import roles_of, why_inconclusive
from scd_ray.errors import DocumentError
from scd_ray.features.normal import normalised
from scd_ray.models.analysis import Analysis, Verdict
from scd_ray.models.manifest import Manifest

Text = str | Sequence[str] | Document
_BATCH_CHARACTERS = 1_000_000


class Finding(NamedTuple):
    """A model's answer for the paragraphs that it was shown."""

    multi_author: bool
    probability: float
    changes: list[int]
    change_probabilities: list[float]
    authors: list[int]


class _Case(NamedTuple):
    paragraphs: list[str]
    roles: list[Role]
    evidence: list[str]  # the prose, as the model is to see it
    reason: str | None


class Model(ABC):
    most_paragraphs = MOST_PARAGRAPHS

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest
        # Such a model is blind to spacing and quotes, and judges the writer's own prose alone.
        self.for_real_documents = bool(manifest.settings.get("real_documents"))

    @abstractmethod
    def find(self, documents: list[list[str]]) -> list[Finding]:
        """Answer for documents of two paragraphs or more."""

    @abstractmethod
    def compare(self, paragraphs: list[str]) -> Array:
        """(paragraphs, paragraphs): how strongly each pair looks like two authors, from 0 to 1."""

    def analyze(self, text: Text) -> Analysis:
        """Analyse a string, a list of paragraphs, or a document from `scd_ray.read`."""
        return next(self.analyze_many([text]))

    def analyze_many(self, texts: Iterable[Text]) -> Iterator[Analysis]:
        """One analysis for each text, in order: far faster than `analyze` on each."""
        if isinstance(texts, str):
            raise TypeError("analyze_many takes several texts; for one, call analyze")
        batch: list[_Case] = []
        size = 0
        for number, text in enumerate(texts):
            try:
                batch.append(self._prepare(text))
            except DocumentError as error:
                yield from self._decide(batch)
                error.add_note(f"in text number {number}, counting from 0")
                raise
            size += sum(map(len, batch[-1].paragraphs)) + 100
            if size >= _BATCH_CHARACTERS:
                yield from self._decide(batch)
                batch, size = [], 0
        yield from self._decide(batch)

    def as_seen(self, paragraphs: list[str]) -> list[str]:
        return [normalised(text) for text in paragraphs] if self.for_real_documents else paragraphs

    def _prepare(self, text: Text) -> _Case:
        document = _as_document(text)
        within_limit(len(document.paragraphs), self.most_paragraphs, "paragraphs")
        paragraphs, seen = document.paragraphs, self.as_seen(document.paragraphs)
        roles = [Role.PROSE] * len(paragraphs)
        if document.is_problem:
            return _Case(paragraphs, roles, seen, None)
        if self.for_real_documents:
            paragraphs, roles = [p.strip() for p in paragraphs], roles_of(document, seen)
        prose = [p for p, role in zip(seen, roles, strict=True) if role is Role.PROSE]
        reason = why_inconclusive(seen, prose)
        return _Case(paragraphs, roles, [] if reason else prose, reason)

    def _decide(self, cases: list[_Case]) -> Iterator[Analysis]:
        # A repeat is no new evidence, and would make all else look unlike by comparison.
        shown = [
            list(dict.fromkeys(c.evidence)) if self.for_real_documents else c.evidence
            for c in cases
        ]
        documents = [texts for texts in shown if len(texts) > 1]
        findings = iter(self.find(documents) if documents else ())
        for case, texts in zip(cases, shown, strict=True):
            if len(texts) > 1:
                finding = _spread(_with_repeats(next(findings), texts, case.evidence), case.roles)
            else:
                gaps = len(case.paragraphs) - 1
                finding = Finding(False, 0.0, [0] * gaps, [0.0] * gaps, [1] * (gaps + 1))
            verdict = Verdict.STYLE_CHANGE if finding.multi_author else Verdict.NO_CHANGE_FOUND
            yield Analysis(
                verdict=Verdict.INCONCLUSIVE if case.reason else verdict,
                reason=case.reason,
                multi_author_probability=finding.probability,
                changes=finding.changes,
                change_probabilities=finding.change_probabilities,
                paragraph_authors=finding.authors,
                paragraph_roles=case.roles,
                paragraphs=case.paragraphs,
            )


def _as_document(text: Text) -> Document:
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


def _with_repeats(finding: Finding, distinct: list[str], texts: list[str]) -> Finding:
    """A repeated paragraph has the author of its first appearance."""
    if len(distinct) == len(texts):
        return finding
    place = {text: at for at, text in enumerate(distinct)}
    places = [place[text] for text in texts]
    authors = [finding.authors[at] for at in places]
    changes = [int(one != other) for one, other in pairwise(authors)]
    probabilities = [
        finding.change_probabilities[one] if other == one + 1 else change * finding.probability
        for (one, other), change in zip(pairwise(places), changes, strict=True)
    ]
    return finding._replace(changes=changes, change_probabilities=probabilities, authors=authors)


def _spread(finding: Finding, roles: list[Role]) -> Finding:
    """To all paragraphs: a heading goes with the prose after it, the rest with that before."""
    if len(finding.authors) == len(roles):
        return finding
    prose = [at for at, role in enumerate(roles) if role is Role.PROSE]
    changes, probabilities = [0] * (len(roles) - 1), [0.0] * (len(roles) - 1)
    authors: list[int] = []
    for number, (before, after) in enumerate(pairwise(prose)):
        start = next((at for at in range(before + 1, after) if roles[at] is Role.HEADING), after)
        changes[start - 1] = finding.changes[number]
        probabilities[start - 1] = finding.change_probabilities[number]
        authors += [finding.authors[number]] * (start - len(authors))
    authors += [finding.authors[-1]] * (len(roles) - len(authors))
    return finding._replace(changes=changes, change_probabilities=probabilities, authors=authors)
