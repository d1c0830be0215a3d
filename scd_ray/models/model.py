"""The interface that every model offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping

from scd_ray.arrays import Array
from scd_ray.documents.document import MOST_PARAGRAPHS, within_limit
from scd_ray.errors import DocumentError, UsageError
from scd_ray.models.analysis import Analysis, Verification
from scd_ray.models.finding import Finding, analysis_of
from scd_ray.models.manifest import Manifest
from scd_ray.models.selection import Selection, Text, as_document, select_everything, select_prose

References = Iterable[Text] | Mapping[str, Text]
_BATCH_CHARACTERS = 1_000_000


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
        batch: list[Selection] = []
        size = 0
        for number, text in enumerate(texts):
            try:
                batch.append(self.select(text))
            except DocumentError as error:
                yield from self._analyze_batch(batch)
                error.add_note(f"in text number {number}, counting from 0")
                raise
            size += sum(map(len, batch[-1].paragraphs)) + 100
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
        document = as_document(text)
        within_limit(len(document.paragraphs), self.most_paragraphs, "paragraphs")
        if self.manifest.for_real_documents:
            return select_prose(document, self.template)
        return select_everything(document)

    def _analyze_batch(self, selections: list[Selection]) -> Iterator[Analysis]:
        documents = [selection.prose for selection in selections if selection.is_comparable]
        findings = iter(self.find(documents) if documents else ())
        for selection in selections:
            yield analysis_of(selection, next(findings) if selection.is_comparable else None)
