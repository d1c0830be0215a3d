"""Look up each writer's references: the earlier work that `verify` compares a document with."""

import heapq
import pickle
import sqlite3
from functools import lru_cache

import numpy as np

from scd_ray.batch.items import Item, writer_of
from scd_ray.batch.names import digest
from scd_ray.batch.reading import all_items, read_document
from scd_ray.documents.corpus import Corpus
from scd_ray.errors import DocumentError
from scd_ray.models.general.model import GeneralModel
from scd_ray.models.general.verification import Reference, corpus_mean

_MOST_REFERENCES_PER_WRITER = 50
_WRITERS_CACHED = 100
# The corpus's mean style is estimated from a sample of this size.
_WRITERS_IN_MEAN = 300
_REFERENCES_PER_WRITER_IN_MEAN = 2


class ReferenceIndex:
    """The index lists references by writer on disk, and reads them when they are asked for."""

    def __init__(self, corpus: Corpus, model: GeneralModel) -> None:
        self._corpus = corpus
        self._model = model
        self._database = sqlite3.connect("")  # a temporary file
        self._database.execute("CREATE TABLE items (writer, item)")
        named = ((writer_of(corpus, item), item) for item in all_items(corpus))
        rows = ((_writer_key(writer), pickle.dumps(item)) for writer, item in named if writer)
        self._database.executemany("INSERT INTO items VALUES (?, ?)", rows)
        self._database.execute("CREATE INDEX by_writer ON items (writer)")
        self.references_of = lru_cache(_WRITERS_CACHED)(self._read_references)

    def mean_style(self) -> np.ndarray | None:
        """Return the writers' mean style vector, or None if they are too few.

        The sample is chosen by a hash of the names, so every process gets the same mean.
        """
        rows = self._database.execute("SELECT DISTINCT writer FROM items")
        sample = heapq.nsmallest(_WRITERS_IN_MEAN, (writer for [writer] in rows), key=digest)
        references = (
            self._read_references(writer, _REFERENCES_PER_WRITER_IN_MEAN) for writer in sample
        )
        return corpus_mean(self._model.extractor, references)

    def _read_references(
        self, writer: str | None, most: int = _MOST_REFERENCES_PER_WRITER
    ) -> list[Reference]:
        """Read a writer's first references, in the order in which they were listed."""
        query = "SELECT item FROM items WHERE writer = ? ORDER BY rowid LIMIT ?"
        found = self._database.execute(query, [_writer_key(writer), most])
        return [self._read_reference(pickle.loads(item)) for [item] in found.fetchall()]

    def _read_reference(self, item: Item) -> Reference:
        document = read_document(self._corpus, item)
        if isinstance(document, DocumentError):
            return Reference.unread(item.name, str(document))
        return Reference.of(item.name, self._model.select(document))


def _writer_key(writer: str | None) -> str:
    """Normalise a writer's name, so that differences in case or spacing do not count."""
    return " ".join((writer or "").casefold().split())
