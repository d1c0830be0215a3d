"""The interface that every model offers."""

import gc
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from scd_ray.arrays import Array
from scd_ray.documents.document import MOST_PARAGRAPHS, Document, within_limit
from scd_ray.errors import DocumentError, UsageError
from scd_ray.models.analysis import Analysis, Verification
from scd_ray.models.finding import Finding, analysis_of
from scd_ray.models.manifest import Manifest
from scd_ray.models.selection import Selection, Text, as_document, select_everything, select_prose

References = Iterable[Text] | Mapping[str, Text]
_BATCH_CHARACTERS = 1_000_000
_DOCUMENT_OVERHEAD = 100  # in characters, so that tiny documents fill a batch too


class Model(ABC):
    """Tells whether documents have several authors. A kind of model adds `find` and `compare`."""

    most_paragraphs = MOST_PARAGRAPHS
    template: frozenset[int] = frozenset()  # shingles of the paragraphs that its corpus repeats

    def __init__(self, manifest: Manifest) -> None:
        self.manifest = manifest

    @abstractmethod
    def find(self, documents: list[list[str]]) -> list[Finding]:
        """Find the authors of documents that have two paragraphs or more."""

    @abstractmethod
    def compare(self, paragraphs: list[str]) -> Array:
        """Return a matrix of how strongly each two paragraphs look like two authors, 0 to 1."""

    def analyze(self, text: Text) -> Analysis:
        """Analyse a string, a list of paragraphs, or a document from `scd_ray.read`."""
        return next(self.analyze_many([text]))

    def analyze_many(self, texts: Iterable[Text]) -> Iterator[Analysis]:
        """Yield one analysis for each text, in order. This is far faster than `analyze` on each."""
        if isinstance(texts, str):
            raise TypeError("analyze_many takes several texts; for one, call analyze")
        batch: list[Document] = []
        size = 0
        for number, text in enumerate(texts):
            try:
                batch.append(self._document_within_limit(text))
            except DocumentError as error:
                yield from self._analyze_batch(batch)
                error.add_note(f"in text number {number}, counting from 0")
                raise
            size += sum(map(len, batch[-1].paragraphs)) + _DOCUMENT_OVERHEAD
            if size >= _BATCH_CHARACTERS:
                yield from self._analyze_batch(batch)
                batch, size = [], 0
        yield from self._analyze_batch(batch)

    def verify(self, text: Text, references: References) -> Verification:
        """Set a text against others by its supposed writer, given as a list or by their names."""
        raise UsageError(
            f"the {self.manifest.recipe} model cannot verify; use general, or one adapted from it"
        )

    def select(self, text: Text) -> Selection:
        """Choose what this model judges of a text."""
        return self._select_each([self._document_within_limit(text)])[0]

    def _document_within_limit(self, text: Text) -> Document:
        document = as_document(text)
        within_limit(len(document.paragraphs), self.most_paragraphs, "paragraphs")
        return document

    def _select_each(self, documents: list[Document]) -> list[Selection]:
        if self.manifest.for_real_documents:
            return select_prose(documents, self.template)
        return select_everything(documents)

    def _analyze_batch(self, documents: list[Document]) -> list[Analysis]:
        with _without_garbage_collection():
            selections = self._select_each(documents)
            prose = [selection.prose for selection in selections if selection.is_comparable]
            findings = iter(self.find(prose) if prose else ())
            return [analysis_of(s, next(findings) if s.is_comparable else None) for s in selections]


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Pause the search for cycles, which a batch's many small lists would keep setting off."""
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
