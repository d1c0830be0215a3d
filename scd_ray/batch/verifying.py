"""The question of `verify`: is a document like its supposed writer's references?"""

import hashlib
from dataclasses import dataclass
from typing import ClassVar

import pyarrow as pa

from scd_ray.batch.job import Answer, Answerer, Question
from scd_ray.batch.names import digest
from scd_ray.batch.references import ReferenceIndex
from scd_ray.batch.survey import Survey
from scd_ray.documents.corpus import Corpus
from scd_ray.documents.document import Document
from scd_ray.errors import StorageError
from scd_ray.models.analysis import Agreement
from scd_ray.models.folder import SavedModel
from scd_ray.models.general.model import start_general


@dataclass(frozen=True)
class Verifying(Question):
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
        start_general(model, "verify").comparer()  # so that an unfit model fails at once
        survey, listing = Survey(references), hashlib.sha256(repr(references.columns).encode())
        for entries in (
            sorted(survey.tables.values()),
            *(list(files) for _, files in survey.files(256)),
        ):
            listing.update(ascii(entries).encode())
        return cls(model, references, listing.hexdigest())

    @property
    def version(self) -> str:
        return digest(f"{self.model.fingerprint} {self.references_version}")

    def start(self) -> Answerer:
        model = start_general(self.model, "verify")
        index = ReferenceIndex(self.references, model)
        comparer = model.comparer(index.mean_style())

        def verify(document: Document, writer: str | None) -> Answer | Exception:
            try:
                found = vars(comparer.verify(model.select(document), index.of(writer)))
            except StorageError as error:
                return StorageError(f"a reference cannot be read: {error}")
            if writer is None:
                found["reason"] = "no writer is named, by a subfolder or in the column of authors"
            return Answer({"author": writer, **found})

        return lambda cases: [verify(*case) for case in cases]
