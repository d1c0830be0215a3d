"""Writers' references, indexed by writer on this machine's disk and read when they are needed."""

import heapq
import pickle
import sqlite3
from functools import lru_cache

import numpy as np

from scd_ray.batch.items import Item, writer_of
from scd_ray.batch.names import digest
from scd_ray.batch.reading import document_of, items_of
from scd_ray.batch.survey import Survey
from scd_ray.documents.corpus import Corpus
from scd_ray.errors import DocumentError
from scd_ray.models.general.model import GeneralModel
from scd_ray.models.general.verification import Reference, corpus_mean

_MOST_OF_A_WRITER = 50
_SAMPLE = 300  # writers, for the corpus's mean style


class ReferenceIndex:
    def __init__(self, corpus: Corpus, model: GeneralModel) -> None:
        self._corpus, self._model = corpus, model
        self._database = sqlite3.connect("")
        self._database.execute("CREATE TABLE items (writer, item)")
        named = ((writer_of(corpus, item), item) for item in items_of(corpus, Survey(corpus)))
        rows = ((_key(writer), pickle.dumps(item)) for writer, item in named if writer)
        self._database.executemany("INSERT INTO items VALUES (?, ?)", rows)
        self._database.execute("CREATE INDEX by_writer ON items (writer)")
        self.of = lru_cache(100)(self._of)

    def mean_style(self) -> np.ndarray | None:
        """Give the same mean in every process, or none if the writers are too few."""
        writers = (
            writer for [writer] in self._database.execute("SELECT DISTINCT writer FROM items")
        )
        sample = heapq.nsmallest(_SAMPLE, writers, digest)
        return corpus_mean(self._model.extractor, (self._of(writer, 2) for writer in sample))

    def _of(self, writer: str | None, most: int = _MOST_OF_A_WRITER) -> list[Reference]:
        query = "SELECT item FROM items WHERE writer = ? ORDER BY rowid LIMIT ?"
        found = self._database.execute(query, [_key(writer), most])
        return [self._read(pickle.loads(item)) for [item] in found.fetchall()]

    def _read(self, item: Item) -> Reference:
        document = document_of(self._corpus, item)
        if isinstance(document, DocumentError):
            return Reference.unread(item.name, str(document))
        return Reference.of(item.name, self._model.select(document))


def _key(writer: str | None) -> str:
    """Folders and cells that differ only in case or spacing name one writer."""
    return " ".join((writer or "").casefold().split())
