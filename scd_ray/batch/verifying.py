"""Define what `verify` computes for each document."""

import hashlib
from dataclasses import dataclass
from typing import ClassVar

import pyarrow as pa

from scd_ray.batch.corpus_listing import CorpusListing
from scd_ray.batch.job import Answer, Answerer, Case, Question
from scd_ray.batch.names import digest
from scd_ray.batch.references import ReferenceIndex
from scd_ray.documents.corpus import Corpus
from scd_ray.errors import StorageError
from scd_ray.models.analysis import Agreement
from scd_ray.models.folder import SavedModel
from scd_ray.models.general.model import start_general

# The listing is digested in this many groups, to bound memory. Stored versions depend on it.
_DIGEST_GROUPS = 256


@dataclass(frozen=True)
class Verifying(Question):
    """Verifying asks whether a document is like its supposed writer's references."""

    command = "verify"
    flag = Agreement.DIFFERS
    schema: ClassVar[pa.Schema] = pa.schema(
        {
            "author": pa.string(),
            "verdict": pa.string(),
            "reason": pa.string(),
            "other_author_probability": pa.float64(),
            "references_used": pa.int32(),
            "baseline": pa.string(),
        }
    )
    references: Corpus
    references_version: str

    @classmethod
    def against(cls, references: Corpus, model: SavedModel) -> "Verifying":
        """Return the question for these references, with a version that changes when they do."""
        start_general(model, "verify").comparer()  # so that an unfit model fails at once
        listing = CorpusListing(references)
        version = hashlib.sha256(repr(references.columns).encode())
        version.update(ascii(sorted(listing.tables.values())).encode())
        for _, files in listing.files(_DIGEST_GROUPS):
            version.update(ascii(list(files)).encode())
        return cls(model, references, version.hexdigest())

    @property
    def version(self) -> str:
        """Return a version that changes with the model and with the references."""
        return digest(f"{self.model.fingerprint} {self.references_version}")

    def start(self) -> Answerer:
        """Load the model and index the references, and return the answerer that uses them."""
        model = start_general(self.model, "verify")
        index = ReferenceIndex(self.references, model)
        comparer = model.comparer(index.mean_style())

        def verify(case: Case) -> Answer | Exception:
            try:
                selection = model.select(case.document)
                columns = vars(comparer.verify(selection, index.references_of(case.writer)))
            except StorageError as error:
                return StorageError(f"a reference cannot be read: {error}")
            if case.writer is None:
                columns["reason"] = "no writer is named, by a subfolder or in the column of authors"
            return Answer({"author": case.writer, **columns})

        return lambda cases: [verify(case) for case in cases]
